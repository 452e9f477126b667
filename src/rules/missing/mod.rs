//! What a pod needs to start, and nothing in its namespace provides. Only a whole namespace can be
//! judged so.

mod remedy;

use serde_json::Value;

use super::Holder;
use super::field::Field;
use super::install::{DEFAULT_ACCOUNT, Install, InstallResource, Workload};
use super::needs::{self, Need, Purpose};
use super::operators::{self, Made};
use super::report::LintReport;
use crate::kube::kinds::{self, CONFIG_MAP, SECRET, SERVICE_ACCOUNT};
use crate::kube::{Lenient, Manifest};
use crate::text::{Finding, code, nearest, quoted_choices};
use crate::zone::model::Secret;

/// The ConfigMaps that Kubernetes, Istio and OpenShift put in every namespace.
const EVERYWHERE: [&str; 3] = [
    "kube-root-ca.crt",
    "istio-ca-root-cert",
    "openshift-service-ca.crt",
];

pub fn check(install: &Install, report: &mut LintReport) {
    for workload in install.running() {
        // Of any other namespace, zonegen knows too little.
        if workload.body().namespace() != install.surroundings.namespace() {
            continue;
        }
        let needs = needs::to_start(workload);
        for (position, need) in needs.iter().enumerate() {
            let provider = install.installed().find(|other| {
                need.is_met_by(other.body) && workload.shares_namespace_with(other.body)
            });
            let is_first = !needs[..position]
                .iter()
                .any(|earlier| earlier.is_same_object(need));
            match provider {
                Some(provider) => {
                    for (key, finding) in missing_keys(need, provider, workload, install) {
                        report.add(&workload.resource, &key.pointer, finding);
                    }
                }
                None if is_first => report_missing(&needs[position..], workload, install, report),
                None => {}
            }
        }
        require_pull_secret(workload, install, report);
    }
}

code! {
    pub MISSING_SECRET {
        name: "missing-secret",
        severity: Error,
        waivable: true,
        finds: "A pod needs a Secret that no chart, claim or entry of `secrets` provides. Where an \
                operator or a Job may make it, or the pod starts without it, this is a warning.",
        why: "The pod never starts.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, envFrom: [secretRef: { name: mail }] }]
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Declare it under `secrets`, with its `keys`, or with `external: true` if something \
              else makes it.",
    }
}

code! {
    MISSING_OBJECT {
        name: "missing-object",
        severity: Error,
        waivable: true,
        finds: "A pod needs a ConfigMap, a ServiceAccount or a PersistentVolumeClaim that nothing \
                in its environment provides. Where an operator or a Job may make it, this is a \
                warning.",
        why: "The pod is never made, or never starts.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec: { serviceAccountName: api }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Have the chart make it, list it under the app's `preSync.claims`, or correct its name.",
    }
}

/// Reports the first of `needs`. The others may ask for more keys of the same object.
fn report_missing(needs: &[Need], workload: &Workload, install: &Install, report: &mut LintReport) {
    let Some(need) = needs.first() else {
        return;
    };
    if is_there_anyway(need, workload, install) {
        return;
    }
    let same: Vec<&Need> = needs
        .iter()
        .filter(|other| other.is_same_object(need))
        .collect();

    let (title, kind, name) = (workload.body().title(), need.kind.name, need.name);
    let message = format!("{title} needs {kind}/{name}, which nothing provides");
    let mut finding = if need.kind == SECRET {
        MISSING_SECRET.finding(message)
    } else {
        MISSING_OBJECT.finding(message)
    };
    finding = finding.hint(hint_for(need, &same, install));
    if need.kind == SECRET {
        let keys = same
            .iter()
            .flat_map(|need| remedy::keys_read(need, workload));
        finding = finding.mended_by(keys.filter_map(|key| remedy::declare_key(name, key, install)));
    }

    if workload.is_idle() || !same.iter().any(|need| holds_up(need, workload)) {
        // Nobody who installs a chart of the catalogue could mend it.
        if matches!(install.surroundings.holder, Holder::Addon(addon) if !addon.has_own_chart) {
            return;
        }
        finding = finding.in_doubt("though no pod waits for it");
    } else if let Some(doubt) = install.doubt_of(made_as(need)) {
        finding = finding.in_doubt(doubt);
    }
    report.add(&workload.resource, &need.pointer, finding);
}

fn made_as(need: &Need) -> Made {
    match need.kind {
        kind if kind == SECRET => Made::Secrets,
        kind if kind == CONFIG_MAP => Made::ConfigMaps,
        kind if kind == SERVICE_ACCOUNT => Made::Accounts,
        _ => Made::Claims,
    }
}

