//! The spec repositories that the snapshots start from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Sandbox, ZONE, run};

/// The target of every fixture. A real path in its place would change from run to run.
pub const TARGET_URL: &str = "https://git.example.com/infra/target.git";

/// The path of a file or folder of `tests/fixtures/`.
pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

pub fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

/// Copies what a folder of `tests/fixtures/` holds to a folder of the spec repository.
pub fn copy(sandbox: &Sandbox, from: &str, to: &str) {
    let mut copy = sandbox.command("cp");
    copy.arg("-R").arg(path(from).join(".")).arg(to);
    run(&mut copy, b"").ok();
}

/// The zones `everything` and `shared`, which use every feature between them.
pub fn everything() -> Sandbox {
    let sandbox = Sandbox::empty();
    copy(&sandbox, "everything", ".");
    sandbox
}

/// A small zone whose secrets the sandbox's keys open.
pub fn acme() -> Sandbox {
    Sandbox::with(&ZONE.replace("REMOTE", TARGET_URL))
}

/// Commits the spec repository as it stands, and makes it one first if need be.
pub fn commit_spec(sandbox: &Sandbox) {
    sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
    sandbox.git(&["add", "--all"]);
    sandbox.git(&["commit", "--quiet", "--message=Change the spec"]);
}
