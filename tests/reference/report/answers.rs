//! What the report answers, where the spec's wording would mislead.

use indoc::indoc;

use super::{add_environments, add_overlay, append, open_report};
use crate::support::{Sandbox, ZONE_FILE};

#[test]
#[ignore = "needs chromium"]
fn one_filter_lists_what_may_reach_the_internet() {
    let sandbox = Sandbox::acme();
    sandbox.edit("  shop:\n", "  shop:\n    description: no internet\n");
    sandbox.edit("distribution: rke2", "distribution: rke2\n    cni: cilium");
    add_environments(
        &sandbox,
        &[
            "calm: {network: {egress: [{to: {cidr: 10.1.0.0/16}}]}}",
            "cidr: {network: {egress: [{to: {cidr: 0.0.0.0/0}}]}}",
            "host: {network: {egress: [{to: {host: pay.example.com}, ports: [443]}]}}",
            "named: {network: {egress: [{to: internet, ports: [443]}]}}",
            "open: {overlays: [open]}",
            "watched: {stage: observe}",
            "world: {overlays: [world]}",
        ],
    );
    let open = indoc! {"
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: open}
        spec: {podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: 25}]}]}
    "};
    add_overlay(&sandbox, "open", open);
    let world = indoc! {"
        apiVersion: cilium.io/v2
        kind: CiliumNetworkPolicy
        metadata: {name: world}
        spec: {endpointSelector: {}, egress: [{toEntities: [world]}]}
    "};
    add_overlay(&sandbox, "world", world);
    let mut browser = open_report(&sandbox, &[]);

    browser.click("main a", "6 may reach the internet");
    assert_eq!(
        browser.texts("td:first-child"),
        [
            "shop/cidr yes",
            "shop/host yes",
            "shop/named yes",
            "shop/open yes",
            "shop/watched yes",
            "shop/world unknown",
        ]
    );
    browser.assert_shows(&[
        "0.0.0.0/0 (every address, private ones too) on any port",
        "host pay.example.com on 443/tcp",
        "→ the internet on 443/tcp",
        "anyone, the internet too on 25/tcp",
        "no policy limits egress",
    ]);

    browser.click("main a", "shop/world");
    browser.assert_shows(&["Could not read CiliumNetworkPolicy/world (overlays/world/it.yaml"]);
    assert!(!browser.text().to_lowercase().contains("deny all else"));
    let reach = sandbox.run(&["reach", "shop/world/api", "internet", "443"]);
    assert!(reach.stdout.starts_with("unknown"), "{}", reach.stdout);
}

#[test]
#[ignore = "needs chromium"]
fn the_demo_has_one_box_for_each_app_and_syncs_its_apps_together() {
    let sandbox = Sandbox::demo();
    let mut browser = open_report(&sandbox, &[]);
    browser.assert_shows(&["Chart version Program version", "10.1.1 argocd v3.4.4"]);

    browser.click("nav a", "shop/prod");
    assert_eq!(browser.texts("h1"), ["shop/prod in zone demo"]);
    browser.assert_shows(&[
        "Then, at the same time: api, web wave 2",
        "PreSync hook -8",
        // An overlay adds this window.
        "Frozen for 62h from `0 18 * * 5` in UTC",
    ]);

    let boxes = browser.texts(".pods");
    assert_eq!(boxes.iter().filter(|name| *name == "api").count(), 1);
    assert_eq!(boxes[0], "api");
    let callers = browser.texts(".legend + .flow .callers .peer");
    assert_eq!(callers, ["monitoring", "web", "all pods of this namespace"]);

    browser.click("summary", "The same as a table");
    browser.assert_shows(&["web api 8000/tcp ingress NetworkPolicy/api-allow zones/demo/"]);
    browser.click("main a", "billing/prod: ledger");
    assert_eq!(browser.texts("h1"), ["billing/prod in zone demo"]);
}

