//! The ServiceTeam's commands, with scripts standing in for kubectl and Helm. `tests/lab` plays them for real.

#[path = "../support/mod.rs"]
pub mod support;

mod bootstrap;
mod cluster;
mod import;
mod init;
mod status;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use support::{Run, Sandbox};

const TOKEN: &str = "glpat-canary-0123456789";

/// A zone as `init` writes it, with a sealed git token.
fn initialised() -> Sandbox {
    let sandbox = Sandbox::empty();
    let arguments = [
        "init",
        "acme",
        "--repo",
        &sandbox.remote(),
        "--git-password-file",
        "-",
    ];
    support::run(
        &mut sandbox.zonegen(&arguments),
        format!("{TOKEN}\n").as_bytes(),
    )
    .ok()
    .never_says(TOKEN);
    sandbox
}

/// Runs zonegen with these shell scripts first on PATH. Each logs its arguments to `../calls`.
fn run_with(sandbox: &Sandbox, programs: &[(&str, &str)], arguments: &[&str]) -> Run {
    for (name, script) in programs {
        let path = format!("../bin/{name}");
        sandbox.write(
            &path,
            format!("#!/bin/sh\necho \"{name} $*\" >>../calls\n{script}\n"),
        );
        fs::set_permissions(sandbox.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!(
        "{}:{}",
        sandbox.outside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    support::run(sandbox.zonegen(arguments).env("PATH", path), b"")
}

/// Whether any file of the spec repository holds the text.
fn is_on_disk(sandbox: &Sandbox, text: &str) -> bool {
    support::run(sandbox.command("grep").args(["-rqF", "--", text, "."]), b"").code == Some(0)
}
