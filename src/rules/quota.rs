//! Whether the manifests fit the namespace's ResourceQuota, once its LimitRange has filled in what
//! their containers leave out.

use serde_json::Value;

use super::install::{Install, InstallResource, Workload};
use super::report::LintReport;
use super::{Extent, Holder, Located, limit_range, operators};
use crate::kube::annotations::is_hook;
use crate::kube::{Kind, Lenient, Manifest, Quantity, kinds};
use crate::text::finding::{Edit, Remedy};
use crate::text::{code, pointer};

/// In floating point, parts that fit exactly can add up to a little more than the whole.
const ROUNDING_ALLOWANCE: f64 = 1.0 + 1e-9;

/// A Deployment's default for both `maxSurge` and `maxUnavailable`.
const DEFAULT_ROLLING_SHARE: f64 = 0.25;

pub fn check(install: &Install, report: &mut LintReport) {
    for &quota in &install.surroundings.present {
        let spec = &quota.body()["spec"];
        // A quota with scopes counts only some pods.
        let is_for_all = spec["scopes"].is_null() && spec["scopeSelector"].is_null();
        if quota.body().is(kinds::RESOURCE_QUOTA) && is_for_all {
            for (key, limit) in spec["hard"].entries() {
                check_line(&QuotaLine { quota, key, limit }, install, report);
            }
        }
    }
}

code! {
    pub OVER_QUOTA {
        name: "over-quota",
        severity: Error,
        waivable: true,
        finds: "Pods or PersistentVolumeClaims together need more than their environment's \
                ResourceQuota allows. That counts a mesh's sidecars, each autoscaler at its maximum, \
                and the largest Job, or the one more pod that a rolling update cannot do without. \
                `verify` and `lint --env` check this.",
        why: "The API server refuses whichever comes last, so a sync, a release or a scale-up \
              never finishes.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, resources: { limits: { memory: 64Gi } } }]
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Ask for less, or for fewer replicas, or raise the environment's `quota`.",
    }
}

struct QuotaLine<'a> {
    quota: &'a dyn Located,
    /// Such as `requests.cpu`.
    key: &'a str,
    limit: &'a Value,
}

/// What one manifest takes of one line of the quota.
struct Share<'a> {
    resource: InstallResource<'a>,
    /// For as long as it is there.
    lasting: f64,
    /// On top of that, while it runs as a Job or is rolled out.
    passing: f64,
    is_autoscaled: bool,
}

fn check_line(line: &QuotaLine, install: &Install, report: &mut LintReport) {
    let QuotaLine { quota, key, limit } = *line;
    let shares = shares(install, key);

    // What passes can wait its turn, so there need be room for only one at a time.
    let passing = shares.iter().max_by(|a, b| a.passing.total_cmp(&b.passing));
    let lasting: f64 = shares.iter().map(|share| share.lasting).sum();
    let total = lasting + passing.map_or(0.0, |share| share.passing);
    if amount(limit).is_none_or(|limit| total <= limit * ROUNDING_ALLOWANCE) {
        return;
    }
    let size = |share: &Share| share.lasting + share.passing;
    let Some(largest) = shares.iter().max_by(|a, b| size(a).total_cmp(&size(b))) else {
        return;
    };

    let mut counted = Vec::new();
    if install.surroundings.sidecar.is_some() && !key.ends_with("storage") {
        counted.push("their sidecars".to_owned());
    }
    if shares.iter().any(|share| share.is_autoscaled) {
        counted.push("autoscalers at their maximum".to_owned());
    }
    if let Some(rolled) = passing.filter(|share| share.passing > 0.0 && share.lasting > 0.0) {
        counted.push(format!(
            "a rolling update of {}",
            rolled.resource.body.title()
        ));
    }
    let with = if counted.is_empty() {
        String::new()
    } else {
        format!(" with {}", counted.join(" and "))
    };

    let (total, title) = (Quantity::like(total, limit), largest.resource.body.title());
    let limit = Quantity::of(limit).map(|limit| limit.to_string());
    let mut finding = OVER_QUOTA
        .finding(format!(
            "together these manifests need {total} of {key}{with}, and the quota is {}",
            limit.unwrap_or_default()
        ))
        .hint(format!(
            "shrink {title}, the largest, or raise the quota to `{}: {total}`",
            name_in_spec(key)
        ));
    if install.surroundings.is_whole_namespace()
        && let Some(span) = quota.span_of(&pointer::child("/spec/hard", key))
    {
        finding = finding.at(&span);
    }
    if let Holder::Environment(environment) = install.surroundings.holder {
        let keys = ["quota", name_in_spec(key)];
        let edit = Edit::Set(total.to_value());
        finding = finding.mended_by([Remedy {
            reason: Some(format!("the environment needs {total} of {key}{with}")),
            ..Remedy::new(environment.reference(), &keys, edit)
        }]);
    }
    report.add(&largest.resource, "/spec", finding);
}

