//! `secret edit` shows the values in a private file, which is removed whatever happens.

use std::process::{Command, Stdio};

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::repositories::{eventually, files};

/// `secret edit`, with a script for an editor.
fn edit(watched: &Watched, editor: &str) -> Command {
    let mut zonegen = watched.zonegen(&["secret", "edit", APP]);
    zonegen
        .env("SOPS_AGE_KEY", &watched.admin.private)
        .env("EDITOR", watched.script("inputs/editor", editor));
    zonegen
}

fn typing(watched: &Watched, text: &str) -> Command {
    edit(
        watched,
        &format!("cat {} > \"$1\"", watched.input("typed", text)),
    )
}

#[test]
fn the_editor_gets_a_private_file_and_its_swap_files_go_too() {
    let watched = Watched::with_login();
    let editor =
        "ls -ld \"$1\" \"${1%/*}\"; cp \"$1\" \"$1.swp\"; sed 's/ada/0755/' \"$1.swp\" > \"$1\"";
    watched.watch(&mut edit(&watched, editor), "").ok().says(&[
        "-rw-------",
        "drwx------",
        "sealed",
    ]);
    assert_eq!(
        [watched.get(APP, "user"), watched.get(APP, "password")],
        [b"0755", CANARY.as_bytes()]
    );
    assert_eq!(watched.outside("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn saving_without_a_change_keeps_every_byte_whatever_the_values() {
    let watched = Watched::with_login();
    for value in [
        &b""[..],
        b"null",
        b"~",
        b" a #b\n\n",
        b"a\r\nb\t",
        b"\xff\x00",
        "\u{2028}é".as_bytes(),
        b"a\n...\n---\n",
    ] {
        watched
            .admin(&["secret", "set", APP, "password"], value)
            .ok();
        let sealed = watched.read(APP_FILE);
        watched
            .watch(&mut edit(&watched, "true"), "")
            .ok()
            .says(&["no change"]);
        assert_eq!(watched.read(APP_FILE), sealed);
    }
}

#[test]
fn a_new_secret_is_filled_in_from_blanks() {
    let watched = Watched::declaring("{ keys: { token: manual } }");
    watched
        .watch(&mut edit(&watched, "true"), "")
        .fails(&["no value for `token`"]);
    watched
        .watch(&mut typing(&watched, &format!("token: {CANARY}\n")), "")
        .ok();
    assert_eq!(watched.get(APP, "token"), CANARY.as_bytes());
}

#[test]
fn a_failed_editor_or_a_bad_file_changes_and_repeats_nothing() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    watched
        .watch(&mut edit(&watched, "echo 'user: x' > \"$1\"; exit 1"), "")
        .fails(&["the editor failed"]);
    let mistakes = [
        "VALUE",
        "VALUE: x",
        "password: \"VALUE",
        "password: [VALUE]",
        "password: {VALUE}",
        "password: *VALUE",
        "password: !VALUE",
        "password: &VALUE",
        "password: @VALUE",
        "password: \"\\qVALUE\"",
        "password: a: VALUE",
        "password: VALUE\npassword: VALUE",
        "password: #VALUE",
        "password: a #VALUE",
    ];
    for mistake in mistakes {
        let refused = watched.watch(&mut typing(&watched, &mistake.replace("VALUE", CANARY)), "");
        assert_eq!(refused.code, Some(1), "{mistake}: {refused:?}");
    }
    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn the_file_is_removed_even_when_zonegen_is_killed() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let mut zonegen = edit(&watched, "cp \"$1\" \"$1.swp\"; read -r _");
    let mut child = zonegen
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let keyboard = child.stdin.take();
    eventually("the editor has a swap file", || {
        files(&watched.outside("tmp")).len() == 2
    });
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the folder is gone", || {
        watched.outside("tmp").read_dir().unwrap().count() == 0
    });
    drop(keyboard);
    watched.assert_no_trace();
    assert_eq!(watched.read(APP_FILE), sealed);
    watched.admin(&["secret", "set", APP, "user"], "grace").ok();
}
