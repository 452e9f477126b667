//! What every command shares: help, exit codes, colour and pipes.

use std::process::Stdio;

use crate::support::{Run, Sandbox, run, subcommands};
use crate::zone::{At, zone_with};

/// Checks the help of a command, such as `["secret", "set"]`, and of every command below it.
fn assert_help_has_examples(sandbox: &Sandbox, command: &[&str]) {
    let help = sandbox.run(&[command, &["--help"]].concat()).ok().stdout;
    let Some((_, examples)) = help.split_once("Examples:\n") else {
        panic!("no examples in\n{help}");
    };

    let mut invocation = String::from("zonegen ");
    for word in command {
        invocation += &format!("{word} ");
    }
    assert!(examples.contains(&invocation), "{help}");

    for subcommand in subcommands(&help) {
        assert_help_has_examples(sandbox, &[command, &[subcommand]].concat());
    }
}

#[test]
fn every_help_has_examples() {
    assert_help_has_examples(&Sandbox::empty(), &[]);
}

#[test]
fn wrong_usage_exits_2() {
    for command_line in ["biuld", "build --force", "lint", "schema cluster"] {
        let run = Sandbox::acme().run_line(command_line).exits(2);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_spec_repository_can_be_named_from_elsewhere() {
    let sandbox = Sandbox::acme();
    let mut check = sandbox.zonegen(&["-C", "spec", "check"]);
    check.current_dir(sandbox.outside(""));

    let summary = run(&mut check, b"").ok().stdout;

    assert!(summary.starts_with("acme: ok, 1 cluster, 2 environments, 2 apps, 2 secrets"));
}

fn is_coloured(run: Run) -> bool {
    run.stdout.contains('\x1b') || run.stderr.contains('\x1b')
}

#[test]
fn no_color_wins() {
    let sandbox = zone_with(At::Dev, "typo: 1");

    // An error in the spec, a help page, and an error of usage.
    for argument in ["check", "--help", "biuld"] {
        let mut zonegen = sandbox.zonegen(&[argument]);
        assert!(!is_coloured(run(&mut zonegen, b"")));

        zonegen.env("CLICOLOR_FORCE", "1");
        assert!(is_coloured(run(&mut zonegen, b"")));

        zonegen.env("NO_COLOR", "1");
        assert!(!is_coloured(run(&mut zonegen, b"")));
    }
}

/// Runs zonegen into a pipe that nobody reads, as after `| head`, and returns its exit code.
/// It must not complain of the pipe.
#[track_caller]
fn exit_code_into_closed_pipe(sandbox: &Sandbox, arguments: &[&str]) -> i32 {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let mut zonegen = sandbox.zonegen(arguments);
    zonegen.stdout(writer).stderr(Stdio::piped());
    let output = zonegen.output().unwrap();

    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!stderr.contains("pipe"), "{arguments:?}: {stderr}");
    output.status.code().expect("no signal ends zonegen")
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_exit_code() {
    let sandbox = Sandbox::acme();
    let successes: [&[&str]; 7] = [
        &["--help"],
        &["schema"],
        &["completions", "bash"],
        &["catalog", "export"],
        &["check"],
        &["diff"],
        &["explain", "Namespace/shop-dev"],
    ];
    for arguments in successes {
        assert_eq!(
            exit_code_into_closed_pipe(&sandbox, arguments),
            0,
            "{arguments:?}"
        );
    }

    let denied = ["reach", "shop/dev", "internet", "443"];
    assert_eq!(exit_code_into_closed_pipe(&sandbox, &denied), 3);
}
