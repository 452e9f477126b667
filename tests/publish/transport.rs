//! Pushes over HTTP and SSH use git's own configuration, never prompt, and never print a
//! credential.

use indoc::{formatdoc, indoc};

use crate::disk::files;
use crate::http;
use crate::repositories::{PUSH, REMOTE};
use crate::support::{Run, Sandbox, ZONE, run};

const TOKEN: &str = "tok3n-of-the-job";

fn with_target(url: &str) -> Sandbox {
    Sandbox::with(&ZONE.replace("REMOTE", url))
}

/// A zone whose remote is served on loopback, to the user `ci` with [`TOKEN`]. Returns the
/// server's URL too.
fn served_over_http() -> (Sandbox, String) {
    let sandbox = Sandbox::acme();
    let server = http::serve_git(sandbox.outside(""), &format!("ci:{TOKEN}"));
    sandbox.edit(&sandbox.remote(), &format!("{server}/remote.git"));
    (sandbox.sealed(), server)
}

#[test]
fn http_takes_credentials_from_a_helper() {
    let (sandbox, _) = served_over_http();
    sandbox.push_file("README.md", "The zone\n");
    let helper = formatdoc! {"
        echo username=ci
        echo password={TOKEN}
    "};
    sandbox.configure_git("credential.helper", &sandbox.script("helper", &helper));

    sandbox.run(PUSH).ok().says(&["pushed"]).never_says(TOKEN);

    assert_eq!(sandbox.commit_count(REMOTE), 2);
    sandbox.run(&["diff", "--remote", "--exit-code"]).ok();
}

#[test]
fn with_no_credentials_and_no_terminal_it_fails_without_asking() {
    let (sandbox, _) = served_over_http();

    sandbox.run(PUSH).fails(&[
        "cannot fetch from http://127.0.0.1",
        "git's own credentials",
    ]);
    assert_eq!(sandbox.tip(REMOTE), "");
}

/// Pushes as a CI job does, which tells git to put `login` in each URL of the server. Whatever
/// comes of it, the token must not be printed.
fn push_with_login_in_url(sandbox: &Sandbox, server: &str, login: &str) -> Run {
    let with_login = server.replace("http://", &format!("http://{login}@"));
    let mut push = sandbox.zonegen(PUSH);
    push.env("GIT_CONFIG_COUNT", "1")
        .env("GIT_CONFIG_KEY_0", format!("url.{with_login}/.insteadOf"))
        .env("GIT_CONFIG_VALUE_0", format!("{server}/"));
    run(&mut push, b"").never_says(TOKEN)
}

#[test]
fn a_credential_that_git_puts_in_the_url_is_never_printed_or_stored() {
    let (sandbox, server) = served_over_http();
    let push_as = |login: &str| push_with_login_in_url(&sandbox, &server, login);

    push_as(&format!("ci:{TOKEN}-expired")).fails(&["Authentication failed"]);
    push_as(TOKEN).fails(&["cannot fetch"]);
    push_as(&format!("ci:{TOKEN}")).ok();

    // This time the login is good, and the push itself is refused.
    sandbox.push_file("README.md", "The zone\n");
    sandbox.script("remote.git/hooks/pre-receive", "echo frozen; exit 1");
    sandbox.edit("cpu: 2", "cpu: 3");
    push_as(&format!("ci:{TOKEN}")).fails(&["frozen"]);

    for (path, content) in files(&sandbox.outside("")) {
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains(TOKEN), "{} holds the token", path.display());
    }
}

#[test]
fn a_credential_in_the_spec_is_refused_without_being_printed() {
    for url in [
        format!("https://ci:{TOKEN}@git.invalid/a.git"),
        format!("https://{TOKEN}@git.invalid/a.git"),
        format!("ssh://ci:{TOKEN}@git.invalid/a"),
    ] {
        with_target(&url)
            .run(&["build"])
            .fails(&["holds a credential"])
            .never_says(TOKEN);
    }
}

/// Pushes with a shell script in place of ssh, so that no host is reached.
fn push_over_ssh(sandbox: &Sandbox, script: &str) -> Run {
    let ssh = sandbox.script("ssh", script);
    run(sandbox.zonegen(PUSH).env("GIT_SSH_COMMAND", ssh), b"")
}

#[test]
fn ssh_goes_through_the_command_that_git_is_given() {
    for url in [
        "git@git.invalid:remote.git",
        "ssh://git@git.invalid:2222/remote.git",
    ] {
        let sandbox = with_target(url).sealed();
        sandbox.push_file("README.md", "The zone\n");
        let remote = sandbox.outside("remote.git");
        let serve_locally = formatdoc! {"
            # The last argument is what to run on the host, as in: git-upload-pack 'remote.git'
            for last_argument; do :; done
            program=${{last_argument%% *}}
            exec $program {remote:?}
        "};

        push_over_ssh(&sandbox, &serve_locally)
            .ok()
            .says(&["pushed", url]);
        assert_eq!(sandbox.commit_count(REMOTE), 2);
    }
}

#[test]
fn ssh_is_told_not_to_ask_and_its_refusal_is_quoted() {
    let sandbox = with_target("git@git.invalid:remote.git").sealed();
    let refuse = indoc! {r#"
        echo "Permission denied (askpass: $SSH_ASKPASS_REQUIRE)" >&2
        exit 255
    "#};

    push_over_ssh(&sandbox, refuse).fails(&["Permission denied (askpass: force)"]);
}
