//! A file of secrets that a command reads must not slip into the commit that the command asks for.

use indoc::formatdoc;

use crate::support::{Run, Sandbox, run};
use crate::zone::TOKEN;

const WARNING: &str = "holds a secret in clear, and git does not ignore it";
const INIT: &str = "init acme --repo https://git.example.com/acme.git --git-password-file";

/// Runs zonegen through a shell, so that the line may have `< FILE`.
#[track_caller]
fn succeeds(sandbox: &Sandbox, line: &str) -> Run {
    let mut shell = sandbox.command("sh");
    shell.args([
        "-c",
        &format!("\"$0\" {line}"),
        env!("CARGO_BIN_EXE_zonegen"),
    ]);
    run(&mut shell, b"").ok().never_says(TOKEN)
}

#[test]
fn init_points_out_its_token_even_before_there_is_a_repository() {
    let sandbox = Sandbox::empty();
    sandbox.write("token", TOKEN);
    succeeds(&sandbox, &format!("{INIT} token")).says(&[&format!("token {WARNING}")]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_is_known_through_standard_input() {
    let sandbox = Sandbox::empty();
    sandbox.write("token", TOKEN);
    succeeds(&sandbox, &format!("{INIT} - < token")).says(&[&format!("token {WARNING}")]);
}

#[test]
fn import_points_out_each_old_file() {
    let sandbox = Sandbox::empty();
    sandbox.git(&["init", "--quiet"]);
    sandbox.write(
        "values.yaml",
        include_str!("../fixtures/upstream/values.yaml"),
    );
    sandbox.write(
        "secrets.yaml",
        include_str!("../fixtures/upstream/secrets.yaml"),
    );
    succeeds(&sandbox, "import acme values.yaml secrets.yaml").says(&[
        &format!("values.yaml {WARNING}"),
        &format!("secrets.yaml {WARNING}"),
    ]);
}

#[test]
fn a_file_is_pointed_out_until_git_ignores_it() {
    let kubeconfig = formatdoc! {"
        current-context: one
        contexts: [{{name: one, context: {{cluster: edge, user: me}}}}]
        clusters: [{{name: edge, cluster: {{server: 'https://edge.example.com'}}}}]
        users: [{{name: me, user: {{token: {TOKEN}}}}}]
    "};
    let dotenv = format!("password={TOKEN}");
    for (line, content) in [
        ("secret set shop/dev/db --from-file", TOKEN),
        ("secret set shop/dev/db --from-env-file", &dotenv),
        ("secret import shop/dev/db", &dotenv),
        ("cluster add edge -k", &kubeconfig),
    ] {
        let sandbox = Sandbox::acme();
        sandbox.edit("dev: {}", "dev: { cluster: main }");
        sandbox.edit("prod: {}", "prod: { cluster: main }");
        sandbox.git(&["init", "--quiet"]);
        sandbox.write("private/input", content);
        sandbox.write("../input", content);

        succeeds(&sandbox, &format!("{line} private/input")).says(&[WARNING]);
        succeeds(&sandbox, &format!("{line} ../input")).never_says(WARNING);
        sandbox.write(".gitignore", "private/\n");
        succeeds(&sandbox, &format!("{line} private/input")).never_says(WARNING);
    }
}

#[test]
fn a_certificate_may_be_committed() {
    let sandbox = Sandbox::acme();
    sandbox.write("ca.pem", "-----BEGIN CERTIFICATE-----\n");
    succeeds(&sandbox, "secret set shop/dev/db --from-file ca.pem").never_says(WARNING);
}
