//! A repository's address, in either of git's forms: `scheme://user@host/path` and
//! `user@host:path`.
//!
//! The text is split here and not by `gix_url::parse`, which reads an address as git would use it.
//! The guard against credentials must also see those that git would not: to git,
//! `me:password@host/path` is a path on the host `me`. And Argo CD matches a prefix as it was
//! typed, which that parser does not keep.

use gix_url::Scheme;

/// The parts of an address, each exactly as it was typed.
pub struct Url<'a> {
    /// Empty in the second form.
    pub scheme: &'a str,
    /// With the password, if there is one.
    pub user: Option<&'a str>,
    /// With the port, if there is one.
    pub host: &'a str,
    /// The start of every address on the host. It ends in the separator, so that it cannot match
    /// a host with a longer name.
    pub prefix: &'a str,
}

impl<'a> Url<'a> {
    /// Any text has these parts; whether it is a good address is another question.
    pub fn split(text: &'a str) -> Self {
        let (scheme, after_scheme) = text.split_once("://").unwrap_or(("", text));
        let (user, after_user) = split_user(after_scheme);

        let separator = if scheme.is_empty() { ':' } else { '/' };
        let (host, path) = after_user.split_once(separator).unwrap_or((after_user, ""));

        Self {
            scheme,
            user,
            host,
            prefix: &text[..text.len() - path.len()],
        }
    }

    /// With no scheme it takes a user to tell SSH from a registry, such as `host:5000/charts`.
    pub fn is_ssh(&self) -> bool {
        if self.scheme.is_empty() {
            return self.user.is_some();
        }
        Scheme::from(self.scheme) == Scheme::Ssh
    }
}

/// The user ends at the last `@` before the path, since a password may hold an `@` of its own.
fn split_user(address: &str) -> (Option<&str>, &str) {
    let authority = address.split('/').next().unwrap_or(address);
    match authority.rfind('@') {
        Some(at) => (Some(&address[..at]), &address[at + 1..]),
        None => (None, address),
    }
}

/// Whether git accepts the name for a branch, and could not take it for an option.
pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && name != "HEAD"
        && git2::Reference::is_valid_name(&format!("refs/heads/{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_well_formed_address_is_read_as_git_reads_it() {
        for text in [
            "https://git.example.com/a/b@c.git",
            "https://token@git.example.com:8443/a.git",
            "https://[2001:db8::1]:8443/a.git",
            "ssh://git@git.example.com:2222/a.git",
            "ssh://git.example.com/a.git",
            "git@git.example.com:group/a.git",
            "oci://registry.example.com:5000/charts",
            "file:///srv/git/a.git",
        ] {
            let ours = Url::split(text);
            let gits = gix_url::parse(text).unwrap();
            let host = gits.host().unwrap_or_default();
            let port = gits.port.map(|port| format!(":{port}")).unwrap_or_default();

            assert_eq!(ours.user, gits.user(), "{text}");
            assert_eq!(ours.host, format!("{host}{port}"), "{text}");
            assert_eq!(ours.is_ssh(), gits.scheme == Scheme::Ssh, "{text}");
        }
    }

    #[test]
    fn a_credential_is_seen_even_where_git_would_not_use_it() {
        for (text, user) in [
            ("https://me:p@ss@host/a.git", "me:p@ss"),
            ("me:password@host/a.git", "me:password"),
            ("me:password@host:a.git", "me:password"),
            ("file://me:password@host/a.git", "me:password"),
            ("https://to#ken@host/a.git", "to#ken"),
            ("https://me:100%@host/a.git", "me:100%"),
            ("ssh://git:password@host", "git:password"),
        ] {
            assert_eq!(Url::split(text).user, Some(user), "{text}");
        }
    }

    #[test]
    fn a_prefix_is_as_typed_and_ends_in_its_separator() {
        for (text, prefix) in [
            ("https://Git.Example.com/a.git", "https://Git.Example.com/"),
            ("https://git.example.com", "https://git.example.com"),
            ("https://host/100%/a.git", "https://host/"),
            ("ssh://git@host:2222/a.git", "ssh://git@host:2222/"),
            ("git@host:group/a.git", "git@host:"),
            // The prefixes of mirrors have no path.
            ("ssh://git@host", "ssh://git@host"),
            ("git@host:", "git@host:"),
        ] {
            assert_eq!(Url::split(text).prefix, prefix, "{text}");
        }
    }

    #[test]
    fn a_registry_is_not_reached_by_ssh() {
        for text in [
            "registry.example.com:5000/charts",
            "registry.example.com/charts/api@sha256:0a1b",
        ] {
            let url = Url::split(text);
            assert_eq!(url.user, None, "{text}");
            assert!(!url.is_ssh(), "{text}");
        }
    }

    #[test]
    fn a_branch_name_is_neither_an_option_nor_a_revision() {
        assert!(is_branch_name("release/1.2"));
        for name in ["", "--force", "HEAD", "a..b", "main~1"] {
            assert!(!is_branch_name(name), "{name}");
        }
    }
}
