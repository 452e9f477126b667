//! What a project's own file may not do. The project's team writes that file, while the platform
//! team keeps zone.yaml, so a project must not be able to undo what zone.yaml sets.

use super::layers::Layers;
use crate::text::yaml::{Map, Record};
use crate::text::{Finding, Findings, Span, Text, code};
use crate::zone::spec::{self, Settings};

code! {
    pub ZONE_FILE_ONLY {
        name: "zone-file-only",
        severity: Error,
        waivable: false,
        finds: "A project's own file sets a field that only zone.yaml may set, overrides one of \
                its labels, annotations or variables, waives an error, or seals a file from \
                outside the repository.",
        why: "Whoever may edit one project's file must not be able to weaken that project's \
              isolation, or to reach beyond it.",
        example: "
            # zones/acme/projects/shop.yaml
            allowSopsSecrets: true
        ",
        fix: "Set it in zone.yaml, under `projects.<name>`. The two files are merged.",
    }
}

/// The platform gives a meaning to labels and annotations under these.
const PLATFORM_DOMAINS: [&str; 5] = [
    "kubernetes.io",
    "k8s.io",
    "openshift.io",
    "cattle.io",
    "istio.io",
];

/// Refuses each field that the spec marks `#[only_in = "zone.yaml"]`, unless it is written there.
pub fn check_fields(
    zone: &spec::Zone,
    name: &Text,
    project: &spec::Project,
    findings: &mut Findings,
) {
    let zone_file = zone.file();
    let of_environments = project
        .environments
        .iter()
        .flat_map(|(_, environment)| environment.restricted_values());

    for value in project.restricted_values().chain(of_environments) {
        if value.only_in == "zone.yaml" && !zone.is_asked_by_project(value.span) {
            continue;
        }
        let hint = format!("set it in {zone_file}, under `projects.{name}`; the two are merged");
        let message = format!("a project's own file cannot set `{}`", value.key());
        findings.push(at_request(ZONE_FILE_ONLY.finding(message), value.span).hint(hint));
    }
}

/// Points at what a project's file asks for: at the value, or at the `use` and then at the preset.
pub fn at_request(finding: Finding, span: &Span) -> Finding {
    match span.inclusion() {
        Some(inclusion) => finding
            .at(span.asked_at())
            .also(span, format!("in {}", inclusion.what)),
        None => finding.at(span),
    }
}

/// Refuses a label, an annotation or a variable in a project's file, if zone.yaml sets the same key
/// or the platform reads it. Other projects' selectors and the zone's overlays rely on those keys.
pub fn check_keys(zone: &spec::Zone, settings: &Layers<Settings>, findings: &mut Findings) {
    check_map(zone, &settings.of(|level| &level.labels), findings);
    check_map(zone, &settings.of(|level| &level.annotations), findings);
    check_map(zone, &settings.of(|level| &*level.vars), findings);
}

fn check_map<V>(zone: &spec::Zone, maps: &Layers<Map<V>>, findings: &mut Findings) {
    let zone_file = zone.file();
    let (zone_keys, project_keys): (Vec<&Text>, Vec<&Text>) = maps
        .iter()
        .flat_map(Map::names)
        .partition(|key| !zone.is_asked_by_project(&key.span));

    for key in project_keys {
        let overridden = zone_keys.iter().find(|other| other.value == key.value);
        let refused = if let Some(overridden) = overridden {
            let message = format!("a project's own file cannot override `{key}`");
            at_request(ZONE_FILE_ONLY.finding(message), &key.span)
                .also(&overridden.span, "set here")
        } else if is_platform_key(key) {
            let message =
                format!("a project's own file cannot set `{key}`, which the platform reads");
            at_request(ZONE_FILE_ONLY.finding(message), &key.span)
        } else {
            continue;
        };
        findings.push(refused.hint(format!("set it in {zone_file}, under the project")));
    }
}

fn is_platform_key(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else {
        return false;
    };
    // Kubernetes recommends the labels under `app.kubernetes.io` to everyone.
    domain != "app.kubernetes.io" && PLATFORM_DOMAINS.iter().any(|end| domain.ends_with(end))
}
