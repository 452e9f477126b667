//! `secret edit` shows the values in a private file, which is removed whatever happens.

use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use indoc::indoc;

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::disk::files;
use crate::support::Run;

/// An editor that quits at once.
const CHANGE_NOTHING: &str = "true";

/// `secret edit`, with a shell script for an editor. The script gets the file as `$1`.
fn edit_command(watched: &Watched, editor: &str) -> Command {
    let mut zonegen = watched.zonegen(&["secret", "edit", APP]);
    zonegen.env("SOPS_AGE_KEY", &watched.admin.private);
    zonegen.env("EDITOR", watched.script("inputs/editor", editor));
    zonegen
}

#[track_caller]
fn edit_with(watched: &Watched, editor: &str) -> Run {
    watched.watch(&mut edit_command(watched, editor), "")
}

/// The user replaces the whole file with `text`, and saves it.
#[track_caller]
fn edit_to(watched: &Watched, text: &str) -> Run {
    let typed = watched.input_file("typed", text);
    edit_with(watched, &format!(r#"cat {typed} > "$1""#))
}

fn has_no_temporary_files(watched: &Watched) -> bool {
    watched.outside("tmp").read_dir().unwrap().count() == 0
}

/// Waits for something that another process is about to do.
#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        thread::sleep(Duration::from_millis(10));
        if holds() {
            return;
        }
    }
    panic!("waited in vain until {what}");
}

#[test]
fn the_editor_gets_a_private_file_and_its_swap_files_go_too() {
    let watched = Watched::with_login();
    let editor = indoc! {r#"
        ls -ld "$1" "$(dirname "$1")"
        cp "$1" "$1.swp"
        sed 's/ada/0755/' "$1.swp" > "$1"
    "#};

    edit_with(&watched, editor)
        .ok()
        .says(&["-rw-------", "drwx------", "sealed"]);

    assert_eq!(watched.get(APP, "user"), b"0755");
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
    assert!(has_no_temporary_files(&watched));
}

#[test]
fn saving_without_a_change_keeps_every_byte_whatever_the_values() {
    let watched = Watched::with_login();
    let passwords: [&[u8]; 8] = [
        b"",
        b"null",
        b"~",
        b" a #b\n\n",
        b"a\r\nb\t",
        b"\xff\x00",
        "\u{2028}é".as_bytes(),
        b"a\n...\n---\n",
    ];

    for password in passwords {
        watched
            .as_admin_with(&["secret", "set", APP, "password"], password)
            .ok();
        let sealed = watched.read(APP_FILE);

        edit_with(&watched, CHANGE_NOTHING)
            .ok()
            .says(&["no change"]);
        assert_eq!(watched.read(APP_FILE), sealed);
    }
}

#[test]
fn a_new_secret_is_filled_in_from_blanks() {
    let watched = Watched::declaring("{ keys: { token: manual } }");
    edit_with(&watched, CHANGE_NOTHING).fails(&["no value for `token`"]);

    edit_to(&watched, &format!("token: {CANARY}\n")).ok();
    assert_eq!(watched.get(APP, "token"), CANARY.as_bytes());
}

#[test]
fn a_failed_editor_changes_nothing() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let save_and_fail = indoc! {r#"
        echo 'user: x' > "$1"
        exit 1
    "#};

    edit_with(&watched, save_and_fail).fails(&["the editor failed"]);

    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn a_bad_file_changes_nothing_and_its_values_are_not_repeated() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);

    for mistake in [
        "CANARY",
        "CANARY: x",
        r#"password: "CANARY"#,
        "password: [CANARY]",
        "password: {CANARY}",
        "password: *CANARY",
        "password: !CANARY",
        "password: &CANARY",
        "password: @CANARY",
        r#"password: "\qCANARY""#,
        "password: a: CANARY",
        indoc! {"
            password: CANARY
            password: CANARY"
        },
        "password: #CANARY",
        "password: a #CANARY",
    ] {
        let refusal = edit_to(&watched, &mistake.replace("CANARY", CANARY));
        assert_eq!(refusal.code, Some(1), "{mistake}: {refusal:?}");
    }
    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn the_file_is_removed_even_when_zonegen_is_killed() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let waiting_editor = indoc! {r#"
        cp "$1" "$1.swp"
        read -r _
    "#};
    let mut command = edit_command(&watched, waiting_editor);
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut zonegen = command.spawn().unwrap();
    // The editor runs for as long as its standard input stays open.
    let keyboard = zonegen.stdin.take();
    wait_until("the editor has a swap file", || {
        files(&watched.outside("tmp")).len() == 2
    });

    zonegen.kill().unwrap();
    zonegen.wait().unwrap();

    wait_until("the folder is gone", || has_no_temporary_files(&watched));
    drop(keyboard);
    watched.assert_no_trace();
    assert_eq!(watched.read(APP_FILE), sealed);
    // No lock was left behind.
    watched
        .as_admin_with(&["secret", "set", APP, "user"], "grace")
        .ok();
}
