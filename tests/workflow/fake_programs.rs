//! Shell scripts that zonegen finds on PATH in place of kubectl and Helm.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use indoc::formatdoc;

use crate::support::{Run, Sandbox, run};

/// Where every fake program logs its command line, one to a line.
pub const CALLS_FILE: &str = "../calls";

/// Installs a script as the program `name`. It runs in the spec repository.
pub fn install_fake(sandbox: &Sandbox, name: &str, script: &str) {
    let path = format!("../bin/{name}");
    let program = formatdoc! {r#"
        #!/bin/sh
        echo "{name} $*" >>{CALLS_FILE}
        {script}
    "#};
    sandbox.write(&path, program);
    fs::set_permissions(sandbox.path(&path), Permissions::from_mode(0o755)).unwrap();
}

/// Runs zonegen with the installed fakes first on PATH.
pub fn run_with_fakes(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let fakes = sandbox.outside("bin");
    let path = format!("{}:{}", fakes.display(), std::env::var("PATH").unwrap());
    run(sandbox.zonegen(arguments).env("PATH", path), b"")
}
