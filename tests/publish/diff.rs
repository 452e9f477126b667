//! `diff` shows changes by object and by environment, risks first, as text, Markdown or JSON.

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::canary::{CANARY, Watched};
use crate::repositories::{CLONE, DEV_QUOTA, PREVIEW, PUSH, REMOTE};
use crate::support::{Key, Sandbox, run};

const FORMATS: [&str; 3] = ["text", "markdown", "json"];

// What `diff --exit-code` exits with.
const SAME: i32 = 0;
const DIFFERENT: i32 = 3;

/// The zone's part of what `diff` prints as JSON.
fn plan(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let mut arguments = vec!["diff", "--format=json"];
    arguments.extend(flags);
    let document = sandbox.run(&arguments).ok().json();
    assert_eq!(document["version"], 1);
    document["zones"][0].clone()
}

/// The messages of an environment's risks of one kind, a line each.
fn risk_messages(plan: &Value, environment: &str, kind: &str) -> String {
    let mut messages = Vec::new();
    for group in plan["groups"].as_array().unwrap() {
        for risk in group["risks"].as_array().unwrap() {
            if group["name"] == environment && risk["kind"] == kind {
                messages.push(risk["message"].as_str().unwrap());
            }
        }
    }
    messages.join("\n")
}

#[test]
fn the_exit_code_says_whether_the_chosen_target_would_change() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.clone_remote();
    let against_preview = ["diff", "--exit-code"];
    let against_remote = ["diff", "--exit-code", "--remote"];
    let against_clone = ["diff", "--exit-code", "--repo", CLONE];

    sandbox.run(&against_preview).exits(DIFFERENT);
    sandbox.run(&against_remote).exits(DIFFERENT);
    sandbox.run(&against_clone).exits(DIFFERENT);

    sandbox.run(&["build"]).ok();
    sandbox.run(&against_preview).exits(SAME);
    sandbox.run(&against_remote).exits(DIFFERENT);
    sandbox.run(&against_clone).exits(DIFFERENT);

    sandbox.run(PUSH).ok();
    sandbox.run(&against_preview).exits(SAME);
    sandbox.run(&against_remote).exits(SAME);
    sandbox.run(&against_clone).exits(DIFFERENT);
}

#[test]
fn with_no_change_it_prints_one_line() {
    let sandbox = Sandbox::acme().published();
    let diff = sandbox.run(&["diff"]).ok();
    assert_eq!(diff.stdout, "Zone acme: no changes\n");
}

#[test]
fn a_diff_against_the_remote_commits_nothing() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");

    sandbox.run(&["diff", "--remote"]).ok();

    assert_eq!(sandbox.commit_count(PREVIEW), 1);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn a_changed_field_is_shown_under_its_object_in_every_format() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit(
        "dev: {}",
        "dev: { apps: { api: { source: { revision: v2 } } } }",
    );

    assert_eq!(
        sandbox.run(&["diff"]).ok().stdout,
        indoc! {r#"
            Zone acme: 1 change, 0 risks

            shop/dev on main: update
              ~ Application/shop-main-dev-api
                  ~ /spec/sources/0/targetRevision: "main" -> "v2"
        "#}
    );

    assert_eq!(
        sandbox.run(&["diff", "--format=markdown"]).ok().stdout,
        indoc! {r#"
            ## Zone acme: 1 change, 0 risks

            ### shop/dev on main: update

            - change Application/shop-main-dev-api
              - change /spec/sources/0/targetRevision: "main" -\> "v2"
        "#}
    );

    let changed = &plan(&sandbox, &[])["groups"][0]["objects"][0];
    assert_eq!(changed["object"], "Application/shop-main-dev-api");
    assert_eq!(
        changed["fields"],
        json!([{"path": "/spec/sources/0/targetRevision", "old": "main", "new": "v2"}])
    );
}

#[test]
fn only_text_is_coloured_and_only_when_colour_is_wanted() {
    const ESCAPE: &str = "\x1b";
    let sandbox = Sandbox::acme();
    for format in FORMATS {
        let diff = sandbox.run(&["diff", "--format", format]);
        diff.ok().never_says(ESCAPE);
    }

    let with_colour_forced = |format| {
        let mut diff = sandbox.zonegen(&["diff", "--format", format]);
        run(diff.env("CLICOLOR_FORCE", "1"), b"").ok().stdout
    };
    assert!(with_colour_forced("text").contains(ESCAPE));
    assert!(!with_colour_forced("markdown").contains(ESCAPE));
    assert!(!with_colour_forced("json").contains(ESCAPE));
}

#[test]
fn each_kind_of_risk_is_named_and_comes_before_plain_changes() {
    struct Case {
        /// The new settings of shop/prod.
        prod: &'static str,
        kind: &'static str,
        message: &'static str,
    }
    let cases = [
        Case {
            prod: "{ apps: { api: { egress: [{ to: internet, ports: [443] }] } } }",
            kind: "network-opened",
            message: "443",
        },
        Case {
            prod: "{ network: { sameNamespace: false } }",
            kind: "network-closed",
            message: "closes",
        },
        Case {
            prod: "{ podSecurity: { level: baseline, reason: An old image } }",
            kind: "pod-security",
            message: "`baseline`: An old image",
        },
        Case {
            prod: "{ groups: { readWrite: [/interns] } }",
            kind: "role",
            message: "group /interns becomes",
        },
        Case {
            prod: "{ apps: { api: { source: { repo: https://git.example.com/fork.git } } } }",
            kind: "source",
            message: "fork.git",
        },
        Case {
            prod: "{ apps: { api: { enabled: false } } }",
            kind: "deleted",
            message: "Application/shop-main-prod-api is deleted",
        },
    ];

    for case in cases {
        let sandbox = Sandbox::acme().published();
        sandbox.edit("prod: {}", &format!("prod: {}", case.prod));
        // A plain change, in an environment that would come first by its name.
        sandbox.edit("dev: {}", "dev: { quota: { cpu: 3 } }");

        let plan = plan(&sandbox, &[]);
        let messages = risk_messages(&plan, "shop/prod", case.kind);
        assert!(
            messages.contains(case.message),
            "no {} in {plan:#}",
            case.kind
        );

        let text = sandbox.run(&["diff"]).ok().stdout;
        let changed_object = "  ~ ";
        assert_comes_before(&text, case.message, changed_object);
        assert_comes_before(&text, "shop/prod on main", "shop/dev on main");
    }
}

#[track_caller]
fn assert_comes_before(text: &str, earlier: &str, later: &str) {
    let position = |part| text.find(part).expect(text);
    assert!(position(earlier) < position(later), "{text}");
}

#[test]
fn a_removed_environment_says_what_goes_and_what_stays() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("dev: {}", "test: {}");

    let plan = plan(&sandbox, &["--remote"]);
    assert_eq!(plan["deletions"][0]["name"], "shop/dev");

    let gone = risk_messages(&plan, "shop/dev", "deleted");
    assert!(gone.contains("Application/shop-main-dev-api"), "{gone}");
    assert!(gone.contains("SopsSecret/db"), "{gone}");

    let kept = risk_messages(&plan, "shop/dev", "kept");
    assert!(kept.contains("Namespace/shop-dev"), "{kept}");
    assert!(kept.contains("NetworkPolicy/default-deny"), "{kept}");

    sandbox.run(&["diff"]).ok().says(&[
        "shop/dev on main: delete",
        "shop/test on main: create",
        "(--allow-delete shop/dev)",
    ]);
    assert!(!sandbox.path("secrets/acme/shop/test").exists());
}

