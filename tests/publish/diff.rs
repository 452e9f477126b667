//! `diff` shows changes by object and by environment, risks first, as text, Markdown or JSON.

use serde_json::{Value, json};

use crate::canary::{CANARY, Watched};
use crate::repositories::{CLONE, DEV_QUOTA, OUT, REMOTE};
use crate::support::{Key, Sandbox, ZONE_FILE, run};

fn plan(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let document = sandbox
        .run(&[&["diff", "--format=json"], flags].concat())
        .ok()
        .json();
    assert_eq!(document["version"], 1);
    document["zones"][0].clone()
}

/// The messages of one kind of risk in one group.
fn risks(plan: &Value, group: &str, kind: &str) -> String {
    let groups = plan["groups"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["name"] == group);
    let risks = groups
        .flat_map(|it| it["risks"].as_array().unwrap())
        .filter(|it| it["kind"] == kind);
    risks
        .map(|it| it["message"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn the_exit_code_says_whether_the_chosen_target_would_change() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.clone_remote();
    let codes = || {
        let targets = [&[][..], &["--remote"], &["--repo", CLONE]];
        targets.map(|flags| {
            sandbox
                .run(&[&["diff", "--exit-code"], flags].concat())
                .code
                .unwrap()
        })
    };
    assert_eq!(codes(), [3, 3, 3]);
    sandbox.run(&["build"]).ok();
    assert_eq!(codes(), [0, 3, 3]);
    sandbox.run(&["build", "--push"]).ok();
    assert_eq!(codes(), [0, 0, 3]);
    assert_eq!(
        sandbox.run(&["diff"]).ok().stdout,
        "Zone acme: no changes\n"
    );

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["diff", "--remote"]).ok();
    assert_eq!(
        [sandbox.commit_count(OUT), sandbox.commit_count(REMOTE)],
        [1, 1]
    );
}

#[test]
fn a_changed_field_is_shown_under_its_object_in_every_format() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit(
        "dev: {}",
        "dev: { apps: { api: { source: { revision: v2 } } } }",
    );
    let (object, path) = (
        "Application/shop-main-dev-api",
        "/spec/sources/0/targetRevision",
    );
    let text = format!(
        "Zone acme: 1 change, 0 risks\n\nshop/dev on main: update\n  ~ {object}\n      ~ {path}: \"main\" -> \"v2\"\n"
    );
    assert_eq!(sandbox.run(&["diff"]).ok().stdout, text);
    let markdown = format!(
        "## Zone acme: 1 change, 0 risks\n\n### shop/dev on main: update\n\n- change {object}\n  - change {path}: \"main\" -\\> \"v2\"\n"
    );
    assert_eq!(
        sandbox.run(&["diff", "--format=markdown"]).ok().stdout,
        markdown
    );
    let changed = &plan(&sandbox, &[])["groups"][0]["objects"][0];
    assert_eq!(changed["object"], object);
    assert_eq!(
        changed["fields"],
        json!([{"path": path, "old": "main", "new": "v2"}])
    );
}

#[test]
fn only_text_is_coloured_and_only_when_colour_is_wanted() {
    let sandbox = Sandbox::acme();
    for (format, is_coloured) in [("text", true), ("markdown", false), ("json", false)] {
        let arguments = ["diff", "--format", format];
        sandbox.run(&arguments).ok().never_says("\x1b");
        let forced = run(sandbox.zonegen(&arguments).env("CLICOLOR_FORCE", "1"), b"").ok();
        assert_eq!(forced.stdout.contains('\x1b'), is_coloured, "{format}");
    }
}

#[test]
fn each_kind_of_risk_is_named_and_comes_before_plain_changes() {
    let sandbox = Sandbox::acme().published();
    let spec = sandbox.read(ZONE_FILE);
    let cases = [
        (
            "{ apps: { api: { egress: [{ to: internet, ports: [443] }] } } }",
            "network-opened",
            "443",
        ),
        (
            "{ network: { sameNamespace: false } }",
            "network-closed",
            "closes",
        ),
        (
            "{ podSecurity: { level: baseline, reason: An old image } }",
            "pod-security",
            "`baseline`: An old image",
        ),
        (
            "{ groups: { readWrite: [/interns] } }",
            "role",
            "group /interns becomes",
        ),
        (
            "{ apps: { api: { source: { repo: https://git.example.com/fork.git } } } }",
            "source",
            "fork.git",
        ),
        (
            "{ apps: { api: { enabled: false } } }",
            "deleted",
            "Application/shop-main-prod-api is deleted",
        ),
    ];
    for (prod, kind, message) in cases {
        let changed = spec.replace("prod: {}", &format!("prod: {prod}"));
        sandbox.write(
            ZONE_FILE,
            changed.replace("dev: {}", "dev: { quota: { cpu: 3 } }"),
        );
        let plan = plan(&sandbox, &[]);
        assert!(
            risks(&plan, "shop/prod", kind).contains(message),
            "no {kind} in {plan:#}"
        );
        let text = sandbox.run(&["diff"]).ok().stdout;
        assert!(
            text.find(message).unwrap() < text.find("  ~ ").unwrap(),
            "{text}"
        );
        assert!(
            text.find("shop/prod on main").unwrap() < text.find("shop/dev on main").unwrap(),
            "{text}"
        );
    }
}

