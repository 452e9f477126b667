//! What zonegen writes is what kubectl reads.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::text;
use crate::tools::{DEV, differences};

fn path(file: &str) -> String {
    format!("out/acme/zone-acme/{DEV}/{file}")
}

#[test]
#[ignore = "needs kubectl"]
fn any_string_survives_as_a_key_a_value_and_an_item() {
    let mut random = fastrand::Rng::with_seed(1);
    let texts: Vec<String> = (0..5000).map(|_| text::random(&mut random)).collect();
    let sandbox = Sandbox::bare("{overlays: [samples]}");
    sandbox.write("overlays/samples/overlay.yaml", "resources: [samples.yaml]");
    let manifest = |(index, texts): (usize, &[String])| {
        let samples = texts
            .iter()
            .map(|it| text::escaped(it))
            .map(|it| format!("  - ? {it}\n    : [{it}, {{k: {it}}}]\n"));
        let samples: String = samples.collect();
        format!(
            "---\napiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: s{index}}}\nsamples:\n{samples}"
        )
    };
    sandbox.write(
        "overlays/samples/samples.yaml",
        texts
            .chunks(100)
            .enumerate()
            .map(manifest)
            .collect::<String>(),
    );
    sandbox.run(&["build"]).ok();

    let read = sandbox
        .kubectl(
            &[
                "label",
                "--local",
                "-o",
                "json",
                "-f",
                &path("resources.yaml"),
                "read=yes",
            ],
            "",
        )
        .ok();
    let mut objects: Vec<Value> = serde_json::Deserializer::from_str(&read.stdout)
        .into_iter()
        .flatten()
        .collect();
    objects.sort_by_key(|it| {
        it["metadata"]["name"].as_str().unwrap()[1..]
            .parse::<usize>()
            .unwrap()
    });
    let samples: Vec<&Value> = objects
        .iter()
        .flat_map(|it| it["samples"].as_array().unwrap())
        .collect();
    assert_eq!(samples.len(), texts.len());
    for (sample, text) in samples.into_iter().zip(&texts) {
        assert_eq!(*sample, json!({text: [text, {"k": text}]}));
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_stores_text_as_text_and_numbers_as_numbers() {
    let sandbox = Sandbox::bare("{namespace: scalars, vars: {day: 20270301}, overlays: [scalars]}");
    sandbox.edit("\"1.34\"", "1.30");
    sandbox.write(
        "overlays/scalars/overlay.yaml",
        "\
resources: [job.yaml.tera]
labels:
  - pairs: {country: \"no\", cache: \"on\", y: 1_000, mode: 0755, version: 1.10, day: 2027-03-01, size: 1e3}
patches:
  - target: {kind: CronJob}
    patch: [{op: add, path: /spec/jobTemplate/spec/activeDeadlineSeconds, value: 20270301}]
",
    );
    sandbox.write(
        "overlays/scalars/job.yaml.tera",
        "\
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  annotations: {day: \"{{ vars.day }}\", at: \"1:30\", empty: \"\"}
spec:
  schedule: \"* * * * *\"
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
",
    );
    sandbox.run(&["build"]).ok();
    assert_eq!(
        sandbox
            .read(&path("resources.yaml"))
            .matches("20270301")
            .count(),
        3,
        "no exponent"
    );
    let create = |file| {
        sandbox
            .kubectl(&["create", "-o", "json", "-f", &path(file)], "")
            .ok()
            .json()
    };
    let (namespace, job) = (create("namespace.yaml"), create("resources.yaml"));

    let labels = json!({
        "country": "no", "cache": "on", "y": "1_000", "mode": "0755",
        "version": "1.10", "day": "2027-03-01", "size": "1e3",
    });
    for (key, value) in labels.as_object().unwrap() {
        assert_eq!(
            [
                &namespace["metadata"]["labels"][key],
                &job["metadata"]["labels"][key]
            ],
            [value; 2]
        );
    }
    assert_eq!(
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce-version"],
        "v1.30"
    );
    for (pointer, value) in [
        ("/metadata/annotations/day", json!("20270301")),
        ("/metadata/annotations/at", json!("1:30")),
        ("/metadata/annotations/empty", json!("")),
        ("/spec/startingDeadlineSeconds", json!(20270301)),
        (
            "/spec/jobTemplate/spec/activeDeadlineSeconds",
            json!(20270301),
        ),
        (
            "/spec/jobTemplate/spec/template/spec/volumes/0/secret/defaultMode",
            json!(0o440),
        ),
    ] {
        assert_eq!(
            differences(pointer, job.pointer(pointer).unwrap(), &value),
            [""; 0]
        );
    }
}

/// `1_000` and `0X1F` are not among them: they are numbers to kubectl, and stay text here, as in YAML 1.2.
#[test]
#[ignore = "needs kubectl"]
fn an_unquoted_scalar_in_a_manifest_means_what_it_means_to_kubectl_or_is_refused() {
    const SCALARS: &str = "0 -0 +1 007 0644 089 0x1F -0x1F 0o17 0b101 1e3 1E3 1.5e-3 1e21 .5 5. -.5 \
        1.10 1:30 2027-03-01 2027-03-01T10:00:00Z 9223372036854775807 18446744073709551615 1.2.3 12e 0x + _1 \
        true True TRUE tRue yes n off ~ null Null nil inf nan";
    let sandbox = Sandbox::bare("{overlays: [sample]}");
    sandbox.write("overlays/sample/overlay.yaml", "resources: [sample.yaml]");
    let read = |path: &str| {
        sandbox
            .kubectl(&["label", "--local", "-o", "json", "-f", path, "a=b"], "")
            .ok()
            .json()
    };
    let write = |scalars: &[&str]| {
        let samples: String = scalars
            .iter()
            .map(|it| format!("  \"{it}\": [{it} ]\n"))
            .collect();
        let manifest = format!(
            "apiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: s}}\nsamples:\n{samples}"
        );
        sandbox.write("overlays/sample/sample.yaml", manifest);
    };
    let mut scalars: Vec<&str> = SCALARS.split(' ').collect();
    write(&scalars);
    let refusals = sandbox.run(&["check"]).exits(1).stderr;
    scalars.retain(|it| !refusals.contains(&format!("error: `{it}` ")));
    assert!(scalars.len() > 30, "{refusals}");
    write(&scalars);
    sandbox.run(&["build"]).ok();
    let (ours, theirs) = (
        read(&path("resources.yaml")),
        read("overlays/sample/sample.yaml"),
    );
    assert_eq!(
        differences("", &ours["samples"], &theirs["samples"]),
        [""; 0]
    );
}
