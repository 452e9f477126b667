//! Clusters: their versions, their addresses and their keys.

use super::layers::Layers;
use super::names::{self, Part};
use super::network::profile;
use super::values::INVALID_SETTING;
use super::{Context, addon, collisions, holds, secret, waivers};
use crate::kube::{NEWEST_MINOR, OLDEST_MINOR, Version};
use crate::text::{Finding, Findings, Spanned, Text, code};
use crate::zone::model::{Cluster, IN_CLUSTER};
use crate::zone::spec::{self, Distribution};

code! {
    pub UNKNOWN_CLUSTER {
        name: "unknown-cluster",
        severity: Error,
        waivable: false,
        finds: "An environment or Argo CD names a cluster that the zone does not have, or names \
                none where the zone does not have exactly one.",
        why: "zonegen does not guess where something is to run.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { prod: { cluster: paris } } } }
        ",
        fix: "Declare the cluster under `clusters`, and name it in the environment's `cluster` \
              or in `argocd.cluster`.",
    }
}

code! {
    NO_CLUSTER_ADDRESS {
        name: "no-cluster-address",
        severity: Error,
        waivable: false,
        finds: "A cluster that Argo CD does not run on has no `server`.",
        why: "Argo CD could not deploy to it.",
        example: "
            # zone.yaml
            argocd: { cluster: main }
            clusters: { edge: { kubernetes: '1.34' } }
        ",
        fix: "Add `server`, or run `zonegen cluster add`.",
    }
}

code! {
    UNSUPPORTED_KUBERNETES {
        name: "unsupported-kubernetes",
        severity: Error,
        waivable: false,
        finds: "A cluster's `kubernetes` is not a version, or is older than 1.25.",
        why: "Every namespace relies on Pod Security admission, which is stable from 1.25 on.",
        example: "
            # zone.yaml
            clusters: { main: { kubernetes: '1.24' } }
        ",
        fix: "Write the version as `1.34` or `1.33.4+rke2r1`. Upgrade an older cluster.",
    }
}

code! {
    NO_ADMISSION_POLICIES {
        name: "no-admission-policies",
        severity: Warning,
        waivable: true,
        finds: "A cluster is older than Kubernetes 1.30, so zonegen cannot install its admission \
                policies there.",
        why: "Nothing then stops a project's ServiceAccount from writing a SopsSecret, and so from \
              having another project's secrets decrypted.",
        example: "
            # zone.yaml
            clusters: { main: { kubernetes: '1.29' } }
        ",
        fix: "Upgrade the cluster to 1.30 or later.",
    }
}

code! {
    UNKNOWN_KUBERNETES {
        name: "unknown-kubernetes",
        severity: Warning,
        waivable: true,
        finds: "A cluster's `kubernetes` is newer than any version that this zonegen knows.",
        why: "It may be a typing mistake. Pod Security is pinned to that version, and the add-ons \
              and kubectl's image are chosen by it.",
        example: "
            # zone.yaml
            clusters: { main: { kubernetes: '1.43' } }
        ",
        fix: "Write the version that `kubectl version` gives for the server. If it is right, \
              upgrade zonegen.",
    }
}

/// A cluster as the spec declares it.
#[derive(Clone, Copy)]
struct Declared<'a> {
    index: usize,
    name: &'a Text,
    spec: &'a spec::Cluster,
    runs_argocd: bool,
}

pub fn resolve_all(
    context: &Context,
    argocd_index: usize,
    findings: &mut Findings,
) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    for (index, (name, spec)) in context.spec.clusters.iter().enumerate() {
        let declared = Declared {
            index,
            name,
            spec,
            runs_argocd: index == argocd_index,
        };

        let mut own_findings = Findings::default();
        let cluster = resolve(context, declared, &mut own_findings);
        own_findings.waive(&cluster.waivers);
        findings.absorb(own_findings);
        clusters.push(cluster);
    }
    clusters
}