/// `cpu` for `requests.cpu`, and `gpu` for `requests.nvidia.com/gpu`.
fn name_in_spec(key: &str) -> &str {
    key.rsplit(['.', '/']).next().unwrap_or(key)
}

/// What each manifest takes of the quota's line `key`, such as `requests.cpu`.
fn shares<'a>(install: &Install<'a>, key: &str) -> Vec<Share<'a>> {
    // A line with no bound, such as `pods`, is not checked.
    let Some((bound @ ("requests" | "limits"), name)) = key.split_once('.') else {
        return Vec::new();
    };
    let lasting_share = |resource: &InstallResource<'a>, lasting| Share {
        resource: *resource,
        lasting,
        passing: 0.0,
        is_autoscaled: false,
    };
    // A build counts only the pods and claims that are declared, and not an operator's.
    let is_counted = |resource: &InstallResource| {
        install.surroundings.extent != Extent::Built || !resource.body.is(kinds::CNPG_CLUSTER)
    };
    if name == "storage" {
        let installed = install.installed();
        return installed
            .filter(|resource| is_counted(resource))
            .map(|resource| lasting_share(resource, storage_size(resource.body)))
            .collect();
    }

    let measure = Measure {
        bound,
        name,
        defaults: limit_range::container_defaults(install),
    };
    let mut shares: Vec<Share> = install
        .running()
        .map(|workload| share_of(workload, &measure, install))
        .collect();
    for resource in install.installed() {
        if resource.body.is(kinds::CNPG_CLUSTER) && is_counted(resource) {
            let pod = measure.of_pod(&operators::database_pod(resource.body, "primary")["spec"]);
            shares.push(lasting_share(resource, pod * replicas(resource.body)));
        }
    }
    shares
}

fn share_of<'a>(workload: &Workload<'a>, measure: &Measure, install: &Install) -> Share<'a> {
    let body = workload.body();
    let sidecar = install.sidecar_of(workload);
    let pod = measure.of_pod(&workload.pod.value["spec"])
        + sidecar.map_or(0.0, |sidecar| measure.of_container(&sidecar));

    // A build counts only the pods that are declared.
    let looks_ahead = install.surroundings.extent != Extent::Built && !workload.is_idle();
    let pods = match most_replicas(body, install) {
        Some(most) if looks_ahead => most.max(replicas(body)),
        _ => replicas(body),
    };

    let (lasting, passing) = if workload.is_idle() {
        (0.0, 0.0)
    } else if is_hook(body) || body.is(kinds::JOB) || body.is(kinds::CRON_JOB) {
        (0.0, pod * pods)
    } else if looks_ahead && needs_a_spare_pod(body, pods) {
        (pod * pods, pod)
    } else {
        (pod * pods, 0.0)
    };
    Share {
        resource: workload.resource,
        lasting,
        passing,
        is_autoscaled: pods > replicas(body),
    }
}

/// The most pods that the workload's autoscaler allows, if it has one.
fn most_replicas(workload: &Value, install: &Install) -> Option<f64> {
    install.installed().find_map(|autoscaler| {
        let spec = &autoscaler.body["spec"];
        let target = &spec["scaleTargetRef"];
        // KEDA's target is a Deployment unless it says otherwise.
        let kind = target["kind"].as_str().unwrap_or(kinds::DEPLOYMENT.name);
        if kind != workload.kind() || target["name"] != workload.name() {
            None
        } else if autoscaler.body.is(kinds::HORIZONTAL_POD_AUTOSCALER) {
            spec["maxReplicas"].as_f64()
        } else if autoscaler.body.group() == "keda.sh" {
            spec["maxReplicaCount"].as_f64()
        } else {
            None
        }
    })
}

