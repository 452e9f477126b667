//! `zonegen cluster add`: a kubeconfig becomes a cluster in zone.yaml and a sealed secret for
//! Argo CD.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, ZONE_FILE, documents};
use crate::zone::{TOKEN, is_on_disk};

/// The content of `ca.pem`, which lies beside the kubeconfig.
const CA: &str = "THE CA\n";

/// The fields that a test puts in a kubeconfig, as YAML on one line.
struct Kubeconfig {
    /// Fields of the current context's cluster, beside its `server`.
    cluster: &'static str,
    user: String,
}

impl Kubeconfig {
    /// A user who signs in with [`TOKEN`].
    fn with_token() -> Self {
        Self::with_user(&format!("token: {TOKEN}"))
    }

    fn with_user(fields: &str) -> Self {
        Self {
            cluster: "",
            user: fields.to_owned(),
        }
    }

    fn and_cluster(self, fields: &'static str) -> Self {
        Self {
            cluster: fields,
            ..self
        }
    }

    fn to_yaml(&self) -> String {
        let Self { cluster, user } = self;
        formatdoc! {"
            current-context: one
            contexts:
              - name: one
                context: {{cluster: edge, user: me}}
              - name: two
                context: {{cluster: other, user: me}}
            clusters:
              - name: edge
                cluster: {{server: 'https://edge.example.com:6443', {cluster}}}
              - name: other
                cluster: {{server: 'https://other.example.com'}}
            users:
              - name: me
                user: {{{user}}}
        "}
    }
}

/// Runs `cluster add edge`, which must not print the token.
#[track_caller]
fn add_edge(sandbox: &Sandbox, kubeconfig: &Kubeconfig, flags: &[&str]) -> Run {
    sandbox.write("../kube/config", kubeconfig.to_yaml());
    sandbox.write("../kube/ca.pem", CA);

    let arguments = [&["cluster", "add", "edge", "-k", "../kube/config"], flags].concat();
    sandbox.run(&arguments).never_says(TOKEN)
}

/// How Argo CD is to reach the cluster `edge`, from the sealed secret.
fn sealed_config(sandbox: &Sandbox) -> Value {
    let get = ["secret", "get", "argocd/cluster-edge", "config"];
    sandbox.run_as_admin(&get, b"").ok().json()
}

#[test]
fn an_address_that_argo_cds_pods_would_take_for_their_own_gets_a_warning() {
    let with_proxy = Kubeconfig::with_token().and_cluster("proxy-url: 'socks5://localhost:1080'");
    add_edge(&Sandbox::acme(), &with_proxy, &[])
        .ok()
        .says(&["this `proxy-url` is the pod itself"]);

    let any_address = ["-i", "https://0.0.0.0:6443"];
    add_edge(&Sandbox::acme(), &Kubeconfig::with_token(), &any_address)
        .ok()
        .says(&["this address is the pod itself"]);
}

/// An `exec` user whose command would leave the file `ran`.
const EXEC_USER: &str =
    "exec: {apiVersion: v1, command: touch, args: [ran], env: [{name: A, value: b}]}";

/// Adds the cluster to a fresh zone, and returns what Argo CD gets. No command may have run, no
/// token may be in the clear, and the zone must build.
#[track_caller]
fn config_for_argocd(kubeconfig: &Kubeconfig) -> Value {
    let sandbox = Sandbox::acme();
    add_edge(&sandbox, kubeconfig, &["--allow-exec"]).ok();

    assert!(!sandbox.path("ran").exists());
    assert!(!is_on_disk(&sandbox, TOKEN));
    sandbox.run(&["build"]).ok();
    sealed_config(&sandbox)
}

#[test]
fn a_token_a_ca_file_and_a_server_name_reach_argocd() {
    let kubeconfig = Kubeconfig::with_token()
        .and_cluster("certificate-authority: ./ca.pem, tls-server-name: api.internal");

    let expected = json!({
        "tlsClientConfig": {
            "insecure": false,
            "caData": BASE64_STANDARD.encode(CA),
            "serverName": "api.internal",
        },
        "bearerToken": TOKEN,
    });
    assert_eq!(config_for_argocd(&kubeconfig), expected);
}

#[test]
fn a_client_certificate_and_a_proxy_reach_argocd() {
    // Any file will do for the key.
    let kubeconfig = Kubeconfig::with_user("client-certificate-data: Q0VSVA==, client-key: ca.pem")
        .and_cluster("proxy-url: 'socks5://proxy:1080', certificate-authority-data: Q0E=");

    let expected = json!({
        "tlsClientConfig": {
            "insecure": false,
            "caData": "Q0E=",
            "certData": "Q0VSVA==",
            "keyData": BASE64_STANDARD.encode(CA),
        },
        "proxyUrl": "socks5://proxy:1080",
    });
    assert_eq!(config_for_argocd(&kubeconfig), expected);
}

#[test]
fn an_exec_plugin_reaches_argocd_and_is_not_run() {
    let kubeconfig = Kubeconfig::with_user(EXEC_USER).and_cluster("insecure-skip-tls-verify: true");

    let expected = json!({
        "tlsClientConfig": {"insecure": true},
        "execProviderConfig": {
            "apiVersion": "v1",
            "command": "touch",
            "args": ["ran"],
            "env": {"A": "b"},
        },
    });
    assert_eq!(config_for_argocd(&kubeconfig), expected);
}

/// Tries to add the cluster to a fresh zone. It must fail, having changed nothing and run nothing.
#[track_caller]
fn refusal(kubeconfig: &Kubeconfig, flags: &[&str]) -> Run {
    let sandbox = Sandbox::acme();
    let before = sandbox.read(ZONE_FILE);

    let run = add_edge(&sandbox, kubeconfig, flags).exits(1);

    assert_eq!(sandbox.read(ZONE_FILE), before);
    assert!(!sandbox.path("secrets").exists());
    assert!(!sandbox.path("ran").exists());
    run
}

#[track_caller]
fn assert_cluster_refused(fields: &'static str, message: &str) {
    let kubeconfig = Kubeconfig::with_token().and_cluster(fields);
    refusal(&kubeconfig, &[]).says(&[message, "../kube/config:"]);
}

#[track_caller]
fn assert_user_refused(fields: &str, message: &str) {
    refusal(&Kubeconfig::with_user(fields), &[]).says(&[message, "../kube/config:"]);
}

#[test]
fn a_ca_that_argocd_cannot_use_is_refused() {
    assert_cluster_refused(
        "insecure-skip-tls-verify: true, certificate-authority: ca.pem",
        "contradict",
    );
    assert_cluster_refused("certificate-authority: gone.pem", "cannot read");
}

#[test]
fn a_user_that_argocd_cannot_use_is_refused() {
    assert_user_refused("exec: {command: touch, args: [ran]}", "--allow-exec");
    assert_user_refused(
        "auth-provider: {name: oidc}",
        "no equivalent of `auth-provider`",
    );
    assert_user_refused("client-certificate-data: Q0VSVA==", "go together");
    assert_user_refused("", "no credential");
}

#[test]
fn a_kubeconfig_that_kubectl_has_redacted_is_refused() {
    assert_user_refused("token: REDACTED", "--raw");
    assert_cluster_refused("certificate-authority-data: DATA+OMITTED", "--raw");
}

#[test]
fn a_misspelt_context_gets_a_suggestion() {
    refusal(&Kubeconfig::with_token(), &["-c", "tow"]).says(&["did you mean `two`?"]);
}

#[test]
fn the_address_of_argocds_own_cluster_is_taken() {
    let own_address = ["-i", "https://kubernetes.default.svc"];

    let run = refusal(&Kubeconfig::with_token(), &own_address)
        .says(&["`in-cluster`", "would be used twice"]);

    let last_words = run.stderr.trim_end();
    assert!(
        last_words.ends_with("note: nothing was changed"),
        "{last_words}"
    );
}

#[test]
fn environments_stay_on_the_cluster_that_was_the_only_one() {
    let sandbox = Sandbox::acme();
    let blog = indoc! {"
        environments:
          live:
          test:
            autosync: false
    "};
    sandbox.write("zones/acme/projects/blog.yaml", blog);
    sandbox.run(&["build"]).ok();

    add_edge(&sandbox, &Kubeconfig::with_token(), &[]).ok();
    sandbox.run(&["build"]).ok();

    let environment = &sandbox.built("environments/shop/main/dev/environment.yaml")[0];
    assert_eq!(environment["cluster"], "main");
}

/// Saves a zone.yaml that ends with `layout` as Windows would, with a byte order mark and CRLF.
/// Then adds a cluster, adds it again with another address and token, and asserts that the file
/// has the new cluster and has lost nothing. `layout` holds the comments two, three and four.
#[track_caller]
fn assert_layout_survives(layout: &str) {
    let head = indoc! {"
        apiVersion: zonegen/v1 # one
        kind: Zone
        name: acme
        target: {repo: 'REMOTE'}
        admins: [ADMIN]
    "};
    let sandbox = Sandbox::with(&format!("\u{feff}{head}{layout}").replace('\n', "\r\n"));

    add_edge(&sandbox, &Kubeconfig::with_token(), &["-c", "two"]).ok();
    add_edge(&sandbox, &Kubeconfig::with_user("token: renewed"), &[]).ok();

    let text = sandbox.read(ZONE_FILE);
    for comment in ["# one", "# two", "# three", "# four"] {
        assert!(text.contains(comment), "{text}");
    }
    assert!(text.starts_with('\u{feff}'));
    assert!(
        !text.replace("\r\n", "").contains('\n'),
        "a line ends with no CR"
    );

    let zone = &documents(&text)[0];
    assert_eq!(zone["argocd"]["cluster"], "main");
    assert_eq!(
        zone["clusters"]["edge"]["server"],
        "https://edge.example.com:6443"
    );
    assert_eq!(sealed_config(&sandbox)["bearerToken"], "renewed");
}

#[test]
fn a_zone_in_block_style_with_no_final_newline_keeps_its_comments_and_line_endings() {
    let layout = indoc! {"
        argocd: # two
        clusters: # three
            # four
            main: {kubernetes: '1.34', recipients: [CLUSTER], addons: {sops: {}}}
    "};
    assert_layout_survives(layout.trim_end());
}

#[test]
fn a_zone_in_flow_style_keeps_its_comments_and_line_endings() {
    assert_layout_survives(indoc! {"
        argocd: {} # two
        # three
        clusters: { main: {kubernetes: '1.34', recipients: [CLUSTER], addons: {sops: {}}} } # four
    "});
}

#[test]
fn a_zone_in_flow_style_over_several_lines_keeps_its_comments_and_line_endings() {
    assert_layout_survives(indoc! {"
        # two
        clusters: { # three
          main: {kubernetes: '1.34', recipients: [CLUSTER], addons: {sops: {}}}
        }
        # four
    "});
}

#[test]
fn a_new_cluster_gets_the_api_server_that_the_zones_addons_need() {
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "clusters:",
        "addons: { cnpg: {} }\npresets: { far: { environments: { qa: {} } } }\nclusters:",
    );
    sandbox.write("zones/acme/projects/blog.yaml", "use: [far]\n");

    add_edge(&sandbox, &Kubeconfig::with_token(), &[]).fails(&["with --api-server"]);
    add_edge(
        &sandbox,
        &Kubeconfig::with_token(),
        &["--api-server", "192.0.2.20:443"],
    )
    .ok();

    assert!(
        sandbox
            .read("zones/acme/projects/blog.yaml")
            .contains("cluster: main")
    );
    sandbox.run(&["build"]).ok();
}

#[test]
fn a_cluster_that_exists_keeps_its_settings_and_says_so() {
    let (sandbox, kubeconfig) = (Sandbox::acme(), Kubeconfig::with_token());
    let first_flags = ["--kubernetes=1.33", "--distribution=k3s"];
    add_edge(&sandbox, &kubeconfig, &first_flags).ok();
    let before = sandbox.read(ZONE_FILE);

    for flags in [&first_flags[..], &[]] {
        let renewal = add_edge(&sandbox, &kubeconfig, flags).ok();
        assert_eq!(renewal.stderr, "");
    }
    let other_flags = [
        "--kubernetes=1.34",
        "--distribution=vanilla",
        "--api-server=192.0.2.20:443",
    ];
    add_edge(&sandbox, &kubeconfig, &other_flags)
        .ok()
        .says(&["ignores --kubernetes and --distribution and --api-server"]);
    assert_eq!(sandbox.read(ZONE_FILE), before);
}

/// Declares the cluster `edge` by hand, with no key.
fn declare_edge(sandbox: &Sandbox) {
    let edge = "edge: {kubernetes: '1.34', server: 'https://edge.example.com:6443'}";
    sandbox.edit(
        "clusters:",
        &format!("argocd: {{cluster: main}}\nclusters:\n  {edge}"),
    );
    sandbox.edit("dev: {}", "dev: {cluster: main}");
    sandbox.edit("prod: {}", "prod: {cluster: main}");
}

#[test]
fn a_cluster_that_exists_gets_no_key_and_says_so() {
    let sandbox = Sandbox::acme();
    declare_edge(&sandbox);

    add_edge(&sandbox, &Kubeconfig::with_token(), &[])
        .ok()
        .says(&["Cluster edge has no age key"]);
}

#[test]
fn a_run_that_had_to_wait_sees_what_the_other_did_to_the_spec() {
    let sandbox = Sandbox::acme();
    sandbox.write("../config", Kubeconfig::with_token().to_yaml());
    let other_run = File::open(sandbox.path("zones/acme")).unwrap();
    other_run.lock().unwrap();

    let mut add = sandbox.zonegen(&["cluster", "add", "edge", "-k", "../config"]);
    add.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut waiting = add.spawn().unwrap();
    let mut said = BufReader::new(waiting.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().starts_with("Waiting for"));
    declare_edge(&sandbox);
    other_run.unlock().unwrap();

    assert!(waiting.wait().unwrap().success());
    let zone = &documents(&sandbox.read(ZONE_FILE))[0];
    assert_eq!(zone["clusters"]["edge"]["recipients"], Value::Null);
}

#[test]
fn api_servers_on_different_ports_get_a_warning() {
    let flags = [
        "--api-server=192.0.2.20:443",
        "--api-server=192.0.2.21:6443",
    ];
    add_edge(&Sandbox::acme(), &Kubeconfig::with_token(), &flags)
        .ok()
        .says(&["each address gets 443"]);
}
