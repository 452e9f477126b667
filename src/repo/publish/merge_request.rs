//! Opens or updates a merge request for a review branch, with no token of zonegen's own.
//!
//! | Forge          | Through |
//! |----------------|---------|
//! | GitLab         | Options of the branch's own push |
//! | GitHub         | The user's `gh` |
//! | Gitea, Forgejo | A second push, to `refs/for/` |

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use git2::Oid;
use serde_json::Value;

use crate::kube::Lenient;
use crate::repo::git::{GitOutcome, Remote};
use crate::repo::wait::Program;
use crate::text::{RepositoryId, Result, error, on_one_line};

/// Git takes 64 kB in a push option, and base64 adds a third.
pub const LONGEST_DESCRIPTION: usize = 45_000;

/// Each forge takes 255 characters.
const LONGEST_TITLE: usize = 200;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Forge {
    Gitlab,
    Github,
    #[value(alias = "forgejo")]
    Gitea,
}

/// What the user asks for.
pub struct Proposal {
    /// `None` to go by the host's name, or by what the server says.
    pub forge: Option<Forge>,
    /// As Markdown.
    pub description: String,
}

pub struct MergeRequest<'a> {
    pub remote: Remote<'a>,
    pub proposal: &'a Proposal,
    pub title: String,
    pub branch: &'a str,
    /// The branch that Argo CD watches.
    pub base: &'a str,
}

pub struct Opened {
    /// Its URL or, where that cannot be told, its number.
    pub address: String,
    /// Whether it still has the description of an earlier commit.
    pub is_description_old: bool,
}

impl Forge {
    /// By a host's name, or by the link that a server offers after a push.
    fn named_in(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let signs = [
            (" on github ", Self::Github),
            ("/merge_requests/", Self::Gitlab),
            ("pull request", Self::Gitea),
            ("github", Self::Github),
            ("gitlab", Self::Gitlab),
            ("gitea", Self::Gitea),
            ("forgejo", Self::Gitea),
            ("codeberg", Self::Gitea),
        ];
        signs
            .into_iter()
            .find(|(sign, _)| text.contains(sign))
            .map(|(_, forge)| forge)
    }
}