/// Whether it is a Deployment that stops no old pod until a new one runs. Any other update makes its
/// own room.
fn needs_a_spare_pod(workload: &Value, replicas: f64) -> bool {
    let strategy = &workload["spec"]["strategy"];
    let pods = |field: &str| match &strategy["rollingUpdate"][field] {
        Value::Number(number) => number.as_f64().unwrap_or_default(),
        Value::String(text) => {
            let percent = text.trim_end_matches('%').parse::<f64>();
            replicas * percent.unwrap_or_default() / 100.0
        }
        _ => replicas * DEFAULT_ROLLING_SHARE,
    };
    workload.is(kinds::DEPLOYMENT)
        && strategy["type"] != "Recreate"
        && pods("maxUnavailable") < 1.0
        && pods("maxSurge") > 0.0
}

/// One line of the quota that counts what containers ask for.
struct Measure<'a> {
    /// `requests` or `limits`.
    bound: &'a str,
    /// `cpu`, `memory` and the like.
    name: &'a str,
    /// The LimitRange's item for containers.
    defaults: &'a Value,
}

impl Measure<'_> {
    /// What one pod takes at its peak. Init containers run one at a time before the others, each
    /// beside the sidecars that are listed before it. What the pod asks for as a whole stands in
    /// for all of them.
    fn of_pod(&self, spec: &Value) -> f64 {
        if let Some(whole) = amount(&spec["resources"][self.bound][self.name]) {
            return whole;
        }

        let (mut sidecars, mut while_starting) = (0.0, 0.0);
        for container in spec["initContainers"].items() {
            let own = self.of_container(container);
            if container["restartPolicy"] == "Always" {
                sidecars += own;
            } else {
                while_starting = f64::max(while_starting, sidecars + own);
            }
        }

        let containers = spec["containers"].items().iter();
        let running: f64 = containers
            .map(|container| self.of_container(container))
            .sum();
        f64::max(while_starting, sidecars + running)
    }

    /// What one container takes. As in Kubernetes, a missing request falls back to the container's
    /// own limit, and then to the LimitRange's default.
    fn of_container(&self, container: &Value) -> f64 {
        let resources = &container["resources"];
        let defaults = match self.bound {
            "requests" => &self.defaults["defaultRequest"],
            _ => &self.defaults["default"],
        };
        amount(&resources[self.bound][self.name])
            .or_else(|| amount(&resources["limits"][self.name]))
            .or_else(|| amount(&defaults[self.name]))
            .unwrap_or(0.0)
    }
}

/// The size of a PersistentVolumeClaim, or of all those that a StatefulSet or a database makes. 0
/// for the rest.
fn storage_size(manifest: &Value) -> f64 {
    let size = |claim: &Value| amount(&claim["spec"]["resources"]["requests"]["storage"]);
    let spec = &manifest["spec"];
    if manifest.is(kinds::PERSISTENT_VOLUME_CLAIM) {
        return size(manifest).unwrap_or(0.0);
    }
    let each: f64 = if manifest.is(kinds::CNPG_CLUSTER) {
        let volumes = [&spec["storage"], &spec["walStorage"]].into_iter();
        volumes.filter_map(|volume| amount(&volume["size"])).sum()
    } else {
        spec["volumeClaimTemplates"]
            .items()
            .iter()
            .filter_map(size)
            .sum()
    };
    each * replicas(manifest)
}

/// How many of its pods a workload runs at once.
fn replicas(workload: &Value) -> f64 {
    let spec = &workload["spec"];
    let count = |field: &Value| field.as_f64().unwrap_or(1.0);
    let at_once = |job: &Value| {
        let completions = job["completions"].as_f64().unwrap_or(f64::INFINITY);
        count(&job["parallelism"]).min(completions)
    };
    match Kind::of(workload) {
        Some(kind) if kind == kinds::JOB => at_once(spec),
        Some(kind) if kind == kinds::CRON_JOB => at_once(&spec["jobTemplate"]["spec"]),
        Some(kind) if kind == kinds::CNPG_CLUSTER => count(&spec["instances"]),
        _ => count(&spec["replicas"]),
    }
}

fn amount(value: &Value) -> Option<f64> {
    Quantity::of(value).map(|quantity| quantity.amount)
}
