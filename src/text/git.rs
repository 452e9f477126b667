//! Git's own syntax: the addresses of repositories, and the names of branches.

use gix_url::Scheme;

/// The server that a repository's address leads to.
pub struct GitServer<'a> {
    /// With the port, if the address has one.
    pub host: String,
    pub uses_ssh: bool,
    /// The start of every address on the server, such as `https://host/` or `git@host:`. It is
    /// kept as typed, since Argo CD compares the text. The final `/` or `:` keeps it from matching
    /// a host with a longer name.
    pub prefix: &'a str,
}

impl<'a> GitServer<'a> {
    /// Reads `scheme://user@host/path` or `user@host:path`. `None` if git could not.
    pub fn of(address: &'a str) -> Option<Self> {
        let url = gix_url::parse(address).ok()?;

        // A local path has no host.
        let mut host = url.host().unwrap_or_default().to_owned();
        if let Some(port) = url.port {
            host += &format!(":{port}");
        }

        let path = url.original_path().to_string();
        // After a scheme, the path's first slash is the separator.
        let path = if address.contains("://") {
            path.strip_prefix('/').unwrap_or(&path)
        } else {
            &path
        };
        let prefix = address.strip_suffix(path);
        Some(Self {
            host,
            uses_ssh: url.scheme == Scheme::Ssh,
            prefix: prefix.unwrap_or(address),
        })
    }
}

/// A repository, by whatever protocol, port and user it is reached. Forges ignore case.
#[derive(Debug, PartialEq)]
pub struct RepositoryId {
    /// Empty for a local path.
    pub host: String,
    /// `/shop/api`, for `git@host:shop/api.git` as for `https://host/Shop/api/`.
    pub path: String,
}

impl RepositoryId {
    pub fn of(address: &str) -> Self {
        let (host, path) = match gix_url::parse(address) {
            Ok(url) => (
                url.host().unwrap_or_default().to_owned(),
                url.path.to_string(),
            ),
            Err(_) => (String::new(), address.to_owned()),
        };
        let bare = path.trim_matches('/').trim_end_matches(".git");
        Self {
            host: host.to_lowercase(),
            path: format!("/{}", bare.to_lowercase()),
        }
    }
}

/// Whether git accepts the name for a branch, and could not take it for an option.
pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && name != "HEAD"
        && git2::Reference::is_valid_name(&format!("refs/heads/{name}"))
}

/// The lines of a server's host keys or certificate, trimmed, without blank ones and comments.
pub fn meant_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_the_same_by_any_protocol() {
        let api = RepositoryId::of("https://git.test/Shop/api.git");
        for address in [
            "https://git.test:8443/shop/api/",
            "git@Git.test:shop/api.git",
            "ssh://git@git.test:2222/shop/api",
        ] {
            assert_eq!(RepositoryId::of(address), api);
        }
        assert_ne!(RepositoryId::of("https://git.test/shop/api-2.git"), api);
        assert_ne!(RepositoryId::of("https://forge.test/shop/api.git"), api);
    }

    #[test]
    fn both_forms_have_a_host() {
        let https = GitServer::of("https://git.example.com:8443/a.git").unwrap();
        assert_eq!(https.host, "git.example.com:8443");
        assert!(!https.uses_ssh);

        let ssh = GitServer::of("git@git.example.com:group/a.git").unwrap();
        assert_eq!(ssh.host, "git.example.com");
        assert!(ssh.uses_ssh);
    }

    #[test]
    fn a_prefix_is_as_typed_and_ends_in_its_separator() {
        for (address, prefix) in [
            (
                "https://Git.Example.com/a/b@c.git",
                "https://Git.Example.com/",
            ),
            (
                "https://git.example.com:443/a.git",
                "https://git.example.com:443/",
            ),
            (
                "https://git.example.com/My%20Group/a.git",
                "https://git.example.com/",
            ),
            ("ssh://git@host:2222/a.git", "ssh://git@host:2222/"),
            ("git@host:group/a.git", "git@host:"),
            ("git@host:/srv/a.git", "git@host:"),
            ("file:///srv/a.git", "file:///"),
        ] {
            assert_eq!(GitServer::of(address).unwrap().prefix, prefix, "{address}");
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