/// Whether the object comes about with no manifest of its own.
fn is_there_anyway(need: &Need, workload: &Workload, install: &Install) -> bool {
    let mut external = install.surroundings.external_secrets().iter();
    let is_known = match made_as(need) {
        Made::Secrets => external.any(|name| name.value == need.name),
        Made::ConfigMaps => EVERYWHERE.contains(&need.name),
        Made::Accounts => need.name == DEFAULT_ACCOUNT,
        _ => install
            .running()
            .any(|other| makes_claim(other.body(), need.name)),
    };
    is_known || is_replaced_by_claim_template(need, workload) || is_named_by_a_maker(need, install)
}

fn makes_claim(stateful_set: &Value, claim: &str) -> bool {
    let mut templates = stateful_set["spec"]["volumeClaimTemplates"].items().iter();
    templates.any(|template| {
        let start = format!("{}-{}-", template.name(), stateful_set.name());
        claim
            .strip_prefix(&start)
            .is_some_and(|ordinal| ordinal.parse::<u32>().is_ok())
    })
}

fn is_replaced_by_claim_template(need: &Need, workload: &Workload) -> bool {
    let mut templates = workload.body()["spec"]["volumeClaimTemplates"]
        .items()
        .iter();
    templates.any(|template| need.purpose == Purpose::Volume(template.name()))
}

/// Whether something that could make the object is given its name: an unknown operator's object,
/// or the command of a pod in a namespace where a role allows that.
fn is_named_by_a_maker(need: &Need, install: &Install) -> bool {
    let may_create = install
        .objects()
        .any(|role| operators::grants(role, made_as(need), &["create"]));
    let is_in_command = |container: &Value| {
        let variables = container["env"].items().iter();
        let mut values = variables.map(|variable| &variable["value"]);
        mentions(&container["command"], need.name)
            || mentions(&container["args"], need.name)
            || values.any(|value| mentions(value, need.name))
    };
    let mut containers = install.running().flat_map(|workload| &workload.containers);

    // Labels often repeat a release's name. An operator does name what it makes after its object.
    let is_given_to_operator = |object: &Value| {
        operators::is_unknown(object)
            && (object.name() == need.name || mentions(&object["spec"], need.name))
    };

    install.objects().any(is_given_to_operator)
        || (may_create && containers.any(|container| is_in_command(container.value)))
}

fn mentions(value: &Value, name: &str) -> bool {
    let ends_name = |letter: char| !letter.is_ascii_alphanumeric() && !"-.".contains(letter);
    match value {
        Value::String(text) => text.split(ends_name).any(|word| word == name),
        Value::Array(items) => items.iter().any(|item| mentions(item, name)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, name)),
        _ => false,
    }
}

/// The kubelet pulls without a missing pull secret, and leaves out a volume that nothing mounts.
fn holds_up(need: &Need, workload: &Workload) -> bool {
    match need.purpose {
        Purpose::Identity | Purpose::Environment => true,
        Purpose::ImagePull => false,
        // The scheduler waits for every claim.
        Purpose::Volume(_) if need.kind == kinds::PERSISTENT_VOLUME_CLAIM => true,
        Purpose::Volume(volume) => workload.mounts(volume),
    }
}

