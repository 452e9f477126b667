//! Running kubectl and sops, and reading a Secret's values from what they print.

use std::collections::BTreeMap;
use std::env;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::support::{Run, Sandbox, run};

/// The content of a Secret: each key, with its bytes.
pub type Values = BTreeMap<String, Vec<u8>>;

impl Sandbox {
    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Run {
        // Outside the lab, KUBECONFIG could name a real cluster.
        assert!(env::var_os("LAB").is_some(), "run this inside .ci/lab");
        let kubeconfig = env::var_os("KUBECONFIG").expect("the lab sets KUBECONFIG");

        let mut kubectl = self.command("kubectl");
        kubectl.env("KUBECONFIG", kubeconfig).args(arguments);
        run(&mut kubectl, input.as_bytes())
    }

    /// Has kubectl read a YAML file and print its objects as JSON. `label --local` does that
    /// without asking the server, which does not know our sample kinds.
    #[track_caller]
    pub fn read_by_kubectl(&self, path: &str) -> Run {
        let arguments = ["label", "--local", "-o", "json", "-f", path, "read=yes"];
        self.kubectl(&arguments, "").ok()
    }

    pub fn sops(&self, identity: &str, arguments: &[&str]) -> Run {
        let mut sops = self.command("sops");
        sops.env("SOPS_AGE_KEY", identity).args(arguments);
        run(&mut sops, b"")
    }

    pub fn sops_as_admin(&self, arguments: &[&str]) -> Run {
        self.sops(&self.admin.private, arguments)
    }

    /// The Secret that the SOPS operator would make of a file: it, too, takes sops's JSON.
    #[track_caller]
    pub fn opened_by_sops(&self, identity: &str, path: &str) -> Values {
        let decrypted = self.sops(identity, &["decrypt", "--output-type", "json", path]);
        secret_values(&decrypted.ok().json())
    }
}

/// The values of a decrypted SopsSecret.
pub fn secret_values(sops_secret: &Value) -> Values {
    let template = &sops_secret["spec"]["secretTemplates"][0];
    let mut values = Values::new();
    if let Some(texts) = template["stringData"].as_object() {
        for (key, text) in texts {
            values.insert(key.clone(), text.as_str().unwrap().into());
        }
    }
    if let Some(binaries) = template["data"].as_object() {
        for (key, base64) in binaries {
            let bytes = BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap();
            values.insert(key.clone(), bytes);
        }
    }
    values
}

/// The same values as text with escapes, so that a failed comparison can be read.
pub fn printable(values: &Values) -> BTreeMap<&String, String> {
    values
        .iter()
        .map(|(key, bytes)| (key, bytes.escape_ascii().to_string()))
        .collect()
}
