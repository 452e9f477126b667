//! The guardrails, against ServiceAccounts that hold every right which a chart could grant them.

use crate::argo::BUILT;
use crate::lab::Lab;

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    addons: { sops: {} }
projects:
  shop:
    secrets: { db: { keys: { password: { generate: 32 } } } }
    environments: { dev: {}, prod: {}, old: { namespace: legacy } }
  # Its name starts that of Argo CD's namespace.
  argo:
    secrets: { db: { keys: { password: { generate: 32 } } } }
    environments: { dev: {} }
"#;

#[test]
#[ignore = "needs the lab"]
fn a_tenants_service_accounts_can_neither_write_sops_secrets_nor_change_their_namespace() {
    Lab::without_argo(|lab| {
        lab.declare(ZONE, &[]);
        let folders = [
            "shop/main/dev",
            "shop/main/prod",
            "shop/main/old",
            "argo/main/dev",
        ];
        let folders = folders
            .map(|it| format!(" -f {BUILT}/environments/{it}/namespace/namespace.yaml"))
            .concat();
        lab.kubectl(&format!(
            "apply{folders} -f {BUILT}/platform/main/guardrails/manifests"
        ))
        .ok();
        lab.kubectl("create clusterrolebinding all --clusterrole cluster-admin --group system:serviceaccounts").ok();

        let targets = [
            ("shop-dev", "shop/main/dev"),
            ("legacy", "shop/main/old"),
            ("argo-dev", "argo/main/dev"),
        ];
        let callers = [
            ("shop-dev", "shop-dev", false),
            ("shop-prod", "shop-dev", false),
            ("legacy", "shop-dev", false),
            ("legacy", "legacy", false),
            ("shop-dev", "legacy", false),
            ("argo-dev", "argo-dev", false),
            ("argo-cpin", "argo-dev", true),
            ("argo-cpin", "shop-dev", true),
            ("sops-cpin", "shop-dev", true),
            ("kube-system", "shop-dev", true),
        ];
        for (namespace, folder) in targets {
            let secret = lab.read(&format!(
                "{BUILT}/environments/{folder}/namespace/secret-db.sops.yaml"
            ));
            lab.kubectl_with("create -f -", &secret).ok();
            let copy = secret.replacen("name: db", "name: copy", 1);
            let writes = [
                ("create -f -".to_owned(), "write SopsSecrets"),
                (
                    format!("annotate -n {namespace} sopssecret/db a=b"),
                    "write SopsSecrets",
                ),
                (
                    format!("delete -n {namespace} sopssecret/db"),
                    "write SopsSecrets",
                ),
                (
                    format!("label namespace/{namespace} pod-security.kubernetes.io/enforce-"),
                    "change its Namespace",
                ),
                (
                    format!("label namespace/{namespace} zonegen/project-"),
                    "change its Namespace",
                ),
                (
                    format!("patch namespace/{namespace} --subresource status -p '{LABEL}'"),
                    "change its Namespace",
                ),
                (
                    format!("delete namespace/{namespace}"),
                    "change its Namespace",
                ),
            ];
            for (caller, _, is_allowed) in callers.iter().filter(|it| it.1 == namespace) {
                for (write, deed) in &writes {
                    let line = format!(
                        "--as=system:serviceaccount:{caller}:robot {write} --dry-run=server"
                    );
                    if *is_allowed {
                        lab.kubectl_with(&line, &copy).ok();
                    } else {
                        lab.until_refused(
                            &line,
                            &copy,
                            &format!("a tenant's ServiceAccount may not {deed}"),
                        );
                    }
                }
            }
        }
        lab.kubectl(
            "--as=system:serviceaccount:shop-dev:robot create -n shop-dev configmap ordinary",
        )
        .ok();
        lab.kubectl("label namespace/shop-dev by=administrator")
            .ok();
    });
}

const LABEL: &str = r#"{"metadata": {"labels": {"a": "b"}}}"#;