/// `same` are all of the pod's needs for this one object.
fn hint_for(need: &Need, same: &[&Need], install: &Install) -> String {
    let mut known = Vec::new();
    for object in install.objects() {
        if object.is(need.kind) {
            known.push(object.name().to_owned());
        } else if need.kind == SECRET {
            known.extend(operators::secrets_of(object));
        }
    }
    let meant = match nearest(need.name, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`? If not, "),
        None => String::new(),
    };

    let name = need.name;
    if need.kind != SECRET {
        let other_way = match install.surroundings.holder {
            Holder::Addon(_) => "the add-on's `resources`",
            _ => "the app's `preSync.claims`",
        };
        return format!("{meant}have the chart make it, or add it to {other_way}");
    }
    let mut keys: Vec<String> = (same.iter().flat_map(|need| &need.keys))
        .map(|key| format!("{}: manual", key.text()))
        .collect();
    keys.sort();
    keys.dedup();
    let fields = match need.purpose {
        Purpose::ImagePull => "type: dockerconfigjson, registry: HOST".to_owned(),
        _ if keys.is_empty() => "keys: { KEY: manual }".to_owned(),
        _ => format!("keys: {{ {} }}", keys.join(", ")),
    };
    format!(
        "{meant}add `{name}: {{ {fields} }}` under `secrets`, or `{name}: {{ external: true }}` if \
         something else makes it"
    )
}

code! {
    MISSING_KEY {
        name: "missing-key",
        severity: Error,
        waivable: true,
        finds: "A pod needs a key that its Secret or ConfigMap does not have. Where a Job may add \
                the key, this is a warning.",
        why: "The pod never starts.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers:
                - name: api
                  env: [{ name: DB_USER, valueFrom: { secretKeyRef: { name: db, key: user } } }]
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Add the key to the secret's `keys`, or have the chart ask for one that is there.",
    }
}

/// A finding for each field of the workload that asks for a key that `provider` lacks.
fn missing_keys<'a>(
    need: &'a Need,
    provider: &InstallResource,
    workload: &Workload,
    install: &Install,
) -> Vec<(&'a Field<'a>, Finding)> {
    let mut sealed = install.surroundings.sealed_secrets().iter();
    let sealed = sealed.find(|secret| need.kind == SECRET && secret.name.value == need.name);
    let Some(known) = sealed
        .map(Secret::sealed_keys)
        .or_else(|| keys_of(provider.body))
    else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    for field in &need.keys {
        let key = field.text();
        if known.contains(&key) {
            continue;
        }
        let (title, kind, name) = (workload.body().title(), need.kind.name, need.name);
        let message = format!("{title} needs the key `{key}`, which {kind}/{name} lacks");
        let mut finding = with_key_hint(MISSING_KEY.finding(message), key, &known, sealed);
        if sealed.is_some() {
            finding = finding.mended_by(remedy::declare_key(name, key, install));
        }

        // The SOPS operator would undo a change to a sealed secret.
        let may_change = |role: &InstallResource| {
            sealed.is_none() && operators::grants(role.body, made_as(need), &["patch", "update"])
        };
        if workload.is_idle() || !holds_up(need, workload) {
            finding = finding.in_doubt("though no pod waits for it");
        } else if let Some(role) = install.installed().find(|role| may_change(role)) {
            finding = finding.in_doubt(&format!("unless {} is used to add it", role.body.title()));
        }
        findings.push((field, finding));
    }
    findings
}

/// `None` where an operator or the cluster decides them.
fn keys_of(provider: &Value) -> Option<Vec<&str>> {
    let is_filled_later = provider["type"] == "kubernetes.io/service-account-token"
        || !provider
            .annotation("service.beta.openshift.io/inject-cabundle")
            .is_empty();
    if !(provider.is(SECRET) || provider.is(CONFIG_MAP)) || is_filled_later {
        return None;
    }
    let fields = ["data", "stringData", "binaryData"].into_iter();
    let entries = fields.flat_map(|field| provider[field].entries());
    let keys: Vec<&str> = entries.map(|(key, _)| key.as_str()).collect();
    // A chart ships an empty one for something else to fill.
    (!keys.is_empty()).then_some(keys)
}

fn with_key_hint(finding: Finding, key: &str, known: &[&str], sealed: Option<&Secret>) -> Finding {
    let Some(secret) = sealed else {
        return finding.suggest(key, known);
    };
    let hint = format!(
        "add `{key}: manual` to its `keys`, or have the chart ask for {}",
        quoted_choices(known)
    );
    finding
        .also(&secret.name.span, "the secret is declared here")
        .hint(hint)
}

code! {
    NO_PULL_SECRET {
        name: "no-pull-secret",
        severity: Warning,
        waivable: true,
        finds: "A pod names no pull secret, itself or through its ServiceAccount, though its \
                environment has one for the registry of its image.",
        why: "Unless the image is public, or the nodes have a login of their own, it cannot be pulled.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps: { api: { source: { type: directory } } }
                secrets:
                  registry:
                    type: dockerconfigjson
                    registry: harbor.example.com
                    keys: { username: { value: shop }, password: { generate: 32 } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, image: harbor.example.com/shop/api:1.0 }]
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Name the secret in the chart's values, most often under `imagePullSecrets`.",
    }
}

fn require_pull_secret(workload: &Workload, install: &Install, report: &mut LintReport) {
    let names_one = |holder: &Value| !holder["imagePullSecrets"].items().is_empty();
    let mut accounts = install.objects();
    if names_one(&workload.pod.value["spec"])
        || accounts.any(|account| {
            account.is(SERVICE_ACCOUNT)
                && account.name() == workload.account()
                && names_one(account)
        })
    {
        return;
    }

    for container in &workload.containers {
        let image = container.get("/image");
        let mut secrets = install.surroundings.sealed_secrets().iter();
        let login =
            secrets.find(|secret| secret.registry.is_some() && secret.may_pull(image.text()));
        if let Some(login) = login {
            let (title, name) = (workload.body().title(), &login.name);
            let finding = NO_PULL_SECRET
                .finding(format!("{title} pulls {} with no pull secret", image.text()))
                .hint(format!(
                    "give its pod `imagePullSecrets: [{{ name: {name} }}]`, through the chart's values"
                ));
            return report.add(&workload.resource, &image.pointer, finding);
        }
    }
}
