//! Cloud Pi Native's own rules for tenants.

use serde_json::Value;

use super::{Lint, Workload};
use crate::kube::{Image, Manifest, kinds};
use crate::text::looks_secret;
use crate::text::pointer;

impl Lint<'_> {
    pub(super) fn images(&mut self, workload: &Workload) {
        for (at, container) in kinds::containers(workload.pod) {
            if let Some(image) = container["image"]
                .as_str()
                .filter(|it| *it != "auto" && Image::parse(it).is_floating())
            {
                let message = format!(
                    "{} runs {image}, which may be another image tomorrow",
                    workload.body.title()
                );
                self.report(
                    "latest-tag",
                    workload.index,
                    format!("{}{at}/image", workload.at),
                    message,
                    "give it a version or a digest",
                );
            }
        }
    }

    pub(super) fn platform_rules(&mut self, index: usize, body: &Value) {
        if body.kind() == "Service" && body["spec"]["type"] == "NodePort" {
            let message = format!("{} opens a port on every node", body.title());
            self.report(
                "node-port",
                index,
                "/spec/type",
                message,
                "use ClusterIP and an Ingress",
            );
        }
        for (key, value) in body["data"]
            .entries()
            .filter(|_| body.kind() == "ConfigMap")
        {
            // The value may be a whole configuration file.
            let settings = value
                .text()
                .lines()
                .filter_map(|line| line.split_once(['=', ':']));
            let mut settings = settings
                .map(|(name, text)| (name.trim(), text.trim().trim_matches(['"', '\'', ','])));
            if looks_secret(key, value.text())
                || settings.any(|(name, text)| looks_secret(name, text))
            {
                let message = format!("{} holds a credential under `{key}`", body.title());
                self.report(
                    "configmap-credential",
                    index,
                    pointer::child("/data", key),
                    message,
                    "move it to a Secret",
                );
            }
        }
    }
}