#[test]
fn secrets_appear_by_name_key_and_recipient_only() {
    let watched = Watched::new(Sandbox::acme().published());
    let newcomer = Key::generate().public;
    watched.add_admin(&newcomer);
    watched.as_admin(&["secret", "rekey"]).ok();
    watched
        .as_admin_with(&["secret", "set", "shop/dev/db"], CANARY)
        .ok();

    for format in FORMATS {
        watched
            .keyless(&["diff", "--format", format])
            .ok()
            .says(&["SopsSecret/db", "password"])
            .says(&["can now be decrypted by", &newcomer[..10]])
            .never_says("ENC[");
    }
}

#[test]
fn hand_edits_of_the_remote_are_drift_and_a_password_among_them_is_not_repeated() {
    let sandbox = Sandbox::acme().published();
    let quota = sandbox.read(&format!("{PREVIEW}/{DEV_QUOTA}"));
    let spec_with_password = formatdoc! {"
        spec:
          password: {CANARY}
    "};
    let secret = formatdoc! {"
        apiVersion: v1
        kind: Secret
        metadata:
          name: mine
        stringData:
          a: {CANARY}
    "};
    sandbox.push_file(
        DEV_QUOTA,
        &quota.replacen("spec:\n", &spec_with_password, 1),
    );
    sandbox.push_file("zone-acme/argocd/mine.yaml", &secret);
    sandbox.push_file("outside.yaml", "not: ours\n");

    assert_eq!(
        plan(&sandbox, &["--remote"])["drift"],
        json!([
            "argocd/mine.yaml",
            "environments/shop/main/dev/namespace/quota.yaml"
        ])
    );
    for format in FORMATS {
        sandbox
            .run(&["diff", "--remote", "--exit-code", "--format", format])
            .exits(DIFFERENT)
            .says(&["Secret/mine"])
            .never_says(CANARY);
    }
}

#[test]
fn an_uncommitted_file_in_the_preview_is_drift_and_is_left_there() {
    let sandbox = Sandbox::acme().published();
    sandbox.write("out/acme/zone-acme/notes.txt", "not committed\n");

    sandbox
        .run(&["diff", "--exit-code"])
        .exits(DIFFERENT)
        .says(&["Drift", "notes.txt"])
        .never_says("no changes");
    assert!(sandbox.path("out/acme/zone-acme/notes.txt").exists());
}

#[test]
fn users_text_cannot_mention_link_or_mark_up_a_merge_request() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit(
        "dev: {}",
        r#"dev: { podSecurity: { level: baseline, reason: "@all <b>see</b> [this](x)" } }"#,
    );

    sandbox
        .run(&["diff", "--format=markdown"])
        .ok()
        .says(&["**risk**", r"\<b\>see"])
        .never_says("@all")
        .never_says("[this]");
}

#[test]
fn a_diff_warns_of_a_checkout_that_a_push_would_refuse() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(PUSH).ok();

    sandbox.git(&["switch", "--quiet", "--detach", "main^"]);

    sandbox
        .run(&["diff", "--remote"])
        .ok()
        .says(&["warning", "this checkout does not include"]);
}

#[test]
fn only_a_change_to_bootstrap_asks_for_a_new_bootstrap() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok().never_says("bootstrap");
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["build"]).ok().never_says("bootstrap");

    sandbox.add_beside("clusters:", "argocd: { adminGroups: [/admins] }");

    assert_eq!(plan(&sandbox, &[])["needsBootstrap"], true);
    sandbox
        .run(&["build"])
        .ok()
        .says(&["run `zonegen bootstrap` again"]);
}
