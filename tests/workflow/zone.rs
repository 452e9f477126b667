//! A zone as `init` writes it, and a way to tell that a secret stayed out of its files.

use crate::support::{Sandbox, run};

/// A credential that must never be printed, nor written in the clear.
pub const TOKEN: &str = "glpat-canary-0123456789";

/// Where `init` keeps the administrator's private key, relative to the spec repository.
pub const ADMIN_KEY_FILE: &str = "../home/.config/sops/age/keys.txt";
/// Where `init` keeps the private key of the cluster `main`, relative to the spec repository.
pub const CLUSTER_KEY_FILE: &str = "../home/.config/zonegen/acme/main.agekey";

/// The zone `acme` as `init` writes it, with [`TOKEN`] sealed as its git password.
pub fn initialised() -> Sandbox {
    let sandbox = Sandbox::empty();
    let mut init = sandbox.zonegen(&["init", "acme"]);
    init.args(["--repo", &sandbox.remote()]);
    init.args(["--git-password-file", "-"]);

    run(&mut init, format!("{TOKEN}\n").as_bytes())
        .ok()
        .never_says(TOKEN);
    sandbox
}

/// Whether any file of the spec repository holds the text.
pub fn is_on_disk(sandbox: &Sandbox, text: &str) -> bool {
    let mut grep = sandbox.command("grep");
    grep.args(["-rqF", "--", text, "."]);

    let search = run(&mut grep, b"");
    match search.code {
        Some(0) => true,
        Some(1) => false,
        _ => panic!("grep could not search the files: {}", search.stderr),
    }
}
