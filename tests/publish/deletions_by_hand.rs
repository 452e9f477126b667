//! A build overwrites hand edits of the target. What they put in the cluster is guarded too.

use crate::consent::{assert_needs_consent, build_allowing};
use crate::repositories::PREVIEW;
use crate::support::Sandbox;

const PROD: &str = "zone-acme/environments/shop/main/prod";
const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: uploads\n";
const CONFLICT: &str = "<<<<<<< ours\nspec:\n=======\nspec:\n>>>>>>> theirs\n";

fn built() -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.run(&["build"]).ok();
    sandbox
}

fn put_conflict_in(sandbox: &Sandbox, file: &str) {
    let path = format!("{PROD}/{file}");
    let text = sandbox.read(&format!("{PREVIEW}/{path}"));
    sandbox.commit_file(PREVIEW, &path, &(text + CONFLICT));
}

#[test]
fn an_object_needs_consent_whichever_file_held_it() {
    let as_json =
        r#"{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "uploads"}}"#;
    let as_list = format!("apiVersion: v1\nkind: List\nitems: [{as_json}]\n");
    let sandbox = built();
    let quota = sandbox.read(&format!("{PREVIEW}/{PROD}/namespace/quota.yaml"));

    for (file, text) in [
        ("namespace/mine.yaml", CLAIM),
        ("namespace/mine.json", as_json),
        ("namespace/list.yml", &as_list),
        ("namespace/quota.yaml", &format!("{quota}---\n{CLAIM}")),
        ("hooks/api/mine.yaml", CLAIM),
        ("unsynced/mine.yaml", CLAIM),
    ] {
        sandbox.commit_file(PREVIEW, &format!("{PROD}/{file}"), text);
        assert_needs_consent(
            &sandbox,
            &["shop/prod/uploads"],
            "PersistentVolumeClaim/uploads",
        );
    }
}

#[test]
fn an_application_that_was_added_by_hand_needs_consent() {
    let sandbox = built();
    let application = "{ apiVersion: argoproj.io/v1alpha1, kind: Application, \
                       metadata: { name: legacy }, spec: { source: { chart: legacy } } }";
    sandbox.commit_file(PREVIEW, "zone-acme/argocd/legacy.yaml", application);
    assert_needs_consent(&sandbox, &["argocd/legacy"], "Application/legacy");
}

#[test]
fn notes_and_objects_that_hold_nothing_need_no_consent() {
    let sandbox = built();
    let settings = CLAIM.replace("PersistentVolumeClaim", "ConfigMap");
    sandbox.commit_file(PREVIEW, &format!("{PROD}/namespace/mine.yaml"), &settings);
    sandbox.commit_file(PREVIEW, &format!("{PROD}/README.md"), "kind: {{{ name");
    sandbox.run(&["build"]).ok().says(&["overwrote hand edits"]);
}

#[test]
fn a_broken_file_is_read_as_it_was_built() {
    let sandbox = built();
    put_conflict_in(&sandbox, "argocd/applications.yaml");
    sandbox.run(&["build"]).ok().says(&["overwrote hand edits"]);

    put_conflict_in(&sandbox, "argocd/applications.yaml");
    sandbox.edit("prod: {", "prod: { apps: { api: { enabled: false } },");
    assert_needs_consent(&sandbox, &["shop/prod/api"], "app shop/prod/api");
}

#[test]
fn a_broken_file_does_not_lift_protection() {
    let sandbox = built();
    put_conflict_in(&sandbox, "environment.yaml");
    sandbox.remove_setting("prod:");
    build_allowing(&sandbox, &["all"]).fails(&["protected environment"]);
}

#[test]
fn a_file_that_may_have_held_anything_needs_consent() {
    let sandbox = built();
    let quota = sandbox.read(&format!("{PREVIEW}/{PROD}/namespace/quota.yaml"));

    for (file, text) in [
        ("quota.yaml", format!("{quota}---\n{CLAIM}{CONFLICT}")),
        ("mine.yaml", CONFLICT.to_owned()),
        ("claims.jsonnet", "[]".to_owned()),
        ("kustomization.yaml", "resources: [../../base]".to_owned()),
    ] {
        sandbox.commit_file(PREVIEW, &format!("{PROD}/namespace/{file}"), &text);
        sandbox.run(&["diff"]).ok().never_says(" 0 risks");
        let name = format!("shop/prod/{file}");
        assert_needs_consent(&sandbox, &[&name], "cannot be read");
    }
}

#[test]
fn undoing_a_hand_edit_that_renamed_a_release_needs_consent() {
    let sandbox = built();
    let applications = format!("{PROD}/argocd/applications.yaml");
    sandbox.edit_preview(&applications, "releaseName: api", "releaseName: mine");
    assert_needs_consent(&sandbox, &["shop/prod/api"], "as it is now");
}

#[test]
fn a_name_stays_text_in_the_commit_message() {
    let sandbox = built();
    let claim = CLAIM.replace("uploads", r#""a\e[2J\nZonegen-Spec: b""#);
    sandbox.commit_file(PREVIEW, &format!("{PROD}/namespace/mine.yaml"), &claim);

    sandbox.run(&["build"]).exits(1).never_says("\x1b");
    build_allowing(&sandbox, &["shop/prod"]).ok();
    let message = sandbox.last_message(PREVIEW);
    assert!(message.contains("a [2J Zonegen-Spec: b"), "{message}");
}

#[test]
fn a_link_in_place_of_a_folder_needs_consent() {
    let sandbox = built();
    let link = sandbox.path(&format!("{PREVIEW}/{PROD}/namespace/more"));
    std::os::unix::fs::symlink("../../../elsewhere", link).unwrap();
    sandbox.git_in(PREVIEW, &["add", "--all"]);
    sandbox.git_in(PREVIEW, &["commit", "-q", "-m", "Link by hand"]);
    assert_needs_consent(&sandbox, &["shop/prod/more"], "cannot be read");
}
