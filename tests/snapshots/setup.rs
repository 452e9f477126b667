//! The commands that set a zone up: `init`, `import`, `cluster add` and `bootstrap`.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::fixture::{self, TARGET_URL};
use crate::support::fake_programs::{CALLS_FILE, install_fake};
use crate::support::{Sandbox, ZONE_FILE, run};
use crate::transcript::{Transcript, assert_snapshot};

/// Masks the public keys that `init` and `import` generate, which differ on every run.
const FRESH_KEYS: [(&str, &str); 1] = [(r"age1[0-9a-z]{58}", "[fresh key]")];

const KUBECONFIG: &str = "\
current-context: edge
contexts:
  - { name: edge, context: { cluster: edge, user: token } }
  - { name: cloud, context: { cluster: cloud, user: plugin } }
clusters:
  - name: edge
    cluster: { server: 'https://edge.example.com:6443', certificate-authority-data: Q0E= }
  - name: cloud
    cluster: { server: 'https://cloud.example.com', insecure-skip-tls-verify: true }
users:
  - { name: token, user: { token: not-a-real-token } }
  - { name: plugin, user: { exec: { apiVersion: v1, command: sign-in, args: [cloud] } } }
";

#[test]
fn init_with_the_defaults() {
    let mut transcript = Transcript::new(Sandbox::empty());
    transcript.run("init acme");
    transcript.run("init Acme --repo https://git.example.com/a.git");
    transcript.run(&format!("init acme --repo {TARGET_URL}"));
    transcript.show_file(ZONE_FILE);
    show_files(&mut transcript);
    transcript.run(&format!("init acme --repo {TARGET_URL}"));
    transcript.run("build");
    assert_snapshot("setup/init", &transcript.into_text(), &FRESH_KEYS);
}

#[test]
fn init_with_every_flag() {
    let arguments = format!(
        "init acme --repo {TARGET_URL} --cluster paris --kubernetes 1.33 --distribution k3s \
         --namespace argocd --domain cd.example.com --git-username argo --git-password-file - \
         --oidc-issuer https://sso.example.com/realms/dso --oidc-secret-file ../oidc --console"
    );

    let mut transcript = Transcript::new(Sandbox::empty());
    transcript.sandbox.write("../oidc", "not-a-real-secret\n");
    transcript.run_with_input(&arguments, "not-a-real-token\n");
    transcript.show_file(ZONE_FILE);
    show_files(&mut transcript);
    transcript.run("secret list");
    assert_snapshot("setup/init-flags", &transcript.into_text(), &FRESH_KEYS);
}

#[test]
fn import() {
    let mut transcript = Transcript::new(Sandbox::empty());
    fixture::copy(&transcript.sandbox, "upstream", "../upstream");
    transcript.run("import acme ../upstream/secrets.yaml");
    transcript.run("import acme ../upstream/values.yaml ../upstream/secrets.yaml");
    transcript.show_file(ZONE_FILE);
    show_files(&mut transcript);
    transcript.run("secret get argocd/cluster-edge");
    transcript.run("build --locked");
    assert_snapshot("setup/import", &transcript.into_text(), &FRESH_KEYS);
}

#[test]
fn cluster_add() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.sandbox.write("../config", KUBECONFIG);
    transcript.run("cluster add edge -k ../config --kubernetes 1.33 --distribution k3s");
    transcript.run("cluster add edge -k ../config -i https://edge.example.org");
    transcript.run("cluster add cloud -k ../config -c clod");
    transcript.run("cluster add cloud -k ../config -c cloud");
    transcript.run("cluster add cloud -k ../config -c cloud --allow-exec");
    transcript.show_file(ZONE_FILE);
    transcript.run_as_admin("secret get argocd/cluster-edge", "");
    transcript.run_as_admin("secret get argocd/cluster-cloud config", "");
    assert_snapshot("setup/cluster-add", &transcript.into_text(), &FRESH_KEYS);
}

#[test]
fn bootstrap_prints() {
    let mut transcript = ready_to_bootstrap();
    transcript.run_as_admin("bootstrap", "");
    transcript.run("bootstrap --age-key ../cluster.key");
    transcript.run("bootstrap --age-key ../cluster.key --cluster edge");
    transcript.run("bootstrap --age-key ../cluster.key --cluster egde");
    assert_without_the_private_key(transcript, "setup/bootstrap");
}

#[test]
fn bootstrap_applies() {
    let apply = "bootstrap --age-key ../cluster.key --apply --context prod";
    let mut transcript = ready_to_bootstrap();
    install_fake(&transcript.sandbox, "helm", "cat >../values");
    install_fake(&transcript.sandbox, "kubectl", "cat >../applied");
    transcript.run("bootstrap --apply");
    transcript.run(apply);
    transcript.show_file(CALLS_FILE);

    transcript.note("The cluster has an ApplicationSet of cpin-external-cluster");
    let kubectl = r#"case $3 in applicationsets*)
        echo '{"items": [{"metadata": {"name": "dso-appset"}}]}'
    esac"#;
    install_fake(&transcript.sandbox, "kubectl", kubectl);
    transcript.run(apply);

    transcript.note("The zone takes the console over");
    transcript.sandbox.edit("admins:", "console: {}\nadmins:");
    transcript.run(&format!("{apply} --adopt --skip-helm"));

    assert_without_the_private_key(transcript, "setup/bootstrap-apply");
}

/// A zone with a git credential and a second cluster. Both clusters' key is in `../cluster.key`.
fn ready_to_bootstrap() -> Transcript {
    let argocd = "\
argocd:
  cluster: main
  credentials: { git: { url: https://git.example.com/, token: manual } }
clusters:
  edge:
    kubernetes: '1.33'
    server: https://edge.example.com
    recipients: [CLUSTER]
    addons: { sops: {} }";

    let sandbox = fixture::acme();
    sandbox.edit("clusters:", argocd);
    sandbox.edit("dev: {}", "dev: { cluster: main }");
    sandbox.edit("prod: {}", "prod: { cluster: main }");
    sandbox.write("../cluster.key", &sandbox.cluster.private);
    let set_token = ["secret", "set", "argocd/git", "password"];
    sandbox.run_as_admin(&set_token, b"not-a-real-token").ok();
    sandbox.run(&["build"]).ok();
    Transcript::new(sandbox)
}

fn assert_without_the_private_key(transcript: Transcript, snapshot: &str) {
    let encoded_key = BASE64_STANDARD.encode(format!("{}\n", transcript.sandbox.cluster.private));
    let text = transcript
        .into_text()
        .replace(&encoded_key, "[cluster's private key]");

    let encoded_prefix = BASE64_STANDARD.encode("AGE-SECRET-K");
    assert!(
        !text.contains(&encoded_prefix),
        "a private key would be in the snapshot"
    );
    assert_snapshot(snapshot, &text, &[]);
}

/// Shows the paths of the files in the spec repository and in the user's configuration.
fn show_files(transcript: &mut Transcript) {
    let mut find = transcript.sandbox.command("find");
    find.args([".", "../home/.config", "-type", "f"]);
    let found = run(&mut find, b"").ok().stdout;

    let mut paths: Vec<&str> = found.lines().collect();
    paths.sort_unstable();
    transcript.show("files", &(paths.join("\n") + "\n"));
}
