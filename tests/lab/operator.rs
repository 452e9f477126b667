//! A stand-in for the SOPS operator, which the lab cannot run: `sops decrypt`, when a test says so.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::json::{items, text};
use crate::lab::Lab;
use crate::support::run;

/// Makes the Secrets that a SopsSecret in the cluster describes.
pub fn open_as_the_operator(lab: &Lab, namespace: &str, name: &str) {
    let sealed = lab.until_there(&format!("-n {namespace} sopssecret/{name}"));
    let opened = decrypt_with_the_clusters_key(lab, &sealed);

    for template in items(&opened["spec"]["secretTemplates"]) {
        lab.create(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {
                "name": template["name"],
                "namespace": namespace,
                "labels": template["labels"],
            },
            "type": template["type"],
            "data": template["data"],
            "stringData": template["stringData"],
        }));
    }

    report_as_the_operator(lab, namespace, name, "Healthy");
    lab.refresh();
}

/// sops is given no key but the one that `bootstrap` left in the cluster.
fn decrypt_with_the_clusters_key(lab: &Lab, sealed: &Value) -> Value {
    let key_secret = lab.get("-n sops-cpin secret/sops-age-key");
    let key = BASE64_STANDARD.decode(text(&key_secret["data"]["keys.txt"]));
    opened_by_sops(lab, &String::from_utf8(key.unwrap()).unwrap(), sealed)
}

pub fn opened_by_sops(lab: &Lab, key: &str, sealed: &Value) -> Value {
    // The API server reorders and adds fields, so the operator cannot check the MAC either.
    let decrypt = "decrypt --ignore-mac --input-type=json --output-type=json";
    let mut sops = lab.client("sops", decrypt);
    sops.env_remove("HOME").env("SOPS_AGE_KEY", key);
    run(&mut sops, sealed.to_string().as_bytes()).ok().json()
}

pub fn report_as_the_operator(lab: &Lab, namespace: &str, name: &str, message: &str) {
    let status = json!({"status": {"message": message}});
    lab.kubectl(&format!(
        "patch -n {namespace} sopssecret/{name} --subresource status --type merge -p '{status}'"
    ))
    .ok();
}
