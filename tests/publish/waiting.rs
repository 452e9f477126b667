//! Every wait has a limit, says what it is for, and leaves no process behind.

use std::fs::File;
use std::net::TcpListener;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use indoc::formatdoc;

use crate::repositories::{PUSH, REMOTE};
use crate::support::fake_programs::{install_fake, path_with_fakes};
use crate::support::{Run, Sandbox, ZONE, run};

fn run_with_limit(command: &mut Command) -> Run {
    run(command.env("ZONEGEN_TIMEOUT", "2s"), b"")
}

/// A script that never ends, and whose child notes its own id and ignores `signals`.
fn hanging(sandbox: &Sandbox, signals: &str) -> String {
    let file = sandbox.outside("pid");
    formatdoc! {r#"
        sh -c 'trap "" {signals}; echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600' {file:?} &
        wait
    "#}
}

#[track_caller]
fn assert_hanging_child_is_gone(sandbox: &Sandbox) {
    let pid = sandbox.read("../pid");
    // A process that was just killed may take a moment to go. A zombie has gone.
    for _ in 0..100 {
        let mut ps = sandbox.command("ps");
        let state = run(ps.args(["-o", "stat=", "-p", pid.trim()]), b"").stdout;
        if state.trim().is_empty() || state.contains('Z') {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("process {pid} lives on");
}

fn over_ssh() -> Sandbox {
    Sandbox::with(&ZONE.replace("REMOTE", "git@git.invalid:remote.git")).sealed()
}

/// A push whose ssh is this script, so that no host is reached.
fn push_with_ssh(sandbox: &Sandbox, script: &str) -> Command {
    let mut push = sandbox.zonegen(PUSH);
    push.env("GIT_SSH_COMMAND", sandbox.script("ssh", script));
    push.env("GIT_SSH_VARIANT", "simple");
    push
}

/// Script lines that serve the sandbox's remote as ssh would.
fn serving(sandbox: &Sandbox) -> String {
    let remote = sandbox.outside("remote.git");
    format!("exec ${{2%% *}} {remote:?}")
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/remote.git", silent.local_addr().unwrap());
    let sandbox = Sandbox::with(&ZONE.replace("REMOTE", &url)).sealed();

    run_with_limit(&mut sandbox.zonegen(PUSH)).fails(&[
        &format!("Waiting for git to fetch from {url}, for up to 2s."),
        "gave up after 2s",
        "ZONEGEN_TIMEOUT",
    ]);
}

#[test]
fn a_grandchild_that_will_not_end_is_killed_when_the_time_is_up() {
    let sandbox = over_ssh();
    let mut push = push_with_ssh(&sandbox, &hanging(&sandbox, "TERM"));

    run_with_limit(&mut push).fails(&["gave up"]);

    assert_hanging_child_is_gone(&sandbox);
}

/// Starts a push in a process group of its own, and returns once its ssh hangs.
fn start_hanging_push(sandbox: &Sandbox, ignored_signals: &str) -> Child {
    let mut push = push_with_ssh(sandbox, &hanging(sandbox, ignored_signals));
    let zonegen = push.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    for _ in 0..2000 {
        if sandbox.outside("pid").exists() {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    zonegen
}

fn send(sandbox: &Sandbox, signal: &str, target: &str) {
    let kill = format!("kill -s {signal} -- {target}");
    run(sandbox.command("sh").args(["-c", &kill]), b"").ok();
}

#[test]
fn sigterm_ends_every_descendant_and_then_zonegen() {
    let sandbox = over_ssh();
    let mut zonegen = start_hanging_push(&sandbox, "INT");

    send(&sandbox, "TERM", &zonegen.id().to_string());

    assert_eq!(zonegen.wait().unwrap().signal(), Some(15));
    assert_hanging_child_is_gone(&sandbox);
}

/// Ctrl-C is such a signal. SIGTERM stands in for it, since tests may run with SIGINT ignored.
#[test]
#[cfg(target_os = "linux")]
fn a_signal_to_the_whole_group_ends_a_grandchild_that_ignores_it() {
    let sandbox = over_ssh();
    let mut zonegen = start_hanging_push(&sandbox, "TERM");

    send(&sandbox, "TERM", &format!("-{}", zonegen.id()));

    assert_eq!(zonegen.wait().unwrap().signal(), Some(15));
    assert_hanging_child_is_gone(&sandbox);
}

#[test]
fn ssh_stays_in_the_group_that_may_read_the_terminal() {
    let sandbox = over_ssh();
    let file = sandbox.outside("group");
    let script = format!("ps -o pgid= -p $$ > {file:?}\n{}", serving(&sandbox));
    let mut push = push_with_ssh(&sandbox, &script);

    let zonegen = push.process_group(0).stdout(Stdio::null()).spawn().unwrap();
    let group = zonegen.id().to_string();

    assert!(zonegen.wait_with_output().unwrap().status.success());
    assert_eq!(sandbox.read("../group").trim(), group);
}

#[test]
fn a_daemon_that_keeps_gits_output_open_holds_nothing_up() {
    let sandbox = over_ssh();
    let done = sandbox.outside("remote.git");
    let daemon = format!("while [ -e {done:?} ]; do sleep 1; done > /dev/null &");
    let mut push = push_with_ssh(&sandbox, &format!("{daemon}\n{}", serving(&sandbox)));

    run(&mut push, b"").ok();

    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn a_signer_that_hangs_is_given_up_on() {
    let sandbox = Sandbox::acme().sealed();
    let signer = sandbox.script("signer", &hanging(&sandbox, "INT"));
    sandbox.configure_git("commit.gpgsign", "true");
    sandbox.configure_git("gpg.program", &signer);

    run_with_limit(&mut sandbox.zonegen(PUSH)).fails(&["waiting for git to sign"]);

    assert_hanging_child_is_gone(&sandbox);
}

#[test]
fn a_key_command_that_hangs_is_given_up_on() {
    let sandbox = Sandbox::acme().sealed();
    let mut get = sandbox.zonegen(&["secret", "get", "shop/dev/db"]);
    let command = sandbox.script("keys", &hanging(&sandbox, "INT"));

    run_with_limit(get.env("SOPS_AGE_KEY_CMD", command)).fails(&["waiting for SOPS_AGE_KEY_CMD"]);

    assert_hanging_child_is_gone(&sandbox);
}

#[test]
fn a_kubectl_that_hangs_is_given_up_on() {
    let sandbox = Sandbox::acme().published();
    install_fake(&sandbox, "kubectl", &hanging(&sandbox, "INT"));
    let mut status = sandbox.zonegen(&["status"]);

    run_with_limit(status.env("PATH", path_with_fakes(&sandbox))).fails(&["waiting for kubectl"]);

    assert_hanging_child_is_gone(&sandbox);
}

#[test]
fn a_lock_that_is_never_released_is_given_up_on() {
    let sandbox = Sandbox::acme().published();
    for (folder, command) in [("zones/acme", "diff"), ("out/acme/.git", "check")] {
        let held = File::open(sandbox.path(folder)).unwrap();
        held.lock().unwrap();

        run_with_limit(&mut sandbox.zonegen(&[command])).fails(&[
            "Waiting for another zonegen to finish with",
            folder.trim_end_matches("/.git"),
            "gave up after 2s",
        ]);
        held.unlock().unwrap();
    }
}

#[test]
fn a_limit_that_is_no_length_of_time_is_refused() {
    let sandbox = Sandbox::acme();
    for limit in ["soon", "0", "-1"] {
        let mut check = sandbox.zonegen(&["check"]);
        run(check.env("ZONEGEN_TIMEOUT", limit), b"").fails(&["not a length of time"]);
    }
}
