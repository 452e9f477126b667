//! `cluster add`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, ZONE_FILE, documents};
use crate::{TOKEN, is_on_disk};

fn add(sandbox: &Sandbox, cluster: &str, user: &str, flags: &[&str]) -> Run {
    let kubeconfig = format!(
        "current-context: one\n\
         contexts: [{{name: one, context: {{cluster: c, user: u}}}}, {{name: two, context: {{cluster: d, user: u}}}}]\n\
         clusters:\n\
         - {{name: c, cluster: {{server: 'https://edge.example.com:6443', {cluster}}}}}\n\
         - {{name: d, cluster: {{server: 'https://other.example.com'}}}}\n\
         users: [{{name: u, user: {{{user}}}}}]\n"
    );
    sandbox.write("../kube/config", kubeconfig);
    sandbox.write("../kube/ca.pem", "THE CA\n");
    sandbox
        .run(&[&["cluster", "add", "edge", "-k", "../kube/config"], flags].concat())
        .never_says(TOKEN)
}

fn config(sandbox: &Sandbox) -> Value {
    sandbox
        .run_as_admin(&["secret", "get", "argocd/cluster-edge", "config"], b"")
        .ok()
        .json()
}

#[test]
fn every_setting_reaches_argocd() {
    let token = format!("token: {TOKEN}");
    let ca = BASE64_STANDARD.encode("THE CA\n");
    let exec = "exec: {apiVersion: v1, command: touch, args: [ran], env: [{name: A, value: b}]}";
    let cases = [
        (
            "certificate-authority: ./ca.pem, tls-server-name: api.internal",
            token.as_str(),
            json!({"tlsClientConfig": {"insecure": false, "caData": ca, "serverName": "api.internal"}, "bearerToken": TOKEN}),
        ),
        (
            "proxy-url: 'socks5://proxy:1080', certificate-authority-data: Q0E=",
            "client-certificate-data: Q0VSVA==, client-key: ca.pem",
            json!({
                "tlsClientConfig": {"insecure": false, "caData": "Q0E=", "certData": "Q0VSVA==", "keyData": ca},
                "proxyUrl": "socks5://proxy:1080",
            }),
        ),
        (
            "insecure-skip-tls-verify: true",
            exec,
            json!({
                "tlsClientConfig": {"insecure": true},
                "execProviderConfig": {"apiVersion": "v1", "command": "touch", "args": ["ran"], "env": {"A": "b"}},
            }),
        ),
    ];
    for (cluster, user, expected) in cases {
        let sandbox = Sandbox::acme();
        add(&sandbox, cluster, user, &["--allow-exec"]).ok();
        assert_eq!(config(&sandbox), expected);
        assert!(!sandbox.path("ran").exists() && !is_on_disk(&sandbox, TOKEN));
        sandbox.run(&["build"]).ok();
    }
}

#[test]
fn what_argocd_cannot_use_is_refused_and_changes_nothing() {
    let token = format!("token: {TOKEN}");
    let cases = [
        (
            "insecure-skip-tls-verify: true, certificate-authority: ca.pem",
            token.as_str(),
            "contradict",
        ),
        ("certificate-authority: gone.pem", &token, "cannot read"),
        ("", "exec: {command: touch, args: [ran]}", "--allow-exec"),
        (
            "",
            "auth-provider: {name: oidc}",
            "no equivalent of `auth-provider`",
        ),
        ("", "client-certificate-data: Q0VSVA==", "go together"),
        ("", "token: REDACTED", "--raw"),
        ("certificate-authority-data: DATA+OMITTED", &token, "--raw"),
        ("", "", "no credential"),
    ];
    let sandbox = Sandbox::acme();
    let before = sandbox.read(ZONE_FILE);
    for (cluster, user, message) in cases {
        add(&sandbox, cluster, user, &[]).fails(&[message, "../kube/config:"]);
    }
    add(&sandbox, "", &token, &["-c", "tow"]).fails(&["did you mean `two`?"]);
    let taken = add(
        &sandbox,
        "",
        &token,
        &["-i", "https://kubernetes.default.svc"],
    );
    let said = taken.fails(&["`in-cluster`", "two things"]).stderr;
    assert!(
        said.trim_end().ends_with("note: nothing was changed"),
        "{said}"
    );
    assert_eq!(sandbox.read(ZONE_FILE), before);
    assert!(!sandbox.path("ran").exists() && !sandbox.path("secrets").exists());
}

#[test]
fn environments_stay_on_the_cluster_that_was_the_only_one() {
    let sandbox = Sandbox::acme();
    sandbox.write(
        "zones/acme/projects/blog.yaml",
        "environments:\n  live:\n  test:\n    autosync: false\n",
    );
    sandbox.run(&["build"]).ok();
    add(&sandbox, "", &format!("token: {TOKEN}"), &[]).ok();
    sandbox.run(&["build"]).ok();
    assert_eq!(
        sandbox.built("environments/shop/main/dev/environment.yaml")[0]["cluster"],
        "main"
    );
}

#[test]
fn zone_yaml_keeps_its_comments_and_line_endings() {
    let head = "apiVersion: zonegen/v1 # one\nkind: Zone\nname: acme\ntarget: {repo: 'REMOTE'}\nadmins: [ADMIN]\n";
    let main = "{kubernetes: '1.34', recipients: [CLUSTER], addons: {sops: {}}}";
    let layouts = [
        format!("argocd: # two\nclusters: # three\n    # four\n    main: {main}"),
        format!("argocd: {{}} # two\n# three\nclusters: {{ main: {main} }} # four\n"),
        format!("# two\nclusters: {{ # three\n  main: {main}\n}}\n# four\n"),
    ];
    for layout in layouts {
        let sandbox = Sandbox::with(&format!("\u{feff}{head}{layout}").replace('\n', "\r\n"));
        add(&sandbox, "", &format!("token: {TOKEN}"), &["-c", "two"]).ok();
        add(&sandbox, "", "token: renewed", &[]).ok();

        let text = sandbox.read(ZONE_FILE);
        assert!(
            ["# one", "# two", "# three", "# four"]
                .iter()
                .all(|comment| text.contains(comment)),
            "{text}"
        );
        assert!(text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n'));
        let zone = &documents(&text)[0];
        assert_eq!(zone["argocd"]["cluster"], "main");
        assert_eq!(
            zone["clusters"]["edge"]["server"],
            "https://edge.example.com:6443"
        );
        assert_eq!(config(&sandbox)["bearerToken"], "renewed");
    }
}
