//! The two commands themselves: what they are asked about, and what they print.

use std::fs;

use super::{SOURCE_FLAG, Shop, object, service};
use crate::support::{documents, find, run};
use crate::zone::At;

#[test]
fn a_fault_of_several_environments_is_said_once_and_names_each() {
    let shop = Shop::new();
    shop.with_pod("{serviceAccountName: api}");
    let report = shop
        .run(&["verify", "--only=shop", SOURCE_FLAG, "--format=json"])
        .exits(1)
        .json();

    let [finding] = &report["findings"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(
        finding["parts"],
        serde_json::json!(["shop/dev/api", "shop/prod/api"])
    );
    assert_eq!(finding["template"], "chart/api.yaml");
    assert_eq!(finding["file"], "zones/acme/zone.yaml");
}

#[test]
fn an_app_that_fails_is_no_pass_and_the_others_are_still_judged() {
    let shop = Shop::new().and_app("web", "");
    fs::remove_dir_all(shop.outside("repo/web")).unwrap();
    shop.with_pod("{hostPID: true, serviceAccountName: webs}")
        .finds(&[
            "error pod-security-host-namespaces",
            "error render-failed",
            "warning missing-object",
        ])
        .says(&[
            "the repository has no folder `web`",
            "Not rendered, and so not judged:\n  shop/dev/web",
        ]);
    shop.run(&["render", "shop/dev", SOURCE_FLAG])
        .fails(&["no folder `web`"])
        .never_says("kind: Deployment");
}

#[test]
fn only_an_app_judges_it_among_the_others_and_reports_on_it_alone() {
    let shop = Shop::new().and_app("web", "");
    shop.with_pod("{hostPID: true}");
    let only = |what: &str| shop.run(&["verify", "--only", what, SOURCE_FLAG]);

    only("shop/dev/web")
        .ok()
        .says(&["acme: verified (1 environment, 1 app, 0 add-ons)"]);
    only("shop/dev/api").exits(1);
    only("shop/dev/ap").fails(&["did you mean `shop/dev/api`?"]);
}

#[test]
fn a_source_flag_that_is_for_nothing_is_refused() {
    let shop = Shop::new();
    shop.verify(&["--source=https://git.example.com/shop/apy.git=../repo"])
        .fails(&["nothing that was read comes from https://git.example.com/shop/apy.git"]);
    shop.verify(&["--source=../repo"])
        .fails(&["--source needs a URL and a folder"]);
    shop.verify(&["--source=a=../nowhere"])
        .fails(&["../nowhere is not a folder"]);
}

#[test]
fn a_source_flag_takes_any_address_of_the_repository_and_the_one_before_a_mirror() {
    let shop = Shop::new();
    let verify = || {
        shop.run(&[
            "verify",
            "--only=shop",
            "--source=git@git.example.com:shop/api=../repo",
        ])
    };
    verify().ok();
    shop.edit(
        "name: acme",
        "name: acme\nmirrors: {'https://git.example.com': 'https://mirror.example.com'}",
    );
    verify().ok();
}

#[test]
fn warnings_fail_only_on_request_and_errors_are_waived_in_zone_yaml() {
    let shop = Shop::new();
    shop.with_container("{image: api}")
        .verify(&[])
        .ok()
        .says(&["verified with 1 warning"]);
    shop.verify(&["--deny-warnings"]).exits(1);

    shop.with_pod("{serviceAccountName: api}")
        .verify(&[])
        .exits(1);
    let waiver =
        "waive: [{code: missing-object, object: Deployment/api, reason: An operator makes it}]";
    shop.and(At::Project, waiver).passes();
}

#[test]
fn the_summary_counts_the_warnings_of_the_build_too() {
    let shop = Shop::new().and(At::Cluster, "cni: cilium");
    let shop = shop.and(At::Dev, "network: {egress: [to: {cidr: 192.0.2.10}]}");

    shop.verify(&[])
        .ok()
        .says(&["[cidr-matches-no-node]", "verified with 1 warning"]);
    shop.with_container("{image: api}")
        .verify(&[])
        .says(&["verified with 2 warnings"]);
}

#[test]
fn a_waiver_that_silences_nothing_is_a_warning_of_a_full_run() {
    let shop = Shop::new().and(
        At::Project,
        "waive: [{code: latest-tag, reason: The vendor has no other}]",
    );
    shop.edit("    addons:\n      sops: {}\n", "");
    shop.edit(
        "    secrets:\n      db:\n        keys:\n          password: { generate: 32 }\n",
        "",
    );

    shop.passes();
    shop.run(&["verify", SOURCE_FLAG])
        .ok()
        .says(&["this waiver of `latest-tag` silences nothing"]);
    shop.with_container("{image: api}");
    shop.run(&["verify", SOURCE_FLAG, "--deny-warnings"]).ok();
}

#[test]
fn render_gives_an_app_with_its_hooks_and_an_environment_with_its_namespace() {
    let shop = Shop::new();
    let render = |what: &str| documents(&shop.run(&["render", what, SOURCE_FLAG]).ok().stdout);

    let app = render("shop/dev/api");
    assert_eq!(app.len(), 3);
    let metadata = &find(&app, "Deployment", "api")["metadata"];
    assert_eq!(metadata["namespace"], "shop-dev");
    assert_eq!(
        metadata["annotations"]["argocd.argoproj.io/tracking-id"],
        "shop-main-dev-api:apps/Deployment:shop-dev/api"
    );
    find(&app, "NetworkPolicy", "api-hook");
    find(&render("shop/dev"), "NetworkPolicy", "default-deny");
}

#[test]
fn no_secrets_value_is_printed_or_cached_nor_any_copy_of_one() {
    // The second is the first in base64.
    const CANARIES: [&str; 4] = [
        "plain-canary",
        "cGxhaW4tY2FuYXJ5",
        "Xk29fjQ0canary7T",
        "in-a-url-canary",
    ];
    let shop = Shop::new();
    let secret = "{data: {password: cGxhaW4tY2FuYXJ5, broken: '!Xk29fjQ0canary7T'}, stringData: {note: Xk29fjQ0canary7T}}";
    let settings = "{data: {a.conf: 'login admin plain-canary', url: 'postgres://me:in-a-url-canary@db.example.com'}}";
    shop.put(
        "secrets",
        &[
            object("v1", "Secret", "own", secret),
            object("v1", "ConfigMap", "a", settings),
        ],
    );
    shop.with_container("{args: [Xk29fjQ0canary7T]}");

    let rendered = shop
        .run(&["render", "shop/dev/api", SOURCE_FLAG])
        .ok()
        .says(&[r#"password: "(hidden)""#]);
    let verified = shop
        .finds(&["error invalid-object-field", "warning configmap-credential"])
        .says(&["data.broken"]);
    let printed = [
        rendered.stdout,
        rendered.stderr,
        verified.stdout,
        verified.stderr,
    ]
    .concat();
    for canary in CANARIES {
        assert!(!printed.contains(canary), "{printed}");
        run(
            shop.command("grep")
                .args(["-r", canary, "../home/.cache/zonegen"]),
            b"",
        )
        .exits(1);
    }
}

#[test]
fn a_broken_file_is_named_and_not_quoted() {
    let shop = Shop::new();
    shop.write(
        "../repo/chart/secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: 'canary\n",
    );
    shop.finds(&["error render-failed"])
        .says(&["chart/secret.yaml:"])
        .never_says("canary");
}

#[test]
fn a_secret_is_hidden_wherever_it_stands() {
    let shop = Shop::new();
    let exported = r#"{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration:
        '{"data":{"a":"canary"}}'}}, stringData: {note: 'My canary words'}}"#;
    let nested = "{spec: {objects: [{apiVersion: v1, kind: Secret, stringData: {a: canary}}]}}";
    let listed = "{items: [{metadata: {name: listed}, stringData: {a: canary}}]}";
    shop.put(
        "secrets",
        &[
            object("v1", "Secret", "exported", exported),
            object(
                "v1",
                "ConfigMap",
                "copy",
                "{data: {a: 'see My canary words'}}",
            ),
            object("example.com/v1", "Bundle", "nested", nested),
            object("v1", "SecretList", "list", listed),
        ],
    );
    shop.run(&["render", "shop/dev/api", SOURCE_FLAG])
        .ok()
        .says(&["name: listed"])
        .never_says("canary");
}

#[test]
fn a_weak_password_does_not_hide_the_service_of_that_name() {
    let shop = Shop::new();
    let secret = object("v1", "Secret", "own", "{stringData: {password: postgres}}");
    shop.put("database", &[secret, service("postgres")]);
    shop.with_container("{env: [{name: DB_HOST, value: postgres}]}");
    shop.run(&["render", "shop/dev/api", SOURCE_FLAG])
        .ok()
        .says(&["value: postgres"]);
}

#[test]
fn a_file_that_is_neither_text_nor_a_manifest_is_passed_over() {
    let shop = Shop::new();
    shop.write("../repo/chart/notes.yaml", b"caf\xe9: au lait\n");
    shop.passes();
}
