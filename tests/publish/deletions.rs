//! The deletion guard lists what a build would remove or move, and takes consent for just that.

use crate::repositories::{CLONE, OUT, REMOTE};
use crate::support::{Run, Sandbox, ZONE_FILE};

const ZONE: &str = "\
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
console: {}
argocd:
  cluster: main
  secrets: { hook: { keys: { token: { generate: 16 } } } }
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: \"1.34\"
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
    addons:
      sops: { secrets: { extra: { keys: { token: { generate: 16 } } } } }
      cnpg: {}
  edge: { kubernetes: \"1.34\", server: \"https://edge.example.com\", apiServer: { addresses: [192.0.2.20] } }
projects:
  blog:
    apps: { site: { source: { repo: https://git.example.com/site.git, revision: main, path: chart } } }
    environments: { live: { cluster: main } }
  shop:
    apps:
      api: { source: { repo: https://git.example.com/api.git, revision: main, path: chart } }
    environments:
      dev: { cluster: main, secrets: { db: { keys: { password: { generate: 16 } } } } }
      dev2: { cluster: main }
      prod: { cluster: main, protected: false }
";

/// The names that a refusal asks consent for.
fn asked(refusal: &Run) -> Vec<&str> {
    refusal
        .stderr
        .split("--allow-delete ")
        .skip(1)
        .filter_map(|it| it.split_whitespace().next())
        .collect()
}

fn build_allowing(sandbox: &Sandbox, names: &[&str]) -> Run {
    let consent = names.iter().flat_map(|name| ["--allow-delete", name]);
    sandbox.run(&["build"].into_iter().chain(consent).collect::<Vec<_>>())
}

/// The whole line of the spec that holds `text`.
fn line(text: &str) -> &'static str {
    ZONE.split_inclusive('\n')
        .find(|line| line.contains(text))
        .unwrap()
}

#[test]
fn every_kind_of_removal_or_move_needs_exactly_its_own_consent() {
    let blog = &ZONE[ZONE.find("  blog:").unwrap()..ZONE.find("  shop:").unwrap()];
    let every_api = ["shop/dev/api", "shop/dev2/api", "shop/prod/api"];
    let cases: [(&str, &str, &[&str], &str); 17] = [
        (blog, "", &["blog/live"], "project blog has none left"),
        (
            line("dev2:"),
            "",
            &["shop/dev2"],
            "environment shop/dev2, with its apps",
        ),
        ("dev2:", "test:", &["shop/dev2"], "environment shop/dev2"),
        (
            "dev2: { cluster: main",
            "dev2: { cluster: edge",
            &["shop/dev2"],
            "it moves to edge",
        ),
        (
            "dev2: {",
            "dev2: { namespace: other,",
            &["shop/dev2"],
            "namespace shop-dev2",
        ),
        (
            "dev2: {",
            "dev2: { apps: { api: { enabled: false } },",
            &["shop/dev2/api"],
            "app shop/dev2/api",
        ),
        (
            "api: {",
            "backend: {",
            &every_api,
            "with everything that it deployed",
        ),
        (
            "api: { source: {",
            "api: { source: { releaseName: other,",
            &every_api,
            "Helm release",
        ),
        ("db:", "database:", &["shop/dev/db"], "zonegen secret mv"),
        (line("hook:"), "", &["argocd/hook"], "secret argocd/hook"),
        (
            line("extra:"),
            "      sops: {}\n",
            &["platform/main/sops/extra"],
            "secret platform/main/sops/extra",
        ),
        (
            line("cnpg:"),
            "",
            &["platform/main/cnpg"],
            "what it installed stays",
        ),
        (
            "cnpg: {}",
            "cnpg: { namespace: databases }",
            &["platform/main/cnpg"],
            "it moves to databases",
        ),
        (line("  edge:"), "", &["platform/edge"], "cluster edge"),
        (
            "edge.example.com",
            "far.example.com",
            &["platform/edge"],
            "it moves to https://far.example.com",
        ),
        (
            line("console:"),
            "",
            &["console"],
            "the console's generator",
        ),
        (
            &ZONE[ZONE.find("      dev2:").unwrap()..],
            "",
            &["shop/dev2", "shop/prod"],
            "environment shop/prod",
        ),
    ];
    let sandbox = Sandbox::with(ZONE).sealed();
    sandbox.run(&["build"]).ok();
    let built = sandbox.tip(OUT);
    for (old, new, names, why) in cases {
        sandbox.edit(old, new);
        let refusal = build_allowing(&sandbox, &["shop/de", "nothing"])
            .fails(&["this build would delete", why]);
        assert_eq!(asked(&refusal), names, "{}", refusal.stderr);
        assert_eq!(sandbox.tip(OUT), built);
        build_allowing(&sandbox, names).ok();
        sandbox.git_in(OUT, &["reset", "--quiet", "--hard", &built]);
        sandbox.git(&["reset", "--quiet", "--hard"]);
        sandbox.git(&["clean", "--quiet", "--force", "secrets"]);
    }
}

#[test]
fn a_chart_that_leaves_an_add_on_is_listed_with_the_secrets_that_go_too() {
    let istio = "istio: { secrets: { extra: { keys: { token: { generate: 16 } } } } }";
    let sandbox = Sandbox::with(&ZONE.replace("cnpg: {}", istio));
    sandbox.run(&["build"]).ok();
    let parameters = "zone-acme/platform/main/istio/addon.yaml";
    let built = sandbox.read(&format!("{OUT}/{parameters}"));
    sandbox.commit_file(
        OUT,
        parameters,
        &built.replacen("releaseName: ", "releaseName: old-", 1),
    );
    sandbox.edit(istio, "istio: {}");
    sandbox
        .run(&["build"])
        .fails(&["the chart old-", "secret platform/main/istio/extra"]);
}

#[test]
fn moving_argo_cd_needs_consent() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.edit("clusters:", "argocd: { namespace: gitops }\nclusters:");
    assert_eq!(
        asked(&sandbox.run(&["build"]).fails(&["Argo CD moves to gitops"])),
        ["argocd"]
    );
}

#[test]
fn consent_covers_what_lies_below_a_name_and_no_lookalike() {
    let sandbox = Sandbox::with(ZONE);
    sandbox.run(&["build"]).ok();
    sandbox.edit("api: {", "backend: {");
    assert_eq!(
        asked(&build_allowing(&sandbox, &["shop/dev"]).exits(1)),
        ["shop/dev2/api", "shop/prod/api"]
    );
    build_allowing(&sandbox, &["shop/"]).ok();
    sandbox.edit(line("cnpg:"), "");
    build_allowing(&sandbox, &["all"])
        .ok()
        .says(&["cnpg is still in the cluster"]);
}

#[test]
fn additions_and_ordinary_changes_need_no_consent() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    let changes = [
        ("dev: {}", "dev: {}\n      test: {}"),
        ("revision: main", "revision: v2"),
        ("        egress:\n          - { to: api-server }\n", ""),
        ("\"1.34\"", "\"1.35\""),
    ];
    for (old, new) in changes {
        sandbox.edit(old, new);
        sandbox.run(&["build"]).ok().says(&["committed"]);
    }
}

#[test]
fn a_spec_cut_off_at_any_line_of_its_projects_deletes_nothing() {
    let sandbox = Sandbox::with(ZONE);
    sandbox.run(&["build"]).ok();
    let whole = sandbox.read(ZONE_FILE);
    let projects = whole.find("\nprojects:").unwrap();
    for (end, _) in whole
        .trim_end()
        .match_indices('\n')
        .filter(|(end, _)| *end >= projects)
    {
        sandbox.write(ZONE_FILE, &whole[..end]);
        sandbox.run(&["build"]).exits(1);
    }
    assert_eq!(sandbox.commit_count(OUT), 1);
}

#[test]
fn a_protected_environment_goes_only_after_a_build_has_lifted_the_mark() {
    let protected = ZONE.replace("protected: false", "protected: true");
    let sandbox = Sandbox::with(&protected).published();
    let all = ["build", "--push", "--allow-delete", "all"];
    let prod = "      prod: { cluster: main, protected: true }\n";
    for new in [
        "",
        "      prod: { cluster: edge }\n",
        "      prod: { cluster: main, namespace: other }\n",
    ] {
        sandbox.write(ZONE_FILE, sandbox.fill(&protected.replace(prod, new)));
        sandbox
            .run(&all)
            .fails(&["protected environment", "shop/prod", "protected: false"]);
    }

    sandbox.write(ZONE_FILE, sandbox.fill(ZONE));
    sandbox.run(&["build"]).ok();
    sandbox.edit(line("prod:"), "");
    sandbox.run(&all).fails(&["protected environment"]);

    sandbox.write(ZONE_FILE, sandbox.fill(ZONE));
    sandbox.run(&["build", "--push"]).ok();
    sandbox.edit(line("prod:"), "");
    sandbox.run(&all).ok();
}

#[test]
fn a_push_is_judged_by_the_remote_and_a_clone_by_itself_whatever_the_preview_holds() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.edit("      dev: {}\n", "");
    build_allowing(&sandbox, &["shop/dev"]).ok();
    for arguments in [&["build", "--push"][..], &["build", "--repo", CLONE]] {
        assert_eq!(asked(&sandbox.run(arguments).exits(1)), ["shop/dev"]);
    }
    assert_eq!(
        [sandbox.commit_count(REMOTE), sandbox.commit_count(CLONE)],
        [1, 1]
    );
}

#[test]
fn only_a_change_to_bootstrap_asks_for_a_new_bootstrap() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok().never_says("bootstrap");
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["build"]).ok().never_says("bootstrap");
    sandbox.edit("clusters:", "argocd: { adminGroups: [/admins] }\nclusters:");
    assert_eq!(
        sandbox.run(&["diff", "--format=json"]).ok().json()["zones"][0]["needsBootstrap"],
        true
    );
    sandbox
        .run(&["build"])
        .ok()
        .says(&["run `zonegen bootstrap` again"]);
}
