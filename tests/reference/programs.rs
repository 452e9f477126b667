//! The reference programs, and the small zone that most comparisons start from.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::collections::BTreeMap;

use crate::support::{Run, Sandbox, ZONE_FILE, run};

/// The folder of shop/dev's own objects, for [`Sandbox::built`].
pub const DEV: &str = "environments/shop/main/dev/namespace";
/// The sealed file of [`Sandbox::declare`].
pub const SEALED: &str = "secrets/acme/shop/dev/db.sops.yaml";

const BARE_ZONE: &str = "\
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
clusters:
  main:
    kubernetes: \"1.34\"
    distribution: vanilla
    recipients: [CLUSTER]
    addons: { sops: {} }
projects:
  shop:
    groups: { readWrite: [/shop/devops] }
    quota: { cpu: 64, memory: 256Gi, storage: 1Ti }
    environments:
      dev: {}
";

pub type Values = BTreeMap<String, Vec<u8>>;

impl Sandbox {
    /// One environment, shop/dev, with no app. `settings` is its body, as a flow map.
    pub fn bare(settings: &str) -> Self {
        Self::with(&BARE_ZONE.replace("dev: {}", &format!("dev: {settings}")))
    }

    /// Makes the zone a bare one with the secret shop/dev/db, whose keys are all `manual`.
    pub fn declare(&self, keys: impl IntoIterator<Item = impl AsRef<str>>) {
        let keys: Vec<String> = keys
            .into_iter()
            .map(|key| format!("{:?}: manual", key.as_ref()))
            .collect();
        let dev = format!(
            "dev: {{secrets: {{db: {{keys: {{{}}}}}}}}}",
            keys.join(", ")
        );
        self.write(ZONE_FILE, self.fill(BARE_ZONE).replace("dev: {}", &dev));
    }

    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Run {
        let lab = std::env::var_os("LAB")
            .and(std::env::var_os("KUBECONFIG"))
            .expect("run this inside .ci/lab");
        run(
            self.command("kubectl")
                .env("KUBECONFIG", lab)
                .args(arguments),
            input.as_bytes(),
        )
    }

    pub fn sops(&self, identity: &str, arguments: &[&str]) -> Run {
        run(
            self.command("sops")
                .env("SOPS_AGE_KEY", identity)
                .args(arguments),
            b"",
        )
    }

    /// The Secret that the operator would make of a file: it, too, takes sops's JSON.
    #[track_caller]
    pub fn opened_by_sops(&self, identity: &str, path: &str) -> Values {
        secret_values(
            &self
                .sops(identity, &["decrypt", "--output-type", "json", path])
                .ok()
                .json(),
        )
    }
}

pub fn secret_values(sops_secret: &Value) -> Values {
    let template = &sops_secret["spec"]["secretTemplates"][0];
    let field = |name: &str| template[name].as_object().into_iter().flatten();
    let text = field("stringData").map(|(key, it)| (key.clone(), it.as_str().unwrap().into()));
    let binary = field("data").map(|(key, it)| {
        (
            key.clone(),
            BASE64_STANDARD.decode(it.as_str().unwrap()).unwrap(),
        )
    });
    text.chain(binary).collect()
}

/// A stream of manifests, each as one line of JSON.
pub fn stream<'a>(manifests: impl IntoIterator<Item = &'a Value>) -> String {
    manifests
        .into_iter()
        .map(|manifest| format!("---\n{manifest}\n"))
        .collect()
}

/// The pointers at which two values differ, each with both sides.
pub fn differences(pointer: &str, ours: &Value, theirs: &Value) -> Vec<String> {
    match (ours, theirs) {
        _ if ours == theirs => Vec::new(),
        (Value::Object(a), Value::Object(b)) => {
            let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            let absent = Value::from("<absent>");
            let below = |key: &String| {
                differences(
                    &format!("{pointer}/{key}"),
                    a.get(key).unwrap_or(&absent),
                    b.get(key).unwrap_or(&absent),
                )
            };
            keys.flat_map(below).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .enumerate()
            .flat_map(|(at, (a, b))| differences(&format!("{pointer}/{at}"), a, b))
            .collect(),
        _ => vec![format!("{pointer}: {ours}, not {theirs}")],
    }
}
