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
use crate::text::{Context, Finding, RepositoryId, Result, error, on_one_line};

/// Git takes 64 kB in a push option, and either forge's escaping adds up to a third.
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
    pub description: Description,
}

/// What has become of a request's description.
#[derive(Clone, Copy, PartialEq)]
pub enum Description {
    Written,
    /// Gitea gave the request the new commit, and kept its first description.
    Outdated,
    /// Nothing was pushed, so the forge was not asked. The request may even be closed.
    Untouched,
}

impl Forge {
    fn of_host(host: &str) -> Option<Self> {
        let names = [
            ("github", Self::Github),
            ("gitlab", Self::Gitlab),
            ("gitea", Self::Gitea),
            ("forgejo", Self::Gitea),
            ("codeberg", Self::Gitea),
        ];
        Self::first_in(host, &names)
    }

    /// By the link that a server offers after a push.
    fn of_reply(reply: &str) -> Option<Self> {
        let links = [
            ("/merge_requests/", Self::Gitlab),
            ("/pull/new/", Self::Github),
            ("/pulls/", Self::Gitea),
            ("/compare/", Self::Gitea),
        ];
        // Bitbucket's own server has `/compare/` too.
        if reply.contains("sourceBranch=") {
            return None;
        }
        Self::first_in(reply, &links)
    }

    fn first_in(text: &str, signs: &[(&str, Self)]) -> Option<Self> {
        signs
            .iter()
            .find(|(sign, _)| text.contains(sign))
            .map(|(_, forge)| *forge)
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
        // GitLab makes a line break of every `\n`, and obeys a line that starts with `/`. A space
        // keeps a user's own backslash from starting one.
        let description = self
            .proposal
            .description
            .replace("\\n", "\\ n")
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
        let forge = self.known_forge().or(reply.and_then(Forge::of_reply));
        if forge == Some(Forge::Github) {
            let address = self.open_with_gh()?;
            return Ok(Opened {
                address,
                description: Description::Written,
            });
        }
        let (address, description) = match reply {
            Some(reply) if reply.contains("Error encountered with push options") => {
                (None, Description::Untouched)
            }
            // This is a request that someone opened by hand for the branch.
            Some(reply) if forge == Some(Forge::Gitea) => {
                (request_url(reply), Description::Outdated)
            }
            Some(reply) => (request_url(reply), Description::Written),
            None => (self.request_at(commit)?, Description::Untouched),
        };
        if let Some(address) = address {
            return Ok(Opened {
                address,
                description,
            });
        }

        let refusal = match (forge, reply) {
            (Some(Forge::Gitea), _) => return self.open_on_gitea(commit),
            (Some(_), Some(reply)) => opened_none("GitLab", reply).hint(
                "open it by hand; GitLab does so only for a user who may open merge requests",
            ),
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
        self.proposal.forge.or(Forge::of_host(&host))
    }

    fn title(&self) -> String {
        format!("{:.LONGEST_TITLE$}", on_one_line(&self.title))
    }

    /// The newest request that is at the commit. Forges keep a reference for each.
    fn request_at(&self, commit: Oid) -> Result<Option<String>> {
        for (family, page) in [("merge-requests", "-/merge_requests"), ("pull", "pulls")] {
            let requests = self.remote.requests(family)?.into_iter();
            let Some(number) = requests
                .filter(|(_, head)| *head == commit)
                .map(|(number, _)| number)
                .max()
            else {
                continue;
            };
            let repository = self
                .remote
                .url
                .trim_end_matches('/')
                .trim_end_matches(".git");
            if repository.starts_with("http") {
                return Ok(Some(format!("{repository}/{page}/{number}")));
            }
            return Ok(Some(format!("number {number}")));
        }
        Ok(None)
    }

    /// Gitea never changes the description of a request that a push updates, so that names its commit.
    fn open_on_gitea(&self, commit: Oid) -> Result<Opened> {
        let before = self.remote.requests("pull")?;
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
            let refused = opened_none("the server", &output);
            return Err(refused.hint("open it by hand").into());
        };
        let is_older = before
            .keys()
            .any(|number| address.ends_with(&format!("/{number}")));
        let description = if is_older {
            Description::Outdated
        } else {
            Description::Written
        };
        Ok(Opened {
            address,
            description,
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
        let listed: Value = serde_json::from_str(&listed)
            .context(|| "cannot read what `gh pr list` printed".to_owned())?;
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

fn opened_none(server: &str, reply: &str) -> Finding {
    match reply.trim_end() {
        "" => error(format!("{server} opened none, and gave no reason")),
        reply => error(format!("{server} opened none, and said:\n{reply}")),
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
