//! Git repositories. Each is asked once for its references, and each commit is fetched alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::{FileMode, ObjectType, Oid, Repository, RepositoryInitOptions};

use super::{Content, Fetcher, Snapshot, Tree, versions};
use crate::repo::git::{Git, ask_remote};
use crate::repo::platform::files::path_from_bytes;
use crate::sources::cache::{Cache, Shelf};
use crate::text::{Error, Result, error, nearest};

/// A repository's references by their full names, each with its commit.
pub type References = HashMap<String, String>;

const FULL_ID_DIGITS: usize = 40;
const SHORTEST_ID_DIGITS: usize = 7;
const DEEPEST_SUBMODULE: usize = 5;

#[derive(Clone, Copy)]
pub struct Commit<'a> {
    url: &'a str,
    /// In full or cut short.
    id: &'a str,
    /// How many repositories it lies in, as a submodule.
    depth: usize,
}

impl<'a> Commit<'a> {
    pub fn top(url: &'a str, id: &'a str) -> Self {
        Self { url, id, depth: 0 }
    }

    /// What the cache keeps it under.
    fn key(self) -> String {
        Cache::key(&[self.url, self.id])
    }

    fn describe(self) -> String {
        format!("commit {:.7} of {}", self.id, self.url)
    }
}

impl Fetcher {
    pub(super) fn commit(&self, url: &str, revision: &str) -> Result<Snapshot> {
        let commit = if is_commit_id(revision, FULL_ID_DIGITS) {
            revision.to_owned()
        } else {
            self.resolve(url, revision, || {
                find(&*self.references_of(url)?, url, revision)
            })?
        };
        Ok(Snapshot {
            id: Commit::top(url, &commit).key(),
            revision: commit,
            content: Content::Commit {
                url: url.to_owned(),
            },
        })
    }

    pub(super) fn whole_commit_id(&self, url: &str, revision: &str) -> Result<String> {
        let id = self.commit(url, revision)?.revision;
        if is_commit_id(&id, FULL_ID_DIGITS) {
            return Ok(id);
        }
        let repository = Repository::open_bare(self.repository_with(Commit::top(url, &id))?)?;
        Ok(repository
            .revparse_single(&id)?
            .peel_to_commit()?
            .id()
            .to_string())
    }

    fn references_of(&self, url: &str) -> Result<Arc<References>> {
        self.references.get(url.to_owned(), || {
            let listing = ask_remote(Git::without_repository(), url, &["ls-remote", "--", url])?;
            let mut references = References::new();
            // An annotated tag is listed again with `^{}`, and then with its commit.
            for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
                references.insert(name.trim_end_matches("^{}").to_owned(), id.to_owned());
            }
            Ok(Arc::new(references))
        })
    }

    /// A bare repository, in the cache, that has the commit.
    fn repository_with(&self, commit: Commit) -> Result<PathBuf> {
        let download = || self.download(commit);
        self.packed(Shelf::Commits, &commit.key(), &commit.describe(), download)
    }

    pub(super) fn unpack_commit(&self, commit: Commit, at: &Path, tree: &mut Tree) -> Result<()> {
        let path = self.repository_with(commit)?;
        let (key, what) = (commit.key(), commit.describe());
        let damaged =
            |cause: git2::Error| self.damaged(Shelf::Commits, &key, &what, cause.message());

        let repository = Repository::open_bare(path).map_err(damaged)?;
        let objects = repository.odb().map_err(damaged)?;
        let top = tree_of(&repository, commit.id).map_err(damaged)?;
        let mut submodules = Vec::new();
        let mut folders = vec![(PathBuf::new(), top)];
        while let Some((folder, id)) = folders.pop() {
            for entry in &repository.find_tree(id).map_err(damaged)? {
                let path = folder.join(path_from_bytes(entry.name_bytes()));
                if entry.kind() != Some(ObjectType::Blob) {
                    tree.reserve(0)?;
                    match entry.kind() {
                        Some(ObjectType::Tree) => folders.push((path, entry.id())),
                        _ => submodules.push((path, entry.id())),
                    }
                    continue;
                }
                let (size, _) = objects.read_header(entry.id()).map_err(damaged)?;
                tree.reserve(size as u64)?;
                let blob = repository.find_blob(entry.id()).map_err(damaged)?;
                if entry.filemode() == i32::from(FileMode::Link) {
                    tree.add_link(&at.join(path), &path_from_bytes(blob.content()))?;
                } else {
                    tree.add_file(&at.join(path), blob.content())?;
                }
            }
        }

        for (path, id) in submodules {
            let Some(url) = self.submodule_url(&repository, top, &path)? else {
                continue;
            };
            if commit.depth == DEEPEST_SUBMODULE {
                return Err(error(format!(
                    "{what} has submodules over {DEEPEST_SUBMODULE} deep"
                ))
                .into());
            }
            let submodule = Commit {
                url: &beside(commit.url, &url),
                id: &id.to_string(),
                depth: commit.depth + 1,
            };
            self.unpack_commit(submodule, &at.join(path), tree)?;
        }
        Ok(())
    }

    /// A bare repository, in the scratch space, that has the commit.
    fn download(&self, commit: Commit) -> Result<PathBuf> {
        let Commit { url, id, depth } = commit;
        let path = self.cache.scratch_path();
        let mut options = RepositoryInitOptions::new();
        let repository = Repository::init_opts(&path, options.bare(true).external_template(false))?;

        let fetch = |options: &[&str], wanted: &[&str]| {
            let mut git = Git::at(&path);
            // As git does for a submodule, so that a repository cannot name one on this machine.
            if depth > 0 {
                git = git.envs([("GIT_PROTOCOL_FROM_USER", "0")]);
            }
            let settings = ["-c", "fetch.unpackLimit=1", "-c", "maintenance.auto=false"];
            let command = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
            ask_remote(
                git,
                url,
                &[&settings[..], &command, options, &["--", url], wanted].concat(),
            )
        };
        // A short id can only be looked for, and some servers give no single commit.
        let has_it_alone = is_commit_id(id, FULL_ID_DIGITS)
            && match fetch(&["--depth=1"], &[id]) {
                Ok(_) => true,
                Err(fault) if refuses_single_commits(&fault) => false,
                Err(fault) => return Err(fault),
            };
        if !has_it_alone {
            fetch(
                &[],
                &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"],
            )?;
        }

        if tree_of(&repository, id).is_err() {
            let missing = error(format!("{url} has no commit {id}"));
            return Err(missing.hint("push it, or correct the revision").into());
        }
        Ok(path)
    }

    /// What `.gitmodules` gives for the submodule at `path`.
    fn submodule_url(
        &self,
        repository: &Repository,
        top: Oid,
        path: &Path,
    ) -> Result<Option<String>> {
        let Ok(entry) = repository
            .find_tree(top)?
            .get_path(Path::new(".gitmodules"))
        else {
            return Ok(None);
        };
        let blob = repository.find_blob(entry.id())?;
        let file = self.cache.scratch_file(blob.content())?;

        let file = file.to_string_lossy();
        let arguments = [
            "config",
            "--no-includes",
            "--null",
            "--list",
            "--file",
            &file,
        ];
        let listing = Git::without_repository()
            .ask(&arguments)
            .unwrap_or_default();
        let settings: HashMap<&str, &str> = listing
            .split('\0')
            .filter_map(|line| line.split_once('\n'))
            .collect();
        let mut naming_it = settings
            .iter()
            .filter(|(_, value)| Path::new(value) == path);
        let section = naming_it.find_map(|(key, _)| key.strip_suffix(".path"));
        let url = section.and_then(|section| settings.get(format!("{section}.url").as_str()));
        Ok(url.map(|url| (*url).to_owned()))
    }
}

