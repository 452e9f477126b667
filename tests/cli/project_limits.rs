//! `limits`: what a project's own file may ask. What it may never do is in `tenants`.

use indoc::indoc;

use crate::project_files::PROJECT_FILE;
use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_with};

const ONE_ENVIRONMENT: &str = "environments: {dev: {}}";

/// The zone has these limits, and `blog` this file.
fn limited(limits: &str, project: &str) -> Sandbox {
    zone_with(At::Zone, &format!("limits: {{{limits}}}")).and_file(PROJECT_FILE, project)
}

/// `blog` has one environment, and this on the second line of its file.
fn asking(limits: &str, request: &str) -> Sandbox {
    limited(limits, &format!("{ONE_ENVIRONMENT}\n{request}\n"))
}

impl Sandbox {
    /// Asserts that the error points at the request in the project's file, and at the limits.
    #[track_caller]
    fn is_over_limit(&self, request: &str, message: &str) {
        let limits = self.read(ZONE_FILE);
        let line = limits
            .lines()
            .find(|line| line.contains("limits:"))
            .unwrap();
        let start = &line.trim()[..20.min(line.trim().len())];
        self.is_refused_in(PROJECT_FILE, request, &[message, start]);
    }
}

#[test]
fn quotas_are_summed_over_the_environments() {
    let project = indoc! {"
        quota: {cpu: 1, memory: 1Gi}
        environments:
          dev: {}
          prod: {quota: {cpu: 2500m}}
    "};
    limited("quota: {cpu: 3.5, memory: 2Gi}", project)
        .check()
        .ok();

    limited("quota: {cpu: 3}", project)
        .is_over_limit("2500m", "add up to 3500m, and its limit is 3");
    limited("quota: {memory: 2047Mi}", project).is_over_limit("1Gi", "add up to 2Gi");
}

#[test]
fn a_sum_too_large_for_a_quantity_is_over_the_limit() {
    let project = "quota: {memory: 5Ei}\nenvironments: {dev: {}, qa: {}}\n";
    limited("quota: {memory: 8Gi}", project).is_over_limit("5Ei", "add up to 10Ei");
}

#[test]
fn an_inherited_or_missing_quota_does_not_escape_the_limit() {
    let project = "environments:\n  dev: {}\n  qa: {}\n";

    limited("quota: {storage: 9Gi}", project)
        .is_over_limit("dev", "blog/dev has no quota for storage");
    limited("quota: {cpu: 3}", project)
        .and(At::Zone, "quota: {cpu: 2}")
        .is_over_limit("qa", "add up to 4");
}

#[test]
fn what_a_preset_gives_is_asked_by_the_file_that_uses_it() {
    asking("quota: {cpu: 3}", "use: [large]")
        .and(At::Zone, "presets: {large: {quota: {cpu: 8}}}")
        .is_over_limit("use:", "in preset `large`");
}

#[test]
fn environments_are_counted_and_clusters_listed() {
    let project = "environments:\n  qa: {}\n  dev: {cluster: main}\n";
    limited("environments: 2, clusters: [main]", project)
        .check()
        .ok();

    limited("environments: 1", project).is_over_limit("dev", "has 2 environments, and may have 1");
    limited("clusters: []", project).is_over_limit("qa", "may not use cluster `main`");
    limited("clusters: [mian]", project).is_refused_at("mian", &["did you mean `main`?"]);
}

#[test]
fn a_projects_limit_replaces_the_zones_and_zone_yaml_is_not_bound() {
    let project = "quota: {cpu: 2}\nenvironments: {dev: {}, qa: {}}\n";
    let sandbox = limited("environments: 1, quota: {cpu: 3}", project)
        .and(At::Projects, "blog: {limits: {environments: 2}}");

    // `shop` has two environments and four cores, all in zone.yaml.
    sandbox
        .check()
        .fails(&["project `blog` add up to 4"])
        .never_says("`shop`")
        .never_says("may have");
}

#[test]
fn a_project_cannot_touch_its_own_limits() {
    asking("", "limits: {}").is_refused_in(PROJECT_FILE, "limits", &["cannot set `limits`"]);

    let with_own = |request| {
        asking("environments: 1", request).and(At::Projects, "blog: {limits: {clusters: [main]}}")
    };
    with_own("limits: {environments: 9}").is_refused_in(PROJECT_FILE, "limits", &["set both"]);
    with_own("use: [roomy]")
        .and(At::Zone, "presets: {roomy: {limits: {environments: 9}}}")
        .is_refused_in(PROJECT_FILE, "use:", &["cannot set `limits`"]);
}

fn app_from(source: &str) -> String {
    format!("apps: {{site: {{source: {{revision: main, path: chart, {source}}}}}}}")
}

#[test]
fn every_repository_that_a_source_reads_must_be_listed() {
    let limits = "repos: ['https://git.example.com/{project}/']";
    let own = "repo: https://git.example.com/blog/site.git";
    asking(limits, &app_from(own)).check().ok();

    let other = "https://git.example.com/shop/api.git";
    for source in [
        format!("repo: {other}"),
        format!("{own}, dependencies: [{other}]"),
        format!("{own}, valueFiles: [{other}]"),
        format!("{own}, valuesFrom: {{repo: {other}, revision: main, files: [a.yaml]}}"),
    ] {
        asking(limits, &app_from(&source))
            .is_over_limit("apps:", &format!("may not deploy from {other}"));
    }
    for path in ["../shop/api.git", "%2e%2e/shop/api.git"] {
        let source = format!("repo: 'https://git.example.com/blog/{path}'");
        asking(limits, &app_from(&source)).is_over_limit("apps:", "cannot name a repository with");
    }
}

#[test]
fn no_limits_let_a_project_read_the_target_or_local_files() {
    let sandbox = Sandbox::acme();
    let target = sandbox.remote();
    let sandbox = sandbox.and(At::Zone, "limits: {repos: ['file:///']}");
    sandbox.write(
        PROJECT_FILE,
        format!(
            "{ONE_ENVIRONMENT}\n{}",
            app_from(&format!("repo: {target}"))
        ),
    );
    sandbox.is_over_limit("apps:", "holds every project's manifests");

    for local in ["file:///etc", "/etc", "out/acme"] {
        asking("", &app_from(&format!("repo: {local}")))
            .is_over_limit("apps:", "files of the build");
    }
}

fn egress_to(peer: &str) -> String {
    format!("network: {{egress: [{{to: {peer}}}]}}")
}

#[test]
fn a_listed_peer_covers_the_narrower_ones() {
    let limits = "peers: [monitoring, {cidr: 10.1.0.0/16, except: [10.1.9.0/24]}, {host: '*.example.com'}, \
                  {namespace: mail}, {project: shop, environment: dev}]";
    let on_cilium = |peer| asking(limits, &egress_to(peer)).and(At::Cluster, "cni: cilium");

    for peer in [
        "dns",
        "monitoring",
        "{pods: {app: db}}",
        "{cidr: 10.1.2.3}",
        "{host: api.example.com}",
        "{namespace: mail, pods: {app: smtp}}",
    ] {
        on_cilium(peer).check().ok();
    }
    for peer in [
        "internet",
        "api-server",
        "{cidr: 10.0.0.0/8}",
        "{cidr: 10.1.0.0/16}",
        "{cidr: 10.1.9.1}",
        "{host: a.b.example.com}",
        "{namespace: kube-system}",
        "{namespaceLabels: {team: shop}}",
        "{project: shop, environment: prod}",
    ] {
        on_cilium(peer).is_over_limit("network:", "may not name this peer");
    }
}

#[test]
fn with_no_peers_listed_the_platform_is_out_of_reach() {
    for peer in ["internet", "{cidr: 203.0.113.7}", "api-server"] {
        asking("", &egress_to(peer)).check().ok();
    }
    for peer in [
        "{namespace: argo-cpin}",
        "{cidr: 169.254.169.254}",
        "{cidr: 0.0.0.0/0}",
        "dns, ports: [1-65535]",
    ] {
        asking("", &egress_to(peer)).is_over_limit("network:", "no namespace or private address");
    }
}

#[test]
fn what_belongs_to_others_is_refused_only_under_limits() {
    let others = |sandbox: Sandbox| {
        sandbox
            .and(At::Zone, "argocd: {adminGroups: [/ops]}")
            .and(
                At::Project,
                "network: {ingress: [{from: {namespaceLabels: {trusted: 'yes'}}}]}",
            )
            .and(At::Projects, "blog-eu: {environments: {dev: {}}}")
            .and_file("token", "value")
    };
    for (request, message) in [
        (
            "groups: {readWrite: [/shop/devops]}",
            "a group of project `shop`",
        ),
        (
            "groups: {readOnly: [shop-interns]}",
            "a group of project `shop`",
        ),
        (
            "groups: {readOnly: [/blog-eu/team]}",
            "a group of project `blog-eu`",
        ),
        ("groups: {readOnly: [/ops]}", "a group of the platform"),
        ("labels: {trusted: 'yes'}", "another's network rule trusts"),
        (
            "secrets: {a: {keys: {b: {env: PATH}}}}",
            "a variable or a file of the build",
        ),
        (
            "secrets: {a: {keys: {b: {file: token}}}}",
            "a variable or a file of the build",
        ),
    ] {
        let sandbox = others(asking("", request));
        sandbox.is_over_limit(request, message);
        sandbox.replacing("limits: {}", "").check().ok();
    }

    for (name, message) in [
        ("eu-prod", "project `blog-eu`'s"),
        ("cpin", "the platform's"),
    ] {
        others(limited("", &format!("environments:\n  {name}: {{}}"))).is_over_limit(name, message);
    }
    let own =
        "groups: {readWrite: [/blog/shop-window], readOnly: [everyone]}\nlabels: {trusted: 'no'}";
    others(asking("", own)).check().ok();
}

#[test]
fn a_claim_neither_brings_a_sealed_secret_nor_holds_up_the_namespace() {
    let app = indoc! {"
        apps:
          site:
            source: {repo: https://git.example.com/blog/site.git, revision: main, path: chart}
            preSync:
              claims: [{apiVersion: isindir.github.com/v1alpha3, kind: SopsSecret, metadata: {name: a}}]
    "};
    asking("", app).is_over_limit("claims:", "cannot claim a SopsSecret");

    let in_a_wave = app
        .replace(
            "isindir.github.com/v1alpha3, kind: SopsSecret",
            "v1, kind: ConfigMap",
        )
        .replace(
            "name: a",
            "name: a, annotations: {argocd.argoproj.io/sync-wave: '1'}",
        );
    asking("", &in_a_wave).is_over_limit("claims:", "a wave or a hook");

    let binding = app.replace(
        "isindir.github.com/v1alpha3, kind: SopsSecret",
        "rbac.authorization.k8s.io/v1, kind: RoleBinding",
    );
    asking("", &binding).is_over_limit("claims:", "cannot claim a RoleBinding");
}

#[test]
fn a_teams_pause_or_freeze_holds_its_apps_and_not_its_namespace() {
    let app = app_from("repo: https://git.example.com/blog/site.git");
    for hold in [
        "paused: Debugging",
        "freeze: [{schedule: '* * * * *', duration: 1h}]",
    ] {
        let is_held = |sandbox: &Sandbox, name: &str| {
            let project = sandbox.object("environments/blog", &format!("AppProject/{name}"));
            project["spec"]["syncWindows"].is_array()
        };
        let sandbox = asking("", &format!("{app}\n{hold}")).build();
        assert!(
            is_held(&sandbox, "blog-main-dev") && !is_held(&sandbox, "blog-main-dev-namespace")
        );
        let namespace = sandbox.object("environments/blog", "Application/blog-main-dev-namespace");
        assert!(namespace["spec"]["syncPolicy"]["automated"].is_object());

        let by_platform = sandbox
            .and(
                At::Projects,
                &format!("blog: {{environments: {{dev: {{{hold}}}}}}}"),
            )
            .build();
        assert!(is_held(&by_platform, "blog-main-dev-namespace"));
    }
}

#[test]
fn a_team_cannot_lift_a_hold_by_using_a_preset() {
    let presets = "presets: {idle: {paused: Idle}, weekend: {freeze: [{schedule: 0 18 * * fri, duration: 62h}]}}";
    for (of_platform, of_team) in [("paused: Incident", "idle"), ("use: [weekend]", "weekend")] {
        let sandbox = asking("", &format!("use: [{of_team}]"))
            .and(At::Zone, presets)
            .and(At::Projects, &format!("blog: {{{of_platform}}}"))
            .build();

        let project = sandbox.object("environments/blog", "AppProject/blog-main-dev-namespace");
        assert!(project["spec"]["syncWindows"].is_array(), "{of_platform}");
    }
}

#[test]
fn a_preset_that_zone_yaml_uses_is_firm_under_limits_and_a_default_without() {
    let presets = "presets: {locked: {groups: {readOnly: [/audit]}, environments: {dev: {quota: {cpu: 1}}}}, \
                   large: {quota: {cpu: 8}}}";
    for project in [
        "groups: {readOnly: []}",
        "environments: {dev: {use: [large]}}",
    ] {
        let sandbox = limited("", project)
            .and(At::Zone, presets)
            .and(At::Projects, "blog: {use: [locked]}");
        sandbox.is_refused_in(PROJECT_FILE, project, &["a preset that zone.yaml uses"]);
        sandbox.replacing("limits: {}", "").check().ok();
    }
}

#[test]
fn choosing_a_cluster_is_asking_for_its_quota() {
    limited("quota: {cpu: 4}", "environments: {dev: {cluster: main}}")
        .and(At::Cluster, "quota: {cpu: 64}")
        .and(
            At::Projects,
            "blog: {environments: {dev: {protected: true}}}",
        )
        .is_over_limit("cluster", "this counts too");
}

#[test]
fn the_target_is_known_by_any_spelling_and_through_a_mirror() {
    for (repo, message) in [
        (
            "https://GIT.example.com./infra/acme.GIT",
            "every project's manifests",
        ),
        (
            "https://forge.example.com/infra/acme",
            "every project's manifests",
        ),
        (
            "https://git.example.com/infra/./acme.git",
            "cannot name a repository with",
        ),
        (
            "https://git.example.com/infra//acme.git",
            "cannot name a repository with",
        ),
        ("file://git.example.com/etc", "files of the build"),
    ] {
        let sandbox = asking("", &app_from(&format!("repo: {repo}"))).and(
            At::Zone,
            "mirrors: {'https://forge.example.com': 'https://git.example.com'}",
        );
        let remote = sandbox.remote();
        sandbox
            .replacing(&remote, "https://git.example.com/infra/acme.git")
            .is_over_limit("apps:", message);
    }
}

#[test]
fn in_a_repository_that_zone_yaml_grants_a_team_picks_the_release_and_not_the_folder() {
    let granted = format!(
        "blog: {{{}}}",
        app_from("repo: https://git.example.com/infra/all.git")
    );
    let overriding = |source: &str| {
        let project = format!("environments:\n  dev: {{apps: {{site: {{source: {{{source}}}}}}}}}");
        limited("repos: []", &project).and(At::Projects, &granted)
    };

    overriding("revision: v2, valueFiles: [dev.yaml]")
        .check()
        .ok();
    for source in ["path: shop", "valueFiles: [../shop/values.yaml]"] {
        overriding(source).is_over_limit("dev:", "may not deploy from");
    }
}
