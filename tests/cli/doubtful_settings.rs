//! Settings that are well formed, and would not do what they seem to.

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_replacing, zone_with};

#[test]
fn a_kubernetes_version_from_the_future_is_warned_of() {
    for version in ["1.39", "1.43"] {
        let run = zone_replacing("1.34", version).check();
        run.ok().says(&["[unknown-kubernetes]"]);
    }
}

#[test]
fn under_cilium_a_rule_for_the_api_servers_address_is_warned_of() {
    let with_rule = |peer: &str| zone_with(At::Dev, &format!("network: {{egress: [to: {peer}]}}"));
    let under_cilium = |peer: &str| with_rule(peer).and(At::Cluster, "cni: cilium").check().ok();

    under_cilium("{cidr: 192.0.2.10}").says(&["[cidr-matches-no-node]", "`api-server`"]);
    under_cilium("{cidr: 192.0.2.0/24}").says(&["[cidr-matches-no-node]"]);
    under_cilium("{cidr: 192.0.2.0/24, except: [192.0.2.10]}").never_says("warning");
    under_cilium("{cidr: 192.0.2.11}").never_says("warning");
    with_rule("{cidr: 192.0.2.10}")
        .check()
        .ok()
        .never_says("warning");
}

#[test]
fn the_target_cannot_lie_among_the_spec_in_the_same_repository() {
    let sandbox = zone_with(At::Target, "path: zones/live");
    sandbox.git(&["init", "--initial-branch=main"]);
    sandbox.git(&[
        "remote",
        "add",
        "origin",
        "https://git.example.com/spec.git",
    ]);
    sandbox.check().ok();

    sandbox.git(&["remote", "set-url", "origin", &sandbox.remote()]);
    sandbox.is_refused_at("zones/live", &["overlaps its zones/"]);

    sandbox.and(At::Target, "branch: live").check().ok();
}

#[test]
fn a_file_in_clear_that_is_named_as_sealed_stops_the_build() {
    Sandbox::acme()
        .and_file("secrets/acme/shop/dev/smtp.sops.yaml", "smtp: hunter2\n")
        .check()
        .fails(&["smtp.sops.yaml"])
        .never_says("hunter2");
}

#[test]
fn explain_names_the_option_or_the_scheduling_behind_a_value() {
    let issuers =
        "cert-manager:\n  options:\n    issuers:\n      le:\n        email: ops@example.com";
    let sandbox = zone_with(At::Addons, issuers).and(At::Cluster, "scheduling:\n  node: infra-1");

    for (question, line) in [
        ("ClusterIssuer/le /spec/acme/email", "email:"),
        ("HelmValues/cert-manager /nodeSelector", "node:"),
    ] {
        let position = sandbox.position_of(ZONE_FILE, line);
        let answer = sandbox.run_line(&format!("explain {question}"));
        answer.ok().says(&["catalogue: cert-manager", &position]);
    }
}

#[test]
fn the_handoff_sheet_keeps_a_client_id_in_its_cell() {
    let oidc = r#"argocd: {domain: cd.example.com, oidc: {issuer: 'https://sso.example.com', clientId: "a`|\n# b\e"}}"#;
    let sheet = zone_with(At::Zone, oidc).run(&["handoff"]);
    sheet.ok().says(&[r"`a\u{60}\|\n# b\u{1b}` |"]);
}

#[test]
fn a_zones_own_catalogue_cannot_seal_a_file_from_outside() {
    let entry = "description: A widget\npodSecurity: restricted\nversions: {1.0.0: {}}\n\
                 select: {default: 1.0.0}\n";
    let template = "secrets: {licence: {keys: {text: {file: licence}}}}\n";
    let sandbox = zone_with(At::Zone, "catalog: own")
        .and(At::Addons, "widget: {}")
        .and_file("own/addons/widget/addon.yaml", entry)
        .and_file("own/addons/widget/render.yaml.tera", template)
        .and_file("../licence", "outside");
    std::os::unix::fs::symlink("../licence", sandbox.path("licence")).unwrap();

    let build = sandbox.run(&["build"]);
    build.fails(&["leads out of the spec repository"]);
}