impl MergeRequest<'_> {
    /// For the push of the branch. A server of unknown make gets GitLab's, which others ignore.
    pub fn push_options(&self) -> Vec<String> {
        if self
            .known_forge()
            .is_some_and(|forge| forge != Forge::Gitlab)
        {
            return Vec::new();
        }
        // GitLab makes a line break of every `\n`, and obeys a line that starts with `/`. A space of no
        // width keeps a user's own backslash from starting one.
        let description = self
            .proposal
            .description
            .replace("\\n", "\\\u{200b}n")
            .replace('\n', "\\n");
        vec![
            "merge_request.create".to_owned(),
            format!("merge_request.target={}", self.base),
            format!("merge_request.title={}", self.title()),
            format!("merge_request.description={description}"),
        ]
    }

    /// Once the branch is at `commit`. `reply` is what the server said, if there was a push.
    pub fn open(&self, commit: Oid, reply: Option<&str>) -> Result<Opened> {
        let forge = self.known_forge().or(reply.and_then(Forge::named_in));
        if forge == Some(Forge::Github) {
            return self.open_with_gh().map(Opened::at);
        }
        let address = match reply {
            Some(reply) => request_url(reply),
            None => self.request_at(commit)?,
        };
        if let Some(address) = address {
            return Ok(Opened::at(address));
        }

        let refusal = match (forge, reply) {
            (Some(Forge::Gitea), _) => return self.open_on_gitea(commit),
            (Some(_), Some(reply)) => error(format!(
                "GitLab opened none, and said:\n{}",
                reply.trim_end()
            ))
            .hint("open it by hand; GitLab does so only for a user who may open merge requests"),
            (Some(_), None) => error("GitLab opens one only for a push that changes the branch")
                .hint("open it by hand"),
            (None, _) => error(format!(
                "zonegen cannot tell which forge serves {}",
                self.remote.url
            ))
            .hint("name it, as in --merge-request=gitea, or open the request by hand"),
        };
        Err(refusal.into())
    }

    fn known_forge(&self) -> Option<Forge> {
        let host = RepositoryId::of(self.remote.url).host;
        self.proposal.forge.or(Forge::named_in(&host))
    }

    fn title(&self) -> String {
        format!("{:.LONGEST_TITLE$}", on_one_line(&self.title))
    }

    /// Forges keep a reference for each request.
    fn request_at(&self, commit: Oid) -> Result<Option<String>> {
        let patterns = ["refs/merge-requests/*/head", "refs/pull/*/head"];
        let mut references = self.remote.references(&patterns)?;
        references.retain(|(id, _)| *id == commit.to_string());
        let numbered = references.iter().filter_map(|(_, reference)| {
            let [_, family, number, _] = reference.split('/').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((
                number.parse::<u64>().ok()?,
                if family == "pull" {
                    "pulls"
                } else {
                    "-/merge_requests"
                },
            ))
        });
        let repository = self
            .remote
            .url
            .trim_end_matches('/')
            .trim_end_matches(".git");
        Ok(numbered.max().map(|(number, page)| {
            if repository.starts_with("http") {
                return format!("{repository}/{page}/{number}");
            }
            format!("number {number}")
        }))
    }

    /// Gitea never changes the description of a request that a push updates, so that names its commit.
    fn open_on_gitea(&self, commit: Oid) -> Result<Opened> {
        let before = self.remote.references(&["refs/pull/*/head"])?;
        let description = format!("As of commit {commit}.\n\n{}", self.proposal.description);
        let options = [
            format!("topic={}", self.branch),
            format!("title={}", self.title()),
            format!(
                "description={{base64}}{}",
                BASE64_STANDARD.encode(description)
            ),
            // This moves the request, and no branch.
            "force-push=true".to_owned(),
        ];
        let output =
            match self
                .remote
                .push_to(commit, &format!("refs/for/{}", self.base), &options)?
            {
                GitOutcome::Succeeded { stderr: output, .. } | GitOutcome::Failed { output } => {
                    output
                }
            };
        let Some(address) = request_url(&output) else {
            let refused = error(format!(
                "the server opened none, and said:\n{}",
                output.trim_end()
            ));
            return Err(refused.hint("open it by hand").into());
        };
        let number = address.rsplit('/').next().unwrap_or_default();
        let own = format!("refs/pull/{number}/head");
        Ok(Opened {
            is_description_old: before.iter().any(|(_, name)| *name == own),
            address,
        })
    }

    fn open_with_gh(&self) -> Result<String> {
        let (head, base) = (
            format!("--head={}", self.branch),
            format!("--base={}", self.base),
        );
        let listed = self.gh(
            &[
                "list",
                &head,
                &base,
                "--state=open",
                "--json=url,isCrossRepository",
            ],
            "",
        )?;
        let listed: Value = serde_json::from_str(&listed).unwrap_or_default();
        // A fork's branch may have the same name.
        let mut own = listed
            .items()
            .iter()
            .filter(|open| open["isCrossRepository"] != true);

        let (title, description) = (
            format!("--title={}", self.title()),
            &self.proposal.description,
        );
        let Some(url) = own.find_map(|open| open["url"].as_str()) else {
            return self.gh(
                &["create", &head, &base, &title, "--body-file=-"],
                description,
            );
        };
        self.gh(&["edit", url, &title, "--body-file=-"], description)?;
        Ok(url.to_owned())
    }

    /// What `gh pr` prints.
    fn gh(&self, arguments: &[&str], input: &str) -> Result<String> {
        let RepositoryId { host, path } = RepositoryId::of(self.remote.url);
        let mut command = Command::new("gh");
        command
            .arg("pr")
            .args(arguments)
            .arg(format!("--repo={host}{path}"));
        command.env("GH_PROMPT_DISABLED", "1").env("NO_COLOR", "1");

        let finished = Program::new(command, "gh".to_owned()).input(input).run()?;
        if !finished.status.success() {
            let failed = error(format!(
                "gh failed:\n{}",
                String::from_utf8_lossy(&finished.stderr).trim_end()
            ));
            return Err(failed
                .hint("run `gh auth login`, or set GH_TOKEN, then run this again")
                .into());
        }
        Ok(String::from_utf8_lossy(&finished.stdout).trim().to_owned())
    }
}

impl Opened {
    fn at(address: String) -> Self {
        Self {
            address,
            is_description_old: false,
        }
    }
}

/// A link to a request that exists, and not to the form for a new one.
fn request_url(reply: &str) -> Option<String> {
    let is_request = |word: &&str| {
        let Some((page, number)) = word.rsplit_once('/') else {
            return false;
        };
        word.starts_with("http")
            && (page.ends_with("/merge_requests") || page.ends_with("/pulls"))
            && number.parse::<u64>().is_ok()
    };
    reply.split_whitespace().find(is_request).map(on_one_line)
}
