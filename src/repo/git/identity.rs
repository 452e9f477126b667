//! Finds the name, the address and the time that a commit gives for its author and its committer.
//! libgit2 calls these a signature, though nothing is signed.

use git2::{Signature, Time};

use super::Repository;
use crate::text::Result;

#[derive(Clone, Copy)]
pub enum CommitRole {
    Author,
    Committer,
}

impl CommitRole {
    /// Whoever the user has configured for this role, or else zonegen.
    pub fn identity(self, repository: &Repository) -> Result<Signature<'static>> {
        // git is asked first, since it knows places for configuration that libgit2 does not.
        if let Some(identity) = self.ask_git(repository) {
            return Ok(identity);
        }

        let configured = match self {
            Self::Author => repository.git.author_from_env(),
            Self::Committer => repository.git.committer_from_env(),
        };
        Ok(configured.or_else(|_| Signature::now("zonegen", "zonegen@localhost"))?)
    }

    /// The environment variables that make git use `identity` for this role.
    pub fn variables(self, identity: &Signature) -> [(String, String); 2] {
        let name = String::from_utf8_lossy(identity.name_bytes());
        let email = String::from_utf8_lossy(identity.email_bytes());
        [
            (self.variable("NAME"), name.into_owned()),
            (self.variable("EMAIL"), email.into_owned()),
        ]
    }

    fn ask_git(self, repository: &Repository) -> Option<Signature<'static>> {
        // Without `useConfigOnly`, git makes up an address from the login and the host name.
        let variable = self.variable("IDENT");
        let question = ["-c", "user.useConfigOnly=true", "var", &variable];
        parse(&repository.program().ask(&question)?)
    }

    fn variable(self, field: &str) -> String {
        match self {
            Self::Author => format!("GIT_AUTHOR_{field}"),
            Self::Committer => format!("GIT_COMMITTER_{field}"),
        }
    }
}

/// Reads `NAME <EMAIL> SECONDS +HHMM`.
fn parse(line: &str) -> Option<Signature<'static>> {
    let (name, rest) = line.split_once(" <")?;
    let (email, rest) = rest.split_once("> ")?;
    let (seconds, offset) = rest.split_once(' ')?;

    // Read as one number, the offset has the hours in its hundreds.
    let offset: i32 = offset.parse().ok()?;
    let offset_minutes = offset / 100 * 60 + offset % 100;
    let time = Time::new(seconds.parse::<i64>().ok()?, offset_minutes);
    Signature::new(name, email, &time).ok()
}
