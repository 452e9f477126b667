//! `secret rekey` and `secret mv` follow the spec and keep the values, with identities found as sops finds them.

use secrecy::ExposeSecret;

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::repositories::files;
use crate::support::{Key, Run, Sandbox, run};

const REKEY: [&str; 2] = ["secret", "rekey"];

fn built() -> Watched {
    let watched = Watched::with_login();
    watched.keyless(&["build"], "").ok();
    watched
}

fn get_with(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Run {
    run(
        sandbox
            .zonegen(&["secret", "get", APP, "user"])
            .envs(variables.iter().copied()),
        b"",
    )
}

#[test]
fn a_cluster_key_is_rotated_with_no_moment_at_which_neither_opens() {
    let (watched, new) = (built(), Key::generate());
    let opens = || {
        [&watched.cluster, &new]
            .map(|key| get_with(&watched, &[("SOPS_AGE_KEY", &key.private)]).stdout)
    };
    watched.edit("recipients: [", &format!("recipients: [{}, ", new.public));
    watched.keyless(&["build"], "").fails(&[
        "is stale",
        "does not open for",
        "zonegen secret rekey",
    ]);
    watched
        .admin(&REKEY, "")
        .ok()
        .says(&["Rekeyed 3 secrets"])
        .never_says("git history");
    watched.keyless(&["build"], "").ok();
    assert_eq!(opens(), ["ada", "ada"]);

    watched.edit(&format!(", {}", watched.cluster.public), "");
    watched.keyless(&["build"], "").fails(&["still opens for"]);
    watched.admin(&REKEY, "").ok().says(&[
        "git history",
        "shop/dev/app: password user",
        "shop/prod/db: password",
    ]);
    watched.keyless(&["build"], "").ok();
    assert_eq!(opens(), ["", "ada"]);

    let sealed = files(&watched.path("secrets"));
    watched
        .keyless(&REKEY, "")
        .ok()
        .says(&["in line with the spec"]);
    assert!(sealed == files(&watched.path("secrets")));
}

#[test]
fn a_late_branch_on_the_old_key_fails_the_build() {
    let watched = built();
    let late = watched.read(APP_FILE);
    watched.edit(&watched.cluster.public, &Key::generate().public);
    watched.admin(&REKEY, "").ok();
    watched.write(APP_FILE, late);
    watched
        .keyless(&["build"], "")
        .fails(&["shop/dev/app is stale", "still opens for"])
        .never_says("shop/dev/db");
}

#[test]
fn rekey_changes_all_files_or_none() {
    let watched = built();
    watched.edit(
        "admins: [",
        &format!("admins: [{}, ", Key::generate().public),
    );
    let unchanged = |fail: &dyn Fn() -> Run| {
        let before = files(&watched.path("secrets"));
        fail();
        assert!(before == files(&watched.path("secrets")));
    };
    unchanged(&|| {
        watched
            .keyless(&REKEY, "")
            .fails(&["none of your age identities", "no file was changed"])
    });
    unchanged(&|| {
        let mut cramped = watched.command("sh");
        cramped.args([
            "-c",
            "trap '' XFSZ; ulimit -f 1; exec \"$0\" secret rekey",
            env!("CARGO_BIN_EXE_zonegen"),
        ]);
        watched
            .watch(cramped.env("SOPS_AGE_KEY", &watched.admin.private), "")
            .fails(&["cannot write"])
    });
    watched.write(APP_FILE, watched.read(APP_FILE).replace("Opaque", "Other"));
    unchanged(&|| {
        watched
            .admin(&REKEY, "")
            .fails(&["MAC", "no file was changed"])
    });
}

#[test]
fn rekey_follows_a_new_namespace_and_new_keys() {
    let watched = Watched::with_login();
    watched.edit("dev: {", "dev: { namespace: other,");
    watched.edit(
        "user: manual",
        "salt: { generate: 12 }, host: { value: db.example.com }",
    );
    watched.admin(&REKEY, "").ok().says(&["loses `user`"]);
    assert!(watched.read(APP_FILE).contains("namespace: other"));
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
    assert_eq!(watched.get(APP, "salt").len(), 12);

    watched.edit("db.example.com", "pg.example.com");
    watched
        .keyless(&["check"], "")
        .fails(&["a value given in the spec has changed"]);
    watched.admin(&REKEY, "").ok();
    assert_eq!(watched.get(APP, "host"), b"pg.example.com");
    watched
        .admin(&["secret", "rekey", "shop/prod/db"], "")
        .fails(&["not sealed yet"]);
}

#[test]
fn mv_follows_the_rename_of_a_secret_or_of_an_environment() {
    let watched = built();
    let mv = |old, new| ["secret", "mv", old, new];
    watched
        .admin(&mv(APP, "shop/dev/login"), "")
        .fails(&["rename it in the spec first"]);
    watched.edit("app: { keys", "login: { keys");
    watched
        .keyless(&mv(APP, "shop/dev/login"), "")
        .fails(&["none of your age identities"]);
    watched
        .admin(&mv(APP, "shop/dev/logn"), "")
        .fails(&["declares no secret", "shop/dev/login"]);
    watched
        .admin(&mv(APP, "shop/dev/db"), "")
        .fails(&["exists already"]);
    watched.admin(&mv(APP, "shop/dev/login"), "").ok();
    assert!(!watched.path(APP_FILE).exists());

    let password = watched.get("shop/dev/db", "password");
    watched.edit("dev: {", "test: {");
    watched
        .admin(&mv("shop/dev", "shop/test"), "")
        .ok()
        .says(&["shop/dev/db -> shop/test/db"]);
    assert!(!watched.path("secrets/acme/shop/dev").exists());
    watched
        .keyless(&["build", "--allow-delete", "shop/dev"], "")
        .ok()
        .never_says("Sealed");
    assert_eq!(
        watched.get("shop/test/login", "password"),
        CANARY.as_bytes()
    );
    assert_eq!(watched.get("shop/test/db", "password"), password);
}

#[test]
fn identities_are_found_wherever_sops_looks() {
    let watched = Watched::with_login();
    let (key, stranger) = (watched.admin.private.as_str(), Key::generate().private);
    let text = format!("# created: today\r\n{stranger}\r\n\r\n{key}\r\n");
    let file = watched.input("config/sops/age/keys.txt", &text);
    let (command, config) = (format!("cat '{file}'"), watched.outside("inputs/config"));
    let places: [&[(&str, &str)]; 5] = [
        &[("SOPS_AGE_KEY", &text)],
        &[("SOPS_AGE_KEY_FILE", &file)],
        &[("SOPS_AGE_KEY_CMD", &command)],
        &[("XDG_CONFIG_HOME", config.to_str().unwrap())],
        &[("SOPS_AGE_KEY", &stranger), ("SOPS_AGE_KEY_FILE", &file)],
    ];
    for variables in places {
        assert_eq!(get_with(&watched, variables).ok().stdout, "ada");
    }
    let mistakes = [
        (
            "SOPS_AGE_KEY",
            stranger.as_str(),
            "none of your age identities",
        ),
        (
            "SOPS_AGE_KEY",
            &key[..key.len() - 1],
            "not an age private key",
        ),
        ("SOPS_AGE_KEY_FILE", key, "cannot read"),
        ("SOPS_AGE_KEY_CMD", "false", "SOPS_AGE_KEY_CMD failed"),
    ];
    for (name, value, why) in mistakes {
        get_with(&watched, &[(name, value)])
            .fails(&[why])
            .never_says(&key[20..40]);
    }
    let usual = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    };
    watched.write(&format!("../home/{usual}/sops/age/keys.txt"), &text);
    assert_eq!(get_with(&watched, &[]).ok().stdout, "ada");
}

