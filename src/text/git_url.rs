//! The parts of a repository's address, in either of git's forms: `scheme://user@host/path` and `user@host:path`.

pub struct Url<'a> {
    /// Empty in the second form.
    pub scheme: &'a str,
    /// With the password, if there is one.
    pub user: Option<&'a str>,
    /// With the port, if there is one.
    pub host: &'a str,
    /// The start of every address on the host, with the separator that keeps it from matching another host.
    pub prefix: &'a str,
}

impl<'a> Url<'a> {
    /// Any text has these parts; whether it is a good address is another question.
    pub fn split(text: &'a str) -> Self {
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let user = rest
            .split('/')
            .next()
            .and_then(|authority| Some(authority.rsplit_once('@')?.0));
        let rest = &rest[user.map_or(0, |user| user.len() + 1)..];
        let (host, path) = rest
            .split_once(if scheme.is_empty() { ':' } else { '/' })
            .unwrap_or((rest, ""));
        Self {
            scheme,
            user,
            host,
            prefix: &text[..text.len() - path.len()],
        }
    }

    pub fn is_ssh(&self) -> bool {
        self.scheme == "ssh" || (self.scheme.is_empty() && self.user.is_some())
    }
}

pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && name != "HEAD"
        && git2::Reference::is_valid_name(&format!("refs/heads/{name}"))
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn both_forms_have_a_host_and_a_prefix() {
        let cases = [
            (
                "https://git.example.com/a/b@c.git",
                None,
                "git.example.com",
                "https://git.example.com/",
                false,
            ),
            (
                "https://git.example.com",
                None,
                "git.example.com",
                "https://git.example.com",
                false,
            ),
            (
                "https://me:p@ss@host/a.git",
                Some("me:p@ss"),
                "host",
                "https://me:p@ss@host/",
                false,
            ),
            (
                "ssh://git@host:2222/a.git",
                Some("git"),
                "host:2222",
                "ssh://git@host:2222/",
                true,
            ),
            (
                "git@host:group/a.git",
                Some("git"),
                "host",
                "git@host:",
                true,
            ),
        ];
        for (text, user, host, prefix, is_ssh) in cases {
            let url = Url::split(text);
            assert_eq!(
                (url.user, url.host, url.prefix, url.is_ssh()),
                (user, host, prefix, is_ssh),
                "{text}"
            );
        }
    }
}
