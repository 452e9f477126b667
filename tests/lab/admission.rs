//! The guardrails, against ServiceAccounts that hold every right which a chart could grant them.

use crate::argo::BUILT;
use crate::lab::Lab;

const ZONE_BODY: &str = r#"
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    addons: { sops: {} }
projects:
  shop:
    secrets: { db: { keys: { password: { generate: 32 } } } }
    environments: { dev: {}, prod: {}, old: { namespace: legacy } }
  # This project's namespaces start with `argo-`, as Argo CD's own does.
  argo:
    secrets: { db: { keys: { password: { generate: 32 } } } }
    environments: { dev: {} }
"#;

/// A tenant's namespace, and who tries to write to it.
struct Tenant {
    namespace: &'static str,
    /// The environment's folder in the built zone, below `environments/`.
    folder: &'static str,
    /// The namespaces whose ServiceAccounts must be refused.
    refused: &'static [&'static str],
    /// The namespaces whose ServiceAccounts must be let through.
    allowed: &'static [&'static str],
}

const TENANTS: [Tenant; 3] = [
    Tenant {
        namespace: "shop-dev",
        folder: "shop/main/dev",
        refused: &["shop-dev", "shop-prod", "legacy"],
        allowed: &["argo-cpin", "sops-cpin", "kube-system"],
    },
    Tenant {
        namespace: "legacy",
        folder: "shop/main/old",
        refused: &["legacy", "shop-dev"],
        allowed: &[],
    },
    Tenant {
        namespace: "argo-dev",
        folder: "argo/main/dev",
        refused: &["argo-dev"],
        allowed: &["argo-cpin"],
    },
];

#[test]
#[ignore = "needs the lab"]
fn a_tenants_service_accounts_can_neither_write_sops_secrets_nor_change_their_namespace() {
    Lab::without_argo(|lab| {
        lab.declare(ZONE_BODY);
        apply_the_namespaces_and_the_guardrails(lab);
        give_every_service_account_every_right(lab);

        for tenant in &TENANTS {
            only_the_platform_makes_guarded_writes(lab, tenant);
        }
        ordinary_writes_are_let_through(lab);
    });
}

fn apply_the_namespaces_and_the_guardrails(lab: &Lab) {
    let mut apply = "apply".to_owned();
    for folder in [
        "shop/main/dev",
        "shop/main/prod",
        "shop/main/old",
        "argo/main/dev",
    ] {
        apply += &format!(" -f {BUILT}/environments/{folder}/namespace/namespace.yaml");
    }
    apply += &format!(" -f {BUILT}/platform/main/guardrails/manifests");
    lab.kubectl(&apply).ok();
}

fn give_every_service_account_every_right(lab: &Lab) {
    let binding = "all --clusterrole cluster-admin --group system:serviceaccounts";
    lab.kubectl(&format!("create clusterrolebinding {binding}"))
        .ok();
}

fn only_the_platform_makes_guarded_writes(lab: &Lab, tenant: &Tenant) {
    let folder = format!("{BUILT}/environments/{}/namespace", tenant.folder);
    let secret = lab.read(&format!("{folder}/secret-db.sops.yaml"));
    lab.create(&secret);
    let new_secret = secret.replacen("name: db", "name: copy", 1);

    let writes = guarded_writes(tenant.namespace);
    for caller in tenant.refused {
        for write in &writes {
            lab.until_refused(&write.dry_run_from(caller), &new_secret, write.refusal);
        }
    }
    for caller in tenant.allowed {
        for write in &writes {
            lab.kubectl_with(&write.dry_run_from(caller), &new_secret)
                .ok();
        }
    }
}

fn ordinary_writes_are_let_through(lab: &Lab) {
    lab.kubectl("--as=system:serviceaccount:shop-dev:robot create -n shop-dev configmap ordinary")
        .ok();
    lab.kubectl("label namespace/shop-dev by=administrator")
        .ok();
}

/// A kubectl command that the guardrails forbid to tenants, and what they tell them.
struct GuardedWrite {
    arguments: String,
    refusal: &'static str,
}

impl GuardedWrite {
    fn to_secret(arguments: &str) -> Self {
        Self {
            arguments: arguments.to_owned(),
            refusal: "a tenant's ServiceAccount may not write SopsSecrets",
        }
    }

    fn to_namespace(arguments: &str) -> Self {
        Self {
            arguments: arguments.to_owned(),
            refusal: "a tenant's ServiceAccount may not change its Namespace",
        }
    }

    /// kubectl's arguments, to try it as a ServiceAccount of this namespace.
    fn dry_run_from(&self, namespace: &str) -> String {
        let account = format!("system:serviceaccount:{namespace}:robot");
        format!("--as={account} {} --dry-run=server", self.arguments)
    }
}

fn guarded_writes(namespace: &str) -> Vec<GuardedWrite> {
    let add_label = r#"{"metadata": {"labels": {"a": "b"}}}"#;
    vec![
        // This one takes a new SopsSecret from its input.
        GuardedWrite::to_secret("create -f -"),
        GuardedWrite::to_secret(&format!("annotate -n {namespace} sopssecret/db a=b")),
        GuardedWrite::to_secret(&format!("delete -n {namespace} sopssecret/db")),
        GuardedWrite::to_namespace(&format!(
            "label namespace/{namespace} pod-security.kubernetes.io/enforce-"
        )),
        GuardedWrite::to_namespace(&format!("label namespace/{namespace} zonegen/project-")),
        GuardedWrite::to_namespace(&format!(
            "patch namespace/{namespace} --subresource status -p '{add_label}'"
        )),
        GuardedWrite::to_namespace(&format!("delete namespace/{namespace}")),
    ]
}