#[test]
fn a_removed_environment_says_what_goes_and_what_stays() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("dev: {}", "test: {}");
    let plan = plan(&sandbox, &["--remote"]);
    assert_eq!(plan["deletions"][0]["name"], "shop/dev");
    let (deleted, kept) = (
        risks(&plan, "shop/dev", "deleted"),
        risks(&plan, "shop/dev", "kept"),
    );
    assert!(
        deleted.contains("Application/shop-main-dev-api") && deleted.contains("SopsSecret/db"),
        "{deleted}"
    );
    assert!(
        kept.contains("Namespace/shop-dev") && kept.contains("NetworkPolicy/default-deny"),
        "{kept}"
    );
    let text = [
        "shop/dev on main: delete",
        "shop/test on main: create",
        "(--allow-delete shop/dev)",
    ];
    sandbox.run(&["diff"]).ok().says(&text);
    assert!(!sandbox.path("secrets/acme/shop/test").exists());
}

#[test]
fn secrets_appear_by_name_key_and_recipient_only() {
    let watched = Watched::new(Sandbox::acme().published());
    let newcomer = Key::generate().public;
    watched.edit("admins: [", &format!("admins: [{newcomer}, "));
    watched.admin(&["secret", "rekey"], "").ok();
    watched
        .admin(&["secret", "set", "shop/dev/db"], CANARY)
        .ok();
    for format in ["text", "markdown", "json"] {
        let shown = watched.keyless(&["diff", "--format", format], "").ok();
        shown
            .says(&[
                "SopsSecret/db",
                "password",
                "now opens for",
                &newcomer[..10],
            ])
            .never_says("ENC[");
    }
}

#[test]
fn hand_edits_are_drift_and_a_password_among_them_is_not_repeated() {
    let sandbox = Sandbox::acme().published();
    let quota = sandbox.read(&format!("{OUT}/{DEV_QUOTA}"));
    let annotated = quota.replacen("spec:\n", &format!("spec:\n  password: {CANARY}\n"), 1);
    let secret = format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: mine}}\nstringData: {{a: {CANARY}}}\n"
    );
    sandbox.push_file(DEV_QUOTA, &annotated);
    sandbox.push_file("zone-acme/argocd/mine.yaml", &secret);
    sandbox.push_file("outside.yaml", "not: ours\n");
    let drift = json!([
        "argocd/mine.yaml",
        "environments/shop/main/dev/namespace/quota.yaml"
    ]);
    assert_eq!(plan(&sandbox, &["--remote"])["drift"], drift);
    for format in ["text", "markdown", "json"] {
        let shown = sandbox
            .run(&["diff", "--remote", "--exit-code", "--format", format])
            .exits(3);
        shown.says(&["Secret/mine"]).never_says(CANARY);
    }

    sandbox.write("out/acme/zone-acme/notes.txt", "not committed\n");
    sandbox
        .run(&["diff", "--exit-code"])
        .exits(3)
        .says(&["Drift", "notes.txt"])
        .never_says("no changes");
    assert!(sandbox.path("out/acme/zone-acme/notes.txt").exists());
}

#[test]
fn users_text_cannot_mention_link_or_mark_up_a_merge_request() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit(
        "dev: {}",
        "dev: { podSecurity: { level: baseline, reason: \"@all <b>see</b> [this](x)\" } }",
    );
    let comment = sandbox
        .run(&["diff", "--format=markdown"])
        .ok()
        .says(&["**risk**", "\\<b\\>see"]);
    comment.never_says("@all").never_says("[this]");
}

#[test]
fn a_diff_warns_of_a_checkout_that_a_push_would_refuse() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(&["build", "--push"]).ok();
    sandbox.git(&["switch", "--quiet", "--detach", "main^"]);
    sandbox
        .run(&["diff", "--remote"])
        .ok()
        .says(&["warning", "this checkout does not include"]);
}
