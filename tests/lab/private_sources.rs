//! A zone whose every source is private: its target is read over SSH, and its charts come over
//! HTTPS with a private CA, from a Helm repository with a password, and from an OCI registry.

use std::fs;

use indoc::{formatdoc, indoc};

use crate::charts::TENANT_CHART;
use crate::http;
use crate::lab::Lab;
use crate::manifests::rendered_by_zonegen;
use crate::operator::open_as_the_operator;
use crate::servers::{CA_FILE, SSH_KEY_FILE};
use crate::support::{ZONE_FILE, run};

const USER: &str = "argo";
const PASSWORD: &str = "only-the-sealed-files-know";

const CREDENTIALS: &str = indoc! {"
    forge: { url: 'FORGE/', LOGIN }
    nexus: { url: 'NEXUS/', type: helm, LOGIN }
    harbor: { url: 'oci://REGISTRY/', type: oci, LOGIN }
    harbor-plain: { url: 'REGISTRY/', type: oci, LOGIN }
"};

const SHOP_PROJECT: &str = indoc! {"
    quota: { cpu: 1 }
    apps:
      git: { source: { repo: FORGE/api/.git, revision: main, path: chart } }
      helm: { source: { repo: NEXUS/mirror, chart: tenant, revision: 1.0.0 } }
      oci: { source: { repo: 'oci://REGISTRY/charts', chart: tenant, revision: 1.x } }
      plain: { source: { repo: 'REGISTRY/charts', chart: tenant, revision: 1.0.0 } }
    environments:
      dev: {}
      # An AppProject of its own, so that no other app has it allow the dependencies.
      prod:
        apps:
          helm: { enabled: false }
          oci: { enabled: false }
          plain: { enabled: false }
          git: { source: { path: umbrella, dependencies: [NEXUS/mirror, 'oci://REGISTRY/charts'] } }
"};

const UMBRELLA_CHART: &str = indoc! {"
    apiVersion: v2
    name: umbrella
    version: 1.0.0
    dependencies:
      - { name: tenant, version: 1.x, repository: NEXUS/mirror }
      - { name: empty, version: 1.0.0, repository: 'oci://REGISTRY/charts' }
"};

struct Servers {
    ssh: &'static str,
    forge: String,
    nexus: String,
    registry: &'static str,
}

impl Servers {
    fn start(lab: &Lab) -> Self {
        let login = format!("{USER}:{PASSWORD}");
        lab.make_certificates();
        Self {
            ssh: lab.start_sshd(),
            forge: lab.serve_with_tls(&http::serve_git(lab.outside(""), &login), 8443),
            nexus: lab.serve_with_tls(&http::serve_private_files(lab.outside(""), &login), 9443),
            registry: lab.start_registry(USER, PASSWORD),
        }
    }

    fn fill(&self, text: &str) -> String {
        text.replace("FORGE", &self.forge)
            .replace("NEXUS", &self.nexus)
            .replace("REGISTRY", self.registry)
            .replace(
                "LOGIN",
                &format!("username: {USER}, password: {{ file: ../password }}"),
            )
    }
}

#[test]
#[ignore = "needs the lab, and root"]
fn private_forges_chart_repositories_and_registries_all_sync() {
    Lab::with_node(|lab| {
        let servers = Servers::start(lab);
        init_the_zone(lab, &servers);
        publish_the_charts(lab, &servers);

        lab.run_zonegen("bootstrap --apply --context lab --skip-helm")
            .ok();
        until_refused(lab, "zone-acme", "known_hosts");
        lab.configure_argo();
        lab.refresh();

        the_operators_chart_syncs_before_any_secret_is_opened(lab);
        until_refused(lab, "shop-main-dev-git", "authentication required");
        until_refused(lab, "shop-main-dev-helm", "401");
        until_refused(lab, "shop-main-dev-oci", "credential");
        for credential in ["git", "forge", "nexus", "harbor", "harbor-plain"] {
            open_as_the_operator(lab, "argo-cpin", credential);
        }

        every_app_syncs(lab);
        a_dependency_in_the_registry_needs_the_ca_trusted_outright(lab);
        render_gives_the_same_with_the_users_own_logins(lab, &servers);
    });
}

fn init_the_zone(lab: &Lab, servers: &Servers) {
    let scanned = lab.run_client("ssh-keyscan", "-p 2222 localhost").ok();
    lab.write("../known_hosts", scanned.stdout);
    let folder = lab.outside("").display().to_string();
    let ssh = format!("ssh -F none -i {folder}/client -o UserKnownHostsFile={folder}/known_hosts");
    lab.git(&["config", "--global", "core.sshCommand", &ssh]);

    let repo = format!("{}{}", servers.ssh, lab.outside("remote.git").display());
    let trust = format!("--git-known-hosts-file ../known_hosts --git-ca-file {CA_FILE}");
    let login = format!("--git-ssh-key-file {SSH_KEY_FILE}");
    lab.run_zonegen(&format!(
        "init acme --kubernetes 1.34 --repo {repo} {login} {trust}"
    ))
    .ok();

    let mut credentials = "  credentials:\n".to_owned();
    for line in CREDENTIALS.lines() {
        credentials += &format!("    {line}\n");
    }
    lab.edit("  credentials:\n", &servers.fill(&credentials));
    let mirrors = formatdoc! {"
        mirrors:
          https://isindir.github.io/sops-secrets-operator: {}/operators
    ", servers.nexus};
    lab.write(ZONE_FILE, lab.read(ZONE_FILE) + &mirrors);
    lab.write("zones/acme/projects/shop.yaml", servers.fill(SHOP_PROJECT));
    lab.write("../password", PASSWORD);

    lab.run(&["build"]).ok().never_says("warning");
    lab.publish();
}

fn publish_the_charts(lab: &Lab, servers: &Servers) {
    lab.commit("api", TENANT_CHART);
    lab.commit(
        "api",
        &[("umbrella/Chart.yaml", &servers.fill(UMBRELLA_CHART))],
    );

    lab.run_client("helm", "package ../api/chart --destination ../mirror")
        .ok();
    lab.mirror_chart("empty", "1.0.0", &[]);
    lab.mirror_addon_chart("main/sops", &[]);
    // Under a URL of its own, or the credential that `bootstrap` gives it would serve the apps too.
    lab.run_client("cp", "-R ../mirror ../operators").ok();

    let login = format!("--ca-file {CA_FILE} --username {USER} --password {PASSWORD}");
    for chart in ["tenant", "empty"] {
        let push = format!(
            "push ../mirror/{chart}-1.0.0.tgz oci://{}/charts",
            servers.registry
        );
        lab.run_client("helm", &format!("{push} {login}")).ok();
    }
}

fn the_operators_chart_syncs_before_any_secret_is_opened(lab: &Lab) {
    lab.until_application("cpin-main-sops", "is synced", |application| {
        application["status"]["sync"]["status"] == "Synced"
    });
}

fn every_app_syncs(lab: &Lab) {
    render_again(lab);
    for app in ["git", "helm", "oci", "plain"] {
        let settings = lab.until_there(&format!("-n shop-dev configmap/{app}-settings"));
        assert_eq!(settings["data"]["greeting"], "hello");
    }
}

/// Argo CD gives `helm dependency build` no CA for a registry. The manual says to set SSL_CERT_DIR.
fn a_dependency_in_the_registry_needs_the_ca_trusted_outright(lab: &Lab) {
    until_refused(lab, "shop-main-prod-git", "unknown authority");
    fs::copy(lab.path(CA_FILE), lab.folder.join("trusted/localhost")).unwrap();

    render_again(lab);
    lab.settles();
    let settings = lab.get("-n shop-prod configmap/git-settings");
    assert_eq!(settings["data"]["greeting"], "hello");
}

fn render_gives_the_same_with_the_users_own_logins(lab: &Lab, servers: &Servers) {
    let as_user = |program: &str, arguments: &str| {
        let mut command = lab.client(program, arguments);
        command
            .env("SSL_CERT_FILE", CA_FILE)
            .env("GIT_SSL_CAINFO", lab.path(CA_FILE));
        run(&mut command, b"")
    };
    let render = |part: &str| {
        as_user(
            env!("CARGO_BIN_EXE_zonegen"),
            &format!("render shop/{part}"),
        )
    };
    let apps = ["dev/git", "dev/helm", "dev/oci", "dev/plain", "prod/git"];
    for part in apps {
        render(part).fails(&["[source-unavailable]"]);
    }

    let login = format!("--username {USER} --password {PASSWORD}");
    as_user(
        "helm",
        &format!("repo add nexus {}/mirror {login}", servers.nexus),
    )
    .ok();
    as_user(
        "helm",
        &format!("registry login {} {login}", servers.registry),
    )
    .ok();
    let helper = format!("!printf 'username={USER}\\npassword={PASSWORD}\\n' #");
    lab.git(&["config", "--global", "credential.helper", &helper]);

    // The lock holds the dependency back from a newer version.
    as_user("helm", "dependency update ../api/umbrella").ok();
    lab.commit("api", &[(".gitignore", "charts/")]);
    lab.mirror_chart("tenant", "1.1.0", &[]);
    render("prod/git").ok().says(&["greeting: hello"]);

    let api = lab.start_argo_api();
    for part in apps {
        let theirs = lab.rendered_by_argo(api, &format!("shop-main-{}", part.replace('/', "-")));
        assert_eq!(rendered_by_zonegen(render(part)).unwrap(), theirs.unwrap());
    }
    as_user("grep", &format!("-r {PASSWORD} ../home/.cache/zonegen")).exits(1);
}

/// Argo CD remembers a failure to render for a while.
fn render_again(lab: &Lab) {
    lab.kubectl("annotate applications --all --overwrite argocd.argoproj.io/refresh=hard")
        .ok();
}

/// The controls: each server does refuse an Argo CD that lacks what the zone gives it.
#[track_caller]
fn until_refused(lab: &Lab, application: &str, reason: &str) {
    lab.until_application(application, &format!("is refused with {reason}"), |live| {
        live["status"]["conditions"].to_string().contains(reason)
    });
}
