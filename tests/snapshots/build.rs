//! `check` and `build`, to each destination.

use std::fs;

use crate::fixture::{self, TARGET_URL};
use crate::transcript::Transcript;

const QUOTA_FILE: &str = "zone-acme/environments/shop/main/dev/namespace/quota.yaml";

#[test]
fn previews() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run("check");
    transcript.run("check --locked");
    transcript.run("build");
    transcript.show_file("zones/acme/addons.lock");
    transcript.show_commit("out/acme", "main");
    transcript.run("build");
    transcript.run("check --locked");

    transcript.note("dev gets a quota of its own");
    transcript
        .sandbox
        .edit("dev: {}", "dev: { quota: { cpu: 1 } }");
    transcript.run("build");
    transcript.show_commit("out/acme", "main");

    transcript.note("The preview is edited by hand");
    transcript
        .sandbox
        .write(&format!("out/acme/{QUOTA_FILE}"), "# Gone\n");
    transcript.run("diff");
    transcript.run("build");

    transcript.note("Argo CD's own values change");
    transcript
        .sandbox
        .edit("admins:", "argocd: { values: { dex: null } }\nadmins:");
    transcript.run("build");

    transcript.note("A sealed file is lost");
    let sealed_file = transcript
        .sandbox
        .path("secrets/acme/shop/dev/db.sops.yaml");
    fs::remove_file(sealed_file).unwrap();
    transcript.run("build");

    transcript.assert_matches("build/previews");
}

#[test]
fn deletions() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript
        .sandbox
        .edit("sops: {}", "sops: {}\n      cnpg: {}");
    transcript.run_unrecorded("build");

    transcript.note("dev and cnpg leave the spec");
    transcript.sandbox.edit("      dev: {}\n", "");
    transcript.sandbox.edit("      cnpg: {}\n", "");
    transcript.run("check");
    transcript.run("check --allow-delete all");
    transcript.run("build");
    transcript.run("build --allow-delete shop/dev");
    transcript.run("build --allow-delete shop --allow-delete platform/main/cnpg");
    transcript.show_commit("out/acme", "main");

    transcript.assert_matches("build/deletions");
}

#[test]
fn pushes() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run("build --push");

    transcript.note("The secrets are sealed, and the spec is committed");
    transcript.run_unrecorded("build");
    fixture::commit_spec(&transcript.sandbox);
    transcript.run("build --push");
    transcript.show_commit("../remote.git", "main");
    transcript.run("build --push");
    transcript.run("diff --remote --exit-code");

    transcript.note("The quota changes, and is not committed");
    transcript.sandbox.edit("cpu: 2", "cpu: 3");
    transcript.run("diff --remote --exit-code");
    transcript.run("build --push --branch review");
    transcript.show_commit("../remote.git", "review");

    transcript.note("It is committed and published, and the spec then goes back");
    fixture::commit_spec(&transcript.sandbox);
    transcript.run("build --push");
    transcript
        .sandbox
        .git(&["reset", "--quiet", "--hard", "HEAD~"]);
    transcript.run("diff --remote");
    transcript.run("build --push");
    transcript.run("build --push --allow-rollback");

    transcript.note("The zone asks for another folder");
    transcript
        .sandbox
        .edit("target:", "target:\n  path: elsewhere");
    transcript.run("build --push");

    transcript.assert_matches("build/pushes");
}

#[test]
fn a_push_from_a_checkout_that_generated_its_own_secret() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");
    transcript.run_unrecorded("build --push");

    fs::remove_dir_all(transcript.sandbox.path("out")).unwrap();
    fs::remove_dir_all(transcript.sandbox.path("secrets/acme/shop/dev")).unwrap();
    transcript.run("build");
    transcript.run("diff --remote");
    transcript.run("build --push");

    transcript.assert_matches("build/second-secret");
}

#[test]
fn a_clone_of_ones_own() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");
    transcript.run_unrecorded("build --push");
    transcript
        .sandbox
        .git(&["clone", "--quiet", TARGET_URL, "../clone"]);
    transcript.run("build --repo ../clone");

    transcript.note("A hand edit is committed in the clone");
    transcript
        .sandbox
        .write(&format!("../clone/{QUOTA_FILE}"), "# Gone\n");
    transcript
        .sandbox
        .git(&["-C", "../clone", "commit", "--all", "--message=Edit"]);
    transcript.run("diff --repo ../clone --format markdown");
    transcript.run("diff --repo ../clone --format json");
    transcript.run("build --repo ../clone");
    transcript.show_commit("../clone", "main");

    transcript.assert_matches("build/clone");
}

#[test]
fn several_zones() {
    let mut transcript = Transcript::new(fixture::everything());
    transcript.run("check --locked");
    transcript.run("build --push");
    transcript.run("diff --remote");
    transcript.run("diff --remote --format markdown");
    transcript.run("diff --remote --format json");
    transcript.assert_matches("build/several-zones");
}
