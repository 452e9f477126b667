//! The age keys that zonegen takes. A recipient is a public key, which a secret is sealed for. An
//! identity is the private key that opens it, and is found wherever sops would find it.

use secrecy::ExposeSecret;

use crate::canary::{APP, Watched};
use crate::support::{Key, Run, Sandbox, run};

/// Gets the login's user, `ada`, with no identity but what these environment variables lead to.
fn get_user(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Run {
    let mut get = sandbox.zonegen(&["secret", "get", APP, "user"]);
    run(get.envs(variables.iter().copied()), b"")
}

/// Enough of a private key to show that it was printed, whole or in part.
fn middle_of(private_key: &str) -> &str {
    &private_key[20..40]
}

#[test]
fn identities_are_found_wherever_sops_looks() {
    let watched = Watched::with_login();
    let admin = &watched.admin.private;
    let stranger = Key::generate().private;
    let keys = format!("# created: today\r\n{stranger}\r\n\r\n{admin}\r\n");
    let key_file = watched.input_file("config/sops/age/keys.txt", &keys);
    let config_home = watched.outside("inputs/config").display().to_string();
    let assert_opens_with = |variables: &[(&str, &str)]| {
        assert_eq!(get_user(&watched, variables).ok().stdout, "ada");
    };

    assert_opens_with(&[("SOPS_AGE_KEY", &keys)]);
    assert_opens_with(&[("SOPS_AGE_KEY_FILE", &key_file)]);
    assert_opens_with(&[("SOPS_AGE_KEY_CMD", &format!("cat '{key_file}'"))]);
    assert_opens_with(&[("XDG_CONFIG_HOME", &config_home)]);
    assert_opens_with(&[
        ("SOPS_AGE_KEY", &stranger),
        ("SOPS_AGE_KEY_FILE", &key_file),
    ]);

    let usual_config_home = if cfg!(target_os = "macos") {
        "../home/Library/Application Support"
    } else {
        "../home/.config"
    };
    watched.write(&format!("{usual_config_home}/sops/age/keys.txt"), &keys);
    assert_opens_with(&[]);
}

#[test]
fn a_mistake_in_giving_an_identity_is_named_and_the_key_is_not_echoed() {
    let watched = Watched::with_login();
    let admin = &watched.admin.private;
    let stranger = Key::generate().private;
    let cut_short = &admin[..admin.len() - 1];
    let get_with = |variable: &str, value: &str| {
        get_user(&watched, &[(variable, value)]).never_says(middle_of(admin))
    };

    get_with("SOPS_AGE_KEY", &stranger).fails(&["none of your age identities"]);
    get_with("SOPS_AGE_KEY", cut_short).fails(&["not an age private key"]);
    get_with("SOPS_AGE_KEY_FILE", admin).fails(&["cannot read"]);
    get_with("SOPS_AGE_KEY_CMD", "false").fails(&["SOPS_AGE_KEY_CMD failed"]);
}

#[test]
fn a_build_never_asks_for_an_identity() {
    let watched = Watched::with_login();
    let key_command = watched.script("asked.sh", "touch ../asked");
    let mut build = watched.zonegen(&["build"]);
    build.env("SOPS_AGE_KEY_CMD", key_command);
    build.env("SOPS_AGE_KEY", "bad");

    watched.watch(&mut build, "").ok();

    assert!(!watched.outside("asked").exists());
}

#[test]
fn post_quantum_keys_seal_and_open() {
    let watched = Watched::with_login();
    let identity = age::pq::Identity::generate();
    watched.add_admin(&identity.to_public().to_string());
    watched.as_admin(&["secret", "rekey"]).ok();

    let private_key = identity.to_string();
    let opened = get_user(&watched, &[("SOPS_AGE_KEY", private_key.expose_secret())]);
    assert_eq!(opened.ok().stdout, "ada");
}

fn build_with_admin(recipient: &str) -> Run {
    let sandbox = Sandbox::acme();
    sandbox.add_admin(&format!(r#""{recipient}""#));
    sandbox.run(&["build"])
}

#[test]
fn other_kinds_of_recipient_are_refused_by_name() {
    build_with_admin("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5").fails(&["SSH"]);
    build_with_admin("arn:aws:kms:eu-west-3:1:key/a").fails(&["KMS"]);
    build_with_admin("85D77543B3D624B63CEA9E6DBC17301B491B3F21").fails(&["PGP"]);
    build_with_admin(&format!("age1yubikey1{}", "q".repeat(59))).fails(&["yubikey"]);
    build_with_admin("age1short").fails(&["invalid age recipient"]);
}

#[test]
fn a_private_key_given_as_a_recipient_is_refused_and_not_echoed() {
    let private_key = Key::generate().private;
    build_with_admin(&private_key)
        .fails(&["this is a private key"])
        .never_says(middle_of(&private_key));
}