fn resolve(context: &Context, declared: Declared, findings: &mut Findings) -> Cluster {
    let Declared { name, spec, .. } = declared;
    names::check_part(context.spec, Part::Cluster, name, findings);

    let own_recipients = secret::recipients(&spec.recipients, findings);
    let mut recipients = context.admins.clone();
    secret::add_recipients(&mut recipients, &own_recipients);

    let mut waivers = context.waivers.clone();
    waivers.extend(waivers::resolve(context.spec, &spec.settings, findings));

    let settings = Layers::new([&context.spec.settings, &spec.settings]);
    let distribution = spec.distribution.unwrap_or(Distribution::Vanilla);
    let mut cluster = Cluster {
        index: declared.index,
        name: name.clone(),
        server: server(declared, findings),
        kubernetes: version(&spec.kubernetes, findings),
        distribution,
        profile: profile::resolve(context.catalog, spec, distribution, findings),
        recipients,
        own_recipients,
        has_credentials: spec.credentials.is_some(),
        addons: Vec::new(),
        holds: holds::resolve(&settings, findings),
        verifies_before_push: settings.is_on(|level| &level.verify),
        overlays: settings.overlays(),
        vars: settings.vars(),
        waivers,
    };

    if !cluster.has_admission_policies() {
        let message = "before Kubernetes 1.30, nothing stops a tenant's ServiceAccount from \
                       writing SopsSecrets";
        findings.push(
            NO_ADMISSION_POLICIES
                .finding(message)
                .at(&spec.kubernetes.span)
                .hint("upgrade the cluster to get zonegen's admission policies"),
        );
    }
    addon::add_all(context, &mut cluster, findings);
    cluster
}

fn version(text: &Text, findings: &mut Findings) -> Spanned<Version> {
    if let Some(version) = Version::parse(text)
        && version.minor >= OLDEST_MINOR
    {
        if version.minor > NEWEST_MINOR {
            let message = format!("the newest Kubernetes that zonegen knows is 1.{NEWEST_MINOR}");
            let hint = "compare this with `kubectl version`; if it is right, upgrade zonegen";
            findings.push(
                UNKNOWN_KUBERNETES
                    .finding(message)
                    .at(&text.span)
                    .hint(hint),
            );
        }
        return text.derive(version);
    }

    let hint = format!(
        "write it as `1.34` or `1.33.4+rke2r1`; Pod Security needs 1.{OLDEST_MINOR} or later"
    );
    let unsupported = UNSUPPORTED_KUBERNETES.finding("unsupported Kubernetes version");
    findings.push_root_cause(unsupported.at(&text.span).hint(hint));
    text.derive(Version::UNKNOWN)
}

/// The URL at which Argo CD reaches the cluster.
fn server(cluster: Declared, findings: &mut Findings) -> String {
    let name = cluster.name;
    let Some(server) = &cluster.spec.server else {
        if cluster.runs_argocd {
            return IN_CLUSTER.to_owned();
        }
        let hint = format!("add `server`, or run `zonegen cluster add {name} -k KUBECONFIG`");
        findings.push(
            NO_CLUSTER_ADDRESS
                .finding(format!("Argo CD has no address for cluster `{name}`"))
                .at(&name.span)
                .hint(hint),
        );
        // This stand-in cannot collide with another cluster's server.
        return name.value.clone();
    };

    if !is_server_url(server) {
        findings.push(
            INVALID_SETTING
                .finding("invalid server")
                .at(&server.span)
                .hint("write it as https://host:6443"),
        );
    }
    let server = server.trim_end_matches('/');
    if name.value == "in-cluster" && server != IN_CLUSTER {
        findings.push(
            collisions::RESERVED_NAME
                .finding("`in-cluster` is Argo CD's name for the cluster that it runs on")
                .at(&name.span)
                .hint("choose another name"),
        );
    }
    server.to_owned()
}

fn is_server_url(url: &str) -> bool {
    let Some(("https" | "http", address)) = url.split_once("://") else {
        return false;
    };
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/[]%~".contains(&byte);
    !address.is_empty() && address.bytes().all(is_allowed)
}

/// The finding for a zone with no cluster at all.
pub fn none_declared(zone: &spec::Zone) -> Finding {
    UNKNOWN_CLUSTER
        .finding("the zone has no cluster")
        .at(&zone.clusters.span)
        .hint("add one under `clusters`, with its `kubernetes` version")
}

/// The finding for a reference to a cluster that is not among the `known`.
pub fn unknown<'a>(name: &Text, known: impl Iterator<Item = &'a Text>) -> Finding {
    UNKNOWN_CLUSTER
        .finding(format!("no cluster named `{name}`"))
        .at(&name.span)
        .suggest(name, known)
}
