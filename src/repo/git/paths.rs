//! Names files as GitHub and GitLab do: by their path from the top of their git repository.

use std::path::{Path, PathBuf};

use path_slash::PathExt;

use super::program::Git;

pub struct RepositoryPaths<'a> {
    folder: &'a Path,
    /// The top of the git repository that `folder` is in, if it is in one.
    top: Option<PathBuf>,
}

impl<'a> RepositoryPaths<'a> {
    pub fn seen_from(folder: &'a Path) -> Self {
        let top = Git::within(folder).ask(&["rev-parse", "--show-toplevel"]);
        Self {
            folder,
            top: top.map(PathBuf::from),
        }
    }

    /// The path of `file` from the top of the repository. A name that is no file of the repository,
    /// such as `<stdin>`, stays as it is.
    pub fn of(&self, file: &str) -> String {
        self.below_top(file).unwrap_or_else(|| file.to_owned())
    }

    fn below_top(&self, file: &str) -> Option<String> {
        let real = dunce::canonicalize(self.folder.join(file)).ok()?;
        let below = real.strip_prefix(self.top.as_ref()?).ok()?;
        Some(below.to_slash_lossy().into_owned())
    }
}
