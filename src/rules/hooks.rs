//! Objects that a pod needs, and that come after it or are deleted before it is done.

use serde_json::Value;

use super::order::{self, ARGO_HOOKS, Timing};
use super::{Lint, Workload, share_namespace};
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK, is_hook};
use crate::kube::{Manifest, kinds};
use crate::text::pointer;

const HELM_HOOKS: [&str; 11] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
    "test",
    "test-success",
    "crd-install",
];

impl Lint<'_> {
    pub(super) fn hook_annotations(&mut self, index: usize, body: &Value) {
        for (annotation, known) in [(ARGO_HOOK, &ARGO_HOOKS[..]), (HELM_HOOK, &HELM_HOOKS)] {
            let mut words = body.annotation(annotation).split(',').map(str::trim);
            if let Some(word) = words.find(|word| !word.is_empty() && !known.contains(word)) {
                let message = format!(
                    "{} has the unknown hook `{word}`, and may be dropped silently",
                    body.title()
                );
                let pointer = pointer::child("/metadata/annotations", annotation);
                self.report(
                    "hook-unknown",
                    index,
                    pointer,
                    message,
                    format!("use one of {}", known.join(", ")),
                );
            }
        }
    }

    pub(super) fn dependencies(&mut self, workload: &Workload) {
        if !order::is_installed(workload.body) {
            return;
        }
        let mut needs = needs(workload.pod);
        if is_hook(workload.body) {
            needs.extend(self.rights(workload));
        }
        let mut seen = Vec::new();
        for (kind, name, pointer) in needs {
            let provides =
                |it: &Value| share_namespace(it, workload.body) && provides(it, kind, name);
            if seen.contains(&(kind, name))
                || self.surroundings.present.iter().any(|it| provides(it))
            {
                continue;
            }
            seen.push((kind, name));
            let providers = self
                .manifests
                .iter()
                .enumerate()
                .filter(|(_, it)| provides(it));
            let timings: Vec<_> = providers
                .map(|(index, it)| (index, order::timing(it, workload.body)))
                .collect();
            if let Some((index, timing)) = timings
                .first()
                .filter(|_| timings.iter().all(|it| it.1 != Timing::InTime))
            {
                self.mistimed(workload, &pointer, *index, timing, "hook-late-dependency");
            }
        }
    }

    /// Reports that the manifest at `index` is not there for the workload.
    pub(super) fn mistimed(
        &mut self,
        workload: &Workload,
        pointer: &str,
        index: usize,
        timing: &Timing,
        late: &'static str,
    ) {
        let (user, needed) = (workload.body.title(), self.manifests[index].title());
        let (code, message, hint) = match timing {
            Timing::InTime => return,
            Timing::Late(tool) => (
                late,
                format!("{user} needs {needed}, which {tool} applies only after it"),
                format!(
                    "make {needed} a hook of the same phase with a lower weight, or an earlier wave"
                ),
            ),
            Timing::Gone => (
                "hook-deleted-early",
                format!("{user} needs {needed}, a hook that is deleted once it has succeeded"),
                format!("give {needed} the delete policy before-hook-creation alone"),
            ),
        };
        *self.report(
            code,
            workload.index,
            format!("{}{pointer}", workload.at),
            message,
            hint,
        ) = Some(index);
    }
}

impl<'a> Lint<'a> {
    /// The bindings of the pod's ServiceAccount, and their roles.
    fn rights(&self, workload: &Workload) -> Vec<(&'a str, &'a str, String)> {
        let account = workload.pod["spec"]["serviceAccountName"].text();
        let is_subject =
            |subject: &Value| subject["kind"] == "ServiceAccount" && subject["name"] == account;
        let bindings = self.manifests.iter().copied().filter(|it| {
            it.kind().ends_with("RoleBinding")
                && order::is_installed(it)
                && it["subjects"].items().iter().any(is_subject)
        });
        let named = bindings.flat_map(|it| {
            [
                (it.kind(), it.name()),
                (it["roleRef"].kind(), it["roleRef"]["name"].text()),
            ]
        });
        named
            .map(|(kind, name)| (kind, name, "/spec/serviceAccountName".to_owned()))
            .collect()
    }
}

/// Whether applying `manifest` leads to an object of this kind and name.
fn provides(manifest: &Value, kind: &str, name: &str) -> bool {
    let spec = &manifest["spec"];
    match (kind, manifest.kind()) {
        ("Secret", "SopsSecret") => {
            manifest.name() == name
                || spec["secretTemplates"]
                    .items()
                    .iter()
                    .any(|template| template["name"] == name)
        }
        ("Secret", "VaultStaticSecret" | "VaultDynamicSecret") => {
            spec["destination"]["name"] == name
        }
        ("Secret", "ExternalSecret") => {
            spec["target"]["name"].as_str().unwrap_or(manifest.name()) == name
        }
        ("Secret", "Certificate") => spec["secretName"] == name,
        ("Secret", "SealedSecret") => manifest.name() == name,
        (kind, own) => kind == own && manifest.name() == name,
    }
}

/// The kind and name of everything without which the pod cannot start, with the pointer that names it.
fn needs(pod: &Value) -> Vec<(&str, &str, String)> {
    let mut needs = Vec::new();
    let mut need = |kind, holder: &'_ Value, pointer: String| {
        let required = holder["optional"] != true;
        needs.extend(
            pod.pointer(&pointer)
                .and_then(Value::as_str)
                .filter(|_| required)
                .map(|name| (kind, name, pointer)),
        );
    };
    need("ServiceAccount", pod, "/spec/serviceAccountName".to_owned());
    for (index, secret) in pod["spec"]["imagePullSecrets"].items().iter().enumerate() {
        need(
            "Secret",
            secret,
            format!("/spec/imagePullSecrets/{index}/name"),
        );
    }
    for (index, volume) in pod["spec"]["volumes"].items().iter().enumerate() {
        let at = format!("/spec/volumes/{index}");
        need(
            "Secret",
            &volume["secret"],
            format!("{at}/secret/secretName"),
        );
        need(
            "ConfigMap",
            &volume["configMap"],
            format!("{at}/configMap/name"),
        );
        need(
            "PersistentVolumeClaim",
            volume,
            format!("{at}/persistentVolumeClaim/claimName"),
        );
        for (index, source) in volume["projected"]["sources"].items().iter().enumerate() {
            need(
                "Secret",
                &source["secret"],
                format!("{at}/projected/sources/{index}/secret/name"),
            );
            need(
                "ConfigMap",
                &source["configMap"],
                format!("{at}/projected/sources/{index}/configMap/name"),
            );
        }
    }
    for (at, container) in kinds::containers(pod) {
        for (kind, key_ref, whole_ref) in [
            ("Secret", "secretKeyRef", "secretRef"),
            ("ConfigMap", "configMapKeyRef", "configMapRef"),
        ] {
            for (index, variable) in container["env"].items().iter().enumerate() {
                need(
                    kind,
                    &variable["valueFrom"][key_ref],
                    format!("{at}/env/{index}/valueFrom/{key_ref}/name"),
                );
            }
            for (index, source) in container["envFrom"].items().iter().enumerate() {
                need(
                    kind,
                    &source[whole_ref],
                    format!("{at}/envFrom/{index}/{whole_ref}/name"),
                );
            }
        }
    }
    needs
}