#[test]
#[ignore = "needs chromium"]
fn the_order_and_the_sources_are_those_that_overlays_leave() {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: {overlays: [late]}");
    let overlay = indoc! {r#"
        patches:
          - target: {kind: Application, name: .*-api}
            patch: |
              - {op: replace, path: /metadata/annotations/argocd.argoproj.io~1sync-wave, value: "7"}
              - {op: replace, path: /spec/sources/0/targetRevision, value: patched}
              - {op: remove, path: /spec/syncPolicy/automated}
    "#};
    sandbox.write("overlays/late/overlay.yaml", overlay);
    let mut browser = open_report(&sandbox, &[]);

    browser.click("nav a", "shop/prod");
    browser.assert_shows(&[
        "Then: api wave 7",
        "api.git at patched",
        "api synced by hand",
    ]);
}

#[test]
#[ignore = "needs chromium"]
fn holds_waivers_access_and_shared_secrets_are_shown_and_text_stays_text() {
    const MARKUP: &str = "</script><img src=x onerror=document.body.remove()><!--";
    let sandbox = Sandbox::acme();
    sandbox.edit("/shop/developers] }", "/shop/developers], kubectl: debug }");
    sandbox.edit(
        "path: chart }",
        "path: chart, valuesFrom: {repo: 'https://git.example.com/shop/values.git', \
         revision: v2, files: [api.yaml]} }",
    );
    add_environments(
        &sandbox,
        &[
            &format!("held: {{paused: '{MARKUP}'}}"),
            "lax: {waive: [{code: node-port, reason: The old balancer needs one}]}",
        ],
    );
    append(&sandbox, &format!("description: \"{MARKUP} \\u202e\"\n"));
    append(&sandbox, "argocd: {adminGroups: [/platform/admins]}\n");
    append(
        &sandbox,
        "secrets: {pull: {keys: {token: {generate: 32}}}}\nsharedSecrets: [pull]\n",
    );
    sandbox.run(&["build"]).ok();
    let mut browser = open_report(&sandbox, &[]);

    browser.assert_shows(&[MARKUP, "sops-cpin", "memory 4Gi", &sandbox.admin.public]);
    // This character would reverse the text after it.
    browser.assert_shows(&[r"\u202e"]);
    assert_eq!(browser.text().matches("all/pull").count(), 1);
    browser.click("main a", "1 paused");
    browser.assert_shows(&["shop/held", MARKUP]);
    browser.click("main a", "1 waiver");
    browser.assert_shows(&["node-port any object The old balancer needs one shop/lax"]);

    browser.click("main a", "shop/lax");
    browser.assert_shows(&[
        "The old balancer needs one",
        "values from https://git.example.com/shop/values.git at v2",
        "/shop/devops kubectl Role/zonegen-debug create, get on pods/exec, pods/portforward",
        "/platform/admins Argo CD admin everything",
        "all/pull sealed",
        "shop/lax/db sealed",
    ]);
    browser.click("nav a", "shop/dev");
    assert!(!browser.text().contains("old balancer"));

    browser.search("<img src=x>");
    browser.assert_shows(&["<img src=x>"]);
    assert_eq!(browser.evaluate("document.images.length"), 0);
}

#[test]
#[ignore = "needs chromium"]
fn nothing_is_cut_or_too_small_at_any_width() {
    const LONG_NAME: &str = "customer-relationship-preproduction";
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "{ to: api-server }",
        "{to: {cidr: 198.51.0.0/16, except: [198.51.100.0/24, 198.51.101.0/24]}, \
         ports: [22, 25, 80, 443, 5432, 8080, 8443]}",
    );
    add_environments(&sandbox, &[&format!("{LONG_NAME}: {{}}")]);
    let zone = sandbox.read(ZONE_FILE);
    let (up_to_the_rule, _) = zone.split_once("198.51.0.0").unwrap();
    let rules_line = format!("zones/acme/zone.yaml:{}", up_to_the_rule.lines().count());
    let mut browser = open_report(&sandbox, &[]);

    let faults = "[...document.querySelectorAll('main *')].filter((one) => one.checkVisibility())
        .filter((one) => one.getBoundingClientRect().right > innerWidth
            || one.scrollWidth > one.clientWidth + 1
            || parseFloat(getComputedStyle(one).fontSize) < 12)
        .map((one) => one.outerHTML)";
    for width in [390, 800, 1400] {
        browser.resize(width);
        browser.click("nav a", "Zone acme");
        assert_eq!(
            browser.evaluate(faults),
            serde_json::json!([]),
            "at {width}"
        );

        browser.click("main a", LONG_NAME);
        assert_eq!(
            browser.evaluate(faults),
            serde_json::json!([]),
            "at {width}"
        );
        browser.assert_shows(&[
            LONG_NAME,
            "198.51.0.0/16 except 198.51.100.0/24 198.51.101.0/24",
            "22/tcp, 25/tcp, 80/tcp, 443/tcp, 5432/tcp, 8080/tcp, 8443/tcp",
            &rules_line,
        ]);
        let has_sidebar = browser.texts("nav a").len() > 1;
        assert_eq!(has_sidebar, width == 1400);
    }
}
