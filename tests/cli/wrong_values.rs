//! A wrong value or setting in zone.yaml is refused at its own line, with what to write instead.

use crate::zone::{At, SOURCE, zone_replacing, zone_with};

/// A piece of the zone that is right, for a test to replace with ones that are wrong.
struct InPlaceOf(&'static str);

impl InPlaceOf {
    #[track_caller]
    fn refuses(&self, wrong: &str, message: &str) {
        zone_replacing(self.0, wrong).is_refused_at(wrong, &[message]);
    }
}

/// Adds one line to the zone, and asserts that the error points at it.
#[track_caller]
fn assert_line_refused(place: At, line: &str, message: &str) {
    zone_with(place, line).is_refused_at(line, &[message]);
}

#[test]
fn the_head_of_the_file_names_the_format_and_the_folder() {
    let api_version = InPlaceOf("apiVersion: zonegen/v1");
    api_version.refuses("apiVersion: zonegen/v2", "upgrade zonegen");
    api_version.refuses("apiVersion: ''", "zonegen/v1");

    InPlaceOf("kind: Zone").refuses("kind: zone", "kind: Zone");
    InPlaceOf("name: acme").refuses("name: other", "rename the folder");
}

#[test]
fn memory_is_a_size_with_a_unit() {
    let memory = InPlaceOf("memory: 4Gi");
    memory.refuses("memory: 4", "did you mean `4Gi`");
    memory.refuses("memory: 512m", "did you mean `512Mi`");
    memory.refuses("memory: 4GB", "is not a size");
    memory.refuses("memory: -4Gi", "is not a size");
}

#[test]
fn a_gpu_cannot_be_split() {
    InPlaceOf("memory: 4Gi").refuses("gpu: 0.5", "whole number");
}

#[test]
fn cpu_is_a_number_of_cores() {
    let cpu = InPlaceOf("cpu: 2");
    cpu.refuses("cpu: 2Gi", "not an amount of CPU");
    cpu.refuses("cpu: -1", "not an amount of CPU");
    cpu.refuses("cpu: 2k", "not an amount of CPU");
    cpu.refuses("cpu: [2]", "expected text, found a list");
    cpu.refuses("cpu: null", "found nothing");
    cpu.refuses("cpu: 1,5", "decimal");
}

#[test]
fn a_cluster_runs_a_supported_version_and_distribution() {
    let version = InPlaceOf(r#""1.34""#);
    version.refuses("1.3", "1.25 or later");
    version.refuses("latest", "unsupported Kubernetes version");

    InPlaceOf("distribution: rke2").refuses("distribution: eks", "`vanilla`, `rke2`");
}

#[test]
fn a_recipient_is_an_age_key() {
    InPlaceOf("recipients: [").refuses("recipients: [age1nonsense, ", "age");
}

#[test]
fn one_group_is_still_a_list() {
    InPlaceOf("[/shop/devops]").refuses("/shop/devops", "expected a list");
}

#[test]
fn a_source_names_one_repository_and_a_revision() {
    let repo = InPlaceOf("https://git.example.com/shop/api.git");
    repo.refuses("https://git.example.com/*", "no wildcard");

    InPlaceOf("revision: main").refuses("revision: --force", "invalid revision");
}

#[test]
fn a_sources_paths_stay_in_its_repository() {
    let path = InPlaceOf("path: chart");
    path.refuses("path: ../chart", "leaves the repository");
    path.refuses(
        "path: chart, valueFiles: [../../a.yaml]",
        "leaves the repository",
    );
}

#[test]
fn a_sources_fields_must_go_together() {
    let path = InPlaceOf("path: chart");
    path.refuses("path: chart, chart: api", "`path` or `chart`");
    path.refuses(
        "path: chart, type: kustomize, valueFiles: [a.yaml]",
        "does nothing in a kustomize source",
    );
}

#[test]
fn a_selector_holds_valid_labels() {
    InPlaceOf("selector: { app: api }").refuses("selector: { app: a b }", "invalid label value");
}

#[test]
fn a_secrets_key_has_one_origin_and_a_sensible_length() {
    let origin = InPlaceOf("generate: 32");
    origin.refuses("generate: 4", "8 to 4096");
    origin.refuses("generate: 32, env: X", "exactly one source for its value");
}

#[test]
fn a_secret_has_the_keys_that_its_type_needs() {
    assert_line_refused(At::Dev, "secrets: {empty: {}}", "has no keys");
    assert_line_refused(
        At::Dev,
        "secrets: {web: {type: tls, keys: {tls.crt: manual}}}",
        "`tls.key`",
    );
}

#[test]
fn argo_cds_settings_must_be_complete() {
    assert_line_refused(At::Zone, "argocd: {cluster: mian}", "did you mean `main`?");
    assert_line_refused(At::Zone, "argocd: {ingress: {}}", "argocd.domain");
    assert_line_refused(
        At::Zone,
        "argocd: {credentials: {git: {url: https://git.example.com/}}}",
        "exactly one way to sign in",
    );
}

#[test]
fn the_labels_and_annotations_that_zonegen_sets_are_reserved() {
    for line in [
        "labels: {pod-security.kubernetes.io/enforce: privileged}",
        "annotations: {argocd.argoproj.io/hook: PreSync}",
    ] {
        assert_line_refused(At::Zone, line, "is reserved");
    }
}

#[test]
fn a_server_is_a_url() {
    assert_line_refused(At::Cluster, "server: edge.example.com", "https://host:6443");
}

#[test]
fn a_toleration_is_spelt_as_kubernetes_spells_it() {
    assert_line_refused(
        At::Cluster,
        "scheduling: {tolerations: [{key: gpu, operator: exist}]}",
        "did you mean `Exists`?",
    );
    assert_line_refused(
        At::Cluster,
        "scheduling: {tolerations: [{key: gpu, effect: NoShedule}]}",
        "did you mean `NoSchedule`?",
    );
}

#[test]
fn a_switch_is_true_or_false() {
    assert_line_refused(At::Project, "autosync: sometimes", "`true` or `false`");
}

#[test]
fn weaker_pod_security_needs_a_reason() {
    for line in [
        "podSecurity: baseline",
        "podSecurity: {level: privileged, reason: ' '}",
    ] {
        assert_line_refused(At::Project, line, "needs a reason");
    }
}

#[test]
fn a_project_cannot_join_a_mesh_that_is_not_installed() {
    assert_line_refused(At::Project, "mesh: true", "no service mesh");
}

#[test]
fn container_defaults_fit_the_quota_and_each_other() {
    assert_line_refused(
        At::Project,
        "containerDefaults: {limits: {cpu: 3}}",
        "more than the whole quota",
    );
    assert_line_refused(
        At::Project,
        "containerDefaults: {requests: {cpu: 2}, limits: {cpu: 1}}",
        "more than the limit",
    );
}

#[test]
fn an_app_needs_a_whole_source() {
    assert_line_refused(At::Apps, "web: {}", "has no source");
    assert_line_refused(
        At::Apps,
        "web: {source: {repo: https://git.example.com/web.git}}",
        "lacks `revision`, `path`",
    );
}

#[test]
fn a_misspelt_override_is_not_taken_for_a_new_app() {
    assert_line_refused(
        At::Dev,
        "apps: {aip: {autosync: false}}",
        "did you mean to override `api`?",
    );
}

#[test]
fn an_app_with_network_rules_needs_a_selector() {
    let app = format!("web: {{{SOURCE}, egress: [{{to: internet}}]}}");
    assert_line_refused(At::Apps, &app, "no selector");
}
