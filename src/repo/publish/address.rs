//! The repository and the branch that a zone's folder tells Argo CD to read.
//!
//! A build writes its own *address* into the root Application and the ApplicationSets. A review
//! branch or a backup holds a folder with another branch's address. Only a folder that is at its
//! own address can be the one that Argo CD reads.

use std::fmt;

use git2::Oid;
use serde_json::Value;

use crate::compile::layout::File;
use crate::repo::git::Repository;
use crate::text::{RepositoryId, Result, Source, yaml};
use crate::zone::model::Target;
use crate::zone::names::ENVIRONMENT_SET;

#[derive(Clone)]
pub struct Address {
    pub repo: String,
    pub branch: String,
}

/// A place in the zone's folder that holds the address.
struct Mention {
    file: File<'static>,
    /// To the map that has `repoURL` and the branch.
    pointer: &'static str,
    branch_key: &'static str,
}

/// The second serves if a hand edit has spoilt the first.
const MENTIONS: [Mention; 2] = [
    Mention {
        file: File::Root,
        pointer: "/spec/source",
        branch_key: "targetRevision",
    },
    Mention {
        file: File::ApplicationSet {
            name: ENVIRONMENT_SET,
        },
        pointer: "/spec/generators/0/git",
        branch_key: "revision",
    },
];

impl Address {
    pub fn of(target: &Target) -> Self {
        Self {
            repo: target.repo.value.clone(),
            branch: target.branch.clone(),
        }
    }

    /// The address in the zone's `folder` of a commit, if it can be read.
    pub fn read(repository: &Repository, commit: Oid, folder: &str) -> Result<Option<Self>> {
        for mention in MENTIONS {
            let path = format!("{folder}/{}", mention.file.path());
            let text = repository.read(Some(commit), &path)?.unwrap_or_default();
            // A file that is not YAML mentions nothing.
            for document in yaml::parse(Source::new(&path, text)).unwrap_or_default() {
                if let Some(address) = mention.find_in(&document.to_value()) {
                    return Ok(Some(address));
                }
            }
        }
        Ok(None)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.branch == other.branch && self.is_in_repository(&other.repo)
    }

    /// Whether `url` leads to the same repository, by any protocol and as any user.
    pub fn is_in_repository(&self, url: &str) -> bool {
        RepositoryId::of(&self.repo) == RepositoryId::of(url)
    }
}

impl Mention {
    fn find_in(&self, document: &Value) -> Option<Address> {
        let source = document.pointer(self.pointer)?;
        Some(Address {
            repo: source["repoURL"].as_str()?.to_owned(),
            branch: source[self.branch_key].as_str()?.to_owned(),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (branch, repo) = (self.branch.escape_debug(), self.repo.escape_debug());
        write!(f, "{branch} of {repo}")
    }
}
