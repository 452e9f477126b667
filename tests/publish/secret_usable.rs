//! A value that its reader could not use is converted, refused or warned of.

use crate::canary::{APP, CANARY, Watched};
use crate::support::Sandbox;

const GIT: &str = "argocd/git";
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----\n";

fn private_key() -> String {
    format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{CANARY}\n-----END OPENSSH PRIVATE KEY-----\n")
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn with_git_credential(field: &str) -> Watched {
    let sandbox = Sandbox::acme();
    let credential = format!("git: {{ url: https://git.example.com/, {field}: manual }}");
    sandbox.add_beside(
        "admins:",
        &format!("argocd: {{ credentials: {{ {credential} }} }}"),
    );
    Watched::new(sandbox)
}

#[test]
fn argo_cds_token_is_the_same_however_it_was_saved() {
    for saved in [
        format!("\u{feff}{CANARY}\r\n").into_bytes(),
        utf16(&format!("\u{feff}{CANARY}\r\n")),
        format!("\n{CANARY}\n  \n").into_bytes(),
    ] {
        let watched = with_git_credential("token");
        watched
            .keyless_with(&["secret", "set", GIT], &saved)
            .ok()
            .never_says("warning");
        assert_eq!(watched.get(GIT, "password"), CANARY.as_bytes());

        let file = watched.input_file("token", saved);
        watched
            .as_admin(&["secret", "set", GIT, "--from-file", &file])
            .ok()
            .says(&["no change"]);
    }
}

#[test]
fn a_token_that_is_not_text_is_refused() {
    with_git_credential("token")
        .keyless_with(&["secret", "set", GIT], utf16(CANARY))
        .fails(&["is not text", "UTF-8"]);
}

#[test]
fn argo_cds_ssh_key_must_be_private_and_gets_unix_line_ends() {
    let watched = with_git_credential("sshPrivateKey");
    let set = ["secret", "set", GIT];
    watched
        .keyless_with(&set, "ssh-ed25519 AAAA me@host\n")
        .fails(&["is not a private key"]);

    watched
        .keyless_with(&set, private_key().replace('\n', "\r\n"))
        .ok();
    assert_eq!(watched.get(GIT, "sshPrivateKey"), private_key().as_bytes());
}

#[test]
fn what_is_no_certificate_is_pointed_out_and_sealed_unchanged() {
    let watched = Watched::declaring("{ type: tls }");
    let key = format!(
        "--from-file=tls.key={}",
        watched.input_file("key", private_key())
    );
    let set = |certificate: &[u8]| {
        let file = format!(
            "--from-file=tls.crt={}",
            watched.input_file("crt", certificate)
        );
        let run = watched.keyless(&["secret", "set", APP, &key, &file]).ok();
        assert_eq!(watched.get(APP, "tls.crt"), certificate);
        run
    };

    set(CERTIFICATE.as_bytes()).never_says("warning");
    set(b"").says(&["the file for `tls.crt` is empty"]);
    set(b"0\x82\x03").says(&["is not a certificate in PEM"]);
    set(&utf16(&format!("\u{feff}{CERTIFICATE}"))).says(&["UTF-16"]);
    set(private_key().as_bytes()).says(&["is a private key, and not a certificate"]);
}

#[test]
fn a_build_points_out_an_empty_file() {
    let watched = Watched::declaring("{ keys: { licence: { file: licence.txt } } }");
    watched.write("licence.txt", "");
    watched
        .keyless(&["build"])
        .ok()
        .says(&["the `licence` of shop/dev/app is empty"]);
}