/// As Argo CD reads a revision: a range of tags, a reference, or the start of a commit's id.
fn find(references: &References, url: &str, revision: &str) -> Result<String> {
    let named = |prefix| {
        references
            .keys()
            .filter_map(move |name| name.strip_prefix(prefix))
    };
    let candidates = match (revision, versions::highest(revision, named("refs/tags/"))) {
        ("", _) => vec!["HEAD".to_owned()],
        (_, Some(tag)) => vec![format!("refs/tags/{tag}")],
        (name, None) => ["", "refs/heads/", "refs/tags/"]
            .map(|prefix| format!("{prefix}{name}"))
            .into(),
    };
    if let Some(commit) = candidates.iter().find_map(|name| references.get(name)) {
        return Ok(commit.clone());
    }
    if is_commit_id(revision, SHORTEST_ID_DIGITS) {
        let known = references
            .values()
            .find(|commit| commit.starts_with(revision));
        return Ok(known.map_or(revision, String::as_str).to_owned());
    }

    let mut known: Vec<&str> = named("refs/heads/").chain(named("refs/tags/")).collect();
    known.sort_unstable();
    let hint = match nearest(revision, known) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "push it, or correct the revision".to_owned(),
    };
    Err(error(format!("{url} has no branch or tag `{revision}`"))
        .hint(hint)
        .into())
}

fn refuses_single_commits(fault: &Error) -> bool {
    const REFUSALS: [&str; 3] = ["not our ref", "unadvertised object", "support shallow"];
    let mut messages = fault.findings.iter().map(|finding| &finding.message);
    messages.any(|message| REFUSALS.iter().any(|refusal| message.contains(refusal)))
}

fn is_commit_id(text: &str, fewest_digits: usize) -> bool {
    (fewest_digits..=FULL_ID_DIGITS).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn tree_of(repository: &Repository, commit: &str) -> Result<Oid, git2::Error> {
    Ok(repository.revparse_single(commit)?.peel_to_tree()?.id())
}

/// A submodule's URL, which may be relative to that of its repository.
fn beside(repository: &str, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let (mut base, mut rest) = (
        repository.trim_end_matches('/'),
        url.trim_start_matches("./"),
    );
    let mut separator = "/";
    while let Some(further) = rest.strip_prefix("../")
        && let Some(cut) = base.rfind(['/', ':'])
    {
        (base, separator, rest) = (&base[..cut], &base[cut..=cut], further);
    }
    format!("{base}{separator}{rest}")
}
