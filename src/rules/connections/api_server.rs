//! Pods that are given rights on the API server, and no way to reach it.

use serde_json::Value;

use super::{Scene, WantedRule};
use crate::kube::annotations::is_hook;
use crate::kube::pods::Pods;
use crate::kube::traffic::{Direction, Flow, Peer};
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::install::{Install, Workload};
use crate::rules::needs::{BINDINGS, has_subject, is_role};
use crate::rules::report::LintReport;
use crate::text::{Finding, code};

code! {
    NO_API_SERVER {
        name: "no-api-server",
        severity: Error,
        waivable: true,
        finds: "A pod's ServiceAccount is bound to a role, and no rule lets the pod reach the API \
                server. This is an error for a hook that has the account to itself. Another pod may \
                never use its rights, so there it is a warning. `verify` and `lint --env` check this.",
        why: "The pod's calls time out, and a hook that fails stops the sync.",
        example: "
            # manifests.yaml
            apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: { name: setup }
            roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
            subjects: [{ kind: ServiceAccount, name: setup }]
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: setup }
            spec: { serviceAccountName: setup }
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Add `{ to: api-server }` to the `egress` of an app whose `selector` matches the pod.",
    }
}

pub fn check(scene: &Scene, report: &mut LintReport) {
    let install = scene.install;
    for workload in install.running() {
        if workload.resource.located.is_built() || workload.is_idle() {
            continue;
        }
        let Some(binding) = useful_binding(workload, install) else {
            continue;
        };
        let Some(pods) = Pods::of(workload.body()) else {
            continue;
        };
        if !has_token(workload, install) || !is_cut_off(&pods, scene) {
            continue;
        }

        let (title, binding) = (&pods.title, binding.title());
        let mut finding = with_egress(
            NO_API_SERVER.finding(format!(
                "{title} has rights through {binding}, and cannot reach the API server"
            )),
            &pods,
            scene,
        );
        let users = install
            .running()
            .filter(|other| other.account() == workload.account());
        if !is_hook(workload.body()) || users.count() > 1 {
            finding = finding.in_doubt("should it use them");
        }
        // A chart that makes a role for a pod means it to be used.
        if !scene.cluster.profile.api_server.is_empty() {
            finding = finding.mended_by(wanted_rule().remedy(&pods, &scene.network));
        }
        let account = workload.pod.get("/spec/serviceAccountName");
        report.add(&workload.resource, &account.pointer, finding);
    }
}

pub(super) fn with_egress(finding: Finding, pods: &Pods, scene: &Scene) -> Finding {
    let mut finding = scene.with_rule(finding, pods, &wanted_rule());
    if scene.cluster.profile.api_server.is_empty()
        && let Some(hint) = &mut finding.hint
    {
        hint.push_str(", and give the cluster its `apiServer`");
    }
    finding
}

fn wanted_rule() -> WantedRule<'static> {
    WantedRule {
        direction: Direction::Egress,
        peer: "api-server".into(),
        port: None,
    }
}

/// A binding of the pod's account, unless its role is known to allow no request.
fn useful_binding<'a>(workload: &Workload, install: &Install<'a>) -> Option<&'a Value> {
    install.objects().find(|binding| {
        BINDINGS.into_iter().any(|kind| binding.is(kind))
            && has_subject(binding, workload.account())
            && !allows_no_request(binding["roleRef"]["name"].text(), install)
    })
}

/// The verb `use` is for security policies, which the server asks about by itself.
fn allows_no_request(role_name: &str, install: &Install) -> bool {
    if role_name.starts_with("system:openshift:scc:") {
        return true;
    }
    install.objects().any(|role| {
        let rules = role["rules"].items().iter();
        let mut verbs = rules.flat_map(|rule| rule["verbs"].items());
        is_role(role)
            && role.name() == role_name
            && role["aggregationRule"].is_null()
            && verbs.all(|verb| verb == "use")
    })
}

fn has_token(workload: &Workload, install: &Install) -> bool {
    const SETTING: &str = "automountServiceAccountToken";
    let account = install.find(kinds::SERVICE_ACCOUNT, workload.account());

    let spec = &workload.pod.value["spec"];
    let is_mounted = spec[SETTING]
        .as_bool()
        .or_else(|| account?.body[SETTING].as_bool());
    let volumes = spec["volumes"].items().iter();
    let mut sources = volumes.flat_map(|volume| volume["projected"]["sources"].items());
    is_mounted != Some(false) || sources.any(|source| source["serviceAccountToken"].is_object())
}

/// Whether no rule can let the pods reach the API server.
pub(super) fn is_cut_off(pods: &Pods, scene: &Scene) -> bool {
    let profile = &scene.cluster.profile;
    let local = scene.network.pod(pods);
    let may_reach = |flow: &Flow| {
        // With its address unknown, any rule for addresses may be the one.
        if profile.api_server.is_empty() {
            return !matches!(flow.peer, Peer::Pods { .. });
        }
        let mut servers = profile.api_server.iter().map(|server| server.endpoint());
        servers.any(|server| flow.peer.includes(&server, &local))
            && profile.api_server_ports.iter().all(|port| flow.opens(port))
    };
    let flows = scene.network.flows(pods, Direction::Egress);
    flows.is_some_and(|flows| !flows.iter().any(may_reach))
}