#[test]
fn a_build_never_asks_for_an_identity() {
    let watched = Watched::with_login();
    let command = watched.script("asked.sh", "touch ../asked");
    watched
        .watch(
            watched
                .zonegen(&["build"])
                .env("SOPS_AGE_KEY_CMD", command)
                .env("SOPS_AGE_KEY", "bad"),
            "",
        )
        .ok();
    assert!(!watched.outside("asked").exists());
}

#[test]
fn post_quantum_keys_seal_and_open() {
    let (watched, identity) = (Watched::with_login(), age::pq::Identity::generate());
    watched.edit("admins: [", &format!("admins: [{}, ", identity.to_public()));
    watched.admin(&REKEY, "").ok();
    assert_eq!(
        get_with(
            &watched,
            &[("SOPS_AGE_KEY", identity.to_string().expose_secret())]
        )
        .ok()
        .stdout,
        "ada"
    );
}

#[test]
fn other_recipients_are_refused_by_name_and_a_private_key_is_not_echoed() {
    let private = Key::generate().private;
    let plugin = format!("age1yubikey1{}", "q".repeat(59));
    let cases = [
        ("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "SSH"),
        ("arn:aws:kms:eu-west-3:1:key/a", "KMS"),
        ("85D77543B3D624B63CEA9E6DBC17301B491B3F21", "PGP"),
        (&plugin, "yubikey"),
        ("age1short", "invalid age recipient"),
        (&private, "this is a private key"),
    ];
    for (recipient, why) in cases {
        let sandbox = Sandbox::acme();
        sandbox.edit("admins: [", &format!("admins: [\"{recipient}\", "));
        sandbox
            .run(&["build"])
            .fails(&[why])
            .never_says(&private[20..40]);
    }
}

#[test]
fn what_a_killed_rekey_left_is_cleared_away_by_the_next() {
    let sandbox = Sandbox::acme().sealed();
    let staged = sandbox.path("secrets/acme/shop/dev/.db.sops.yaml.new");
    sandbox.write("../precious", "kept");
    std::os::unix::fs::symlink(sandbox.outside("precious"), &staged).unwrap();
    sandbox
        .run_as_admin(&["secret", "rekey", "--all"], b"")
        .ok();
    assert!(staged.symlink_metadata().is_err());
    assert_eq!(sandbox.read("../precious"), "kept");
}
