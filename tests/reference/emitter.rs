//! What zonegen writes is what kubectl reads.

use fastrand::Rng;
use indoc::{formatdoc, indoc};
use serde_json::{Deserializer, Value, json};

use crate::manifests::{differences, name};
use crate::support::Sandbox;
use crate::text::{escaped, random_text};
use crate::zone::built_path;

const SAMPLES_FILE: &str = "overlays/samples/samples.yaml";

/// A zone that copies the objects of [`SAMPLES_FILE`] to shop/dev's `resources.yaml`.
fn zone_with_samples() -> Sandbox {
    let sandbox = Sandbox::with_dev("overlays: [samples]");
    sandbox.write("overlays/samples/overlay.yaml", "resources: [samples.yaml]");
    sandbox
}

/// The start of a manifest, to be followed by the lines of its `samples`.
fn sample_header(name: &str) -> String {
    formatdoc! {"
        ---
        apiVersion: example.com/v1
        kind: Sample
        metadata:
          name: {name}
        samples:
    "}
}

#[test]
#[ignore = "needs kubectl"]
fn any_string_survives_as_a_key_a_value_and_an_item() {
    let mut random = Rng::with_seed(1);
    let texts: Vec<String> = (0..5000).map(|_| random_text(&mut random)).collect();

    let mut manifests = String::new();
    for (index, batch) in texts.chunks(100).enumerate() {
        manifests += &sample_header(&format!("s{index:02}"));
        for text in batch {
            let text = escaped(text);
            // `?` marks a key that may be too long for the short form.
            manifests += &format!("  - ? {text}\n");
            manifests += &format!("    : [{text}, {{k: {text}}}]\n");
        }
    }
    let sandbox = zone_with_samples();
    sandbox.write(SAMPLES_FILE, manifests);
    sandbox.run(&["build"]).ok();

    let printed = sandbox.read_by_kubectl(&built_path("resources.yaml"));
    let mut objects: Vec<Value> = Deserializer::from_str(&printed.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    objects.sort_by_key(|object| name(object).to_owned());
    let samples: Vec<&Value> = objects
        .iter()
        .flat_map(|object| object["samples"].as_array().unwrap())
        .collect();

    assert_eq!(samples.len(), texts.len());
    for (sample, text) in samples.into_iter().zip(&texts) {
        assert_eq!(*sample, json!({text: [text, {"k": text}]}));
    }
}

const SCALARS_OVERLAY: &str = indoc! {r#"
    resources: [job.yaml.tera]
    labels:
      - pairs:
          country: "no"
          cache: "on"
          y: 1_000
          mode: 0755
          version: 1.10
          day: 2027-03-01
          size: 1e3
    patches:
      - target: {kind: CronJob}
        patch: [{op: add, path: /spec/jobTemplate/spec/activeDeadlineSeconds, value: 20270301}]
"#};

const SCALARS_CRON_JOB: &str = indoc! {r#"
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: report
      annotations: {day: "{{ vars.day }}", at: "1:30", empty: ""}
    spec:
      schedule: "* * * * *"
      suspend: true
      startingDeadlineSeconds: {{ vars.day }}
      jobTemplate:
        spec:
          template:
            spec:
              restartPolicy: Never
              securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
              volumes: [{name: key, secret: {secretName: key, defaultMode: 0440}}]
              containers:
                - name: main
                  image: registry.example.com/report:1.0
                  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
"#};

/// Has the API server store one of shop/dev's built files, and returns the object as stored.
fn create(sandbox: &Sandbox, file: &str) -> Value {
    let arguments = ["create", "-o", "json", "-f", &built_path(file)];
    sandbox.kubectl(&arguments, "").ok().json()
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_stores_text_as_text_and_numbers_as_numbers() {
    let sandbox = Sandbox::with_dev(indoc! {"
        namespace: scalars
        vars: {day: 20270301}
        overlays: [scalars]
    "});
    sandbox.edit(r#"kubernetes: "1.34""#, "kubernetes: 1.30");
    sandbox.write("overlays/scalars/overlay.yaml", SCALARS_OVERLAY);
    sandbox.write("overlays/scalars/job.yaml.tera", SCALARS_CRON_JOB);
    sandbox.run(&["build"]).ok();

    let written = sandbox.read(&built_path("resources.yaml"));
    assert_eq!(written.matches("20270301").count(), 3, "no exponent");

    let namespace = create(&sandbox, "namespace.yaml");
    let cron_job = create(&sandbox, "resources.yaml");

    for object in [&namespace, &cron_job] {
        let labels = &object["metadata"]["labels"];
        assert_eq!(labels["country"], "no");
        assert_eq!(labels["cache"], "on");
        assert_eq!(labels["y"], "1_000");
        assert_eq!(labels["mode"], "0755");
        assert_eq!(labels["version"], "1.10");
        assert_eq!(labels["day"], "2027-03-01");
        assert_eq!(labels["size"], "1e3");
    }
    assert_eq!(
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce-version"],
        "v1.30"
    );

    let annotations = &cron_job["metadata"]["annotations"];
    assert_eq!(annotations["day"], "20270301");
    assert_eq!(annotations["at"], "1:30");
    assert_eq!(annotations["empty"], "");

    let job_spec = &cron_job["spec"]["jobTemplate"]["spec"];
    let volume = &job_spec["template"]["spec"]["volumes"][0];
    assert_eq!(cron_job["spec"]["startingDeadlineSeconds"], 20270301);
    assert_eq!(job_spec["activeDeadlineSeconds"], 20270301);
    assert_eq!(volume["secret"]["defaultMode"], 0o440);
}

/// Scalars that zonegen must read as kubectl does. `1_000` and `0X1F` are left out: they are
/// numbers to kubectl, and text to zonegen, as in YAML 1.2.
#[rustfmt::skip]
const UNQUOTED_SCALARS: &[&str] = &[
    "0", "-0", "+1", "007", "0644", "089", "0x1F", "-0x1F", "0o17", "0b101", "1e3", "1E3",
    "1.5e-3", "1e21", ".5", "5.", "-.5", "1.10", "1:30", "2027-03-01", "2027-03-01T10:00:00Z",
    "9223372036854775807", "18446744073709551615", "1.2.3", "12e", "0x", "+", "_1", "true",
    "True", "TRUE", "tRue", "yes", "n", "off", "~", "null", "Null", "nil", "inf", "nan",
];

/// Writes a manifest in which each scalar stands unquoted in a list, with its own text as the key.
fn write_unquoted(sandbox: &Sandbox, scalars: &[&str]) {
    let mut manifest = sample_header("s");
    for scalar in scalars {
        manifest += &format!("  \"{scalar}\": [{scalar} ]\n");
    }
    sandbox.write(SAMPLES_FILE, manifest);
}

#[test]
#[ignore = "needs kubectl"]
fn an_unquoted_scalar_in_a_manifest_means_what_it_means_to_kubectl_or_is_refused() {
    let sandbox = zone_with_samples();
    write_unquoted(&sandbox, UNQUOTED_SCALARS);
    let refusals = sandbox.run(&["check"]).exits(1).stderr;

    let mut accepted = UNQUOTED_SCALARS.to_vec();
    accepted.retain(|scalar| !refusals.contains(&format!("error: `{scalar}` ")));
    assert!(accepted.len() > 30, "{refusals}");

    write_unquoted(&sandbox, &accepted);
    sandbox.run(&["build"]).ok();

    let built = sandbox.read_by_kubectl(&built_path("resources.yaml"));
    let source = sandbox.read_by_kubectl(SAMPLES_FILE);
    let changed = differences(&built.json()["samples"], &source.json()["samples"]);
    assert!(changed.is_empty(), "{changed:#?}");
}
