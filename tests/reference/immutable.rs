//! `diff --rendered` says that a field cannot change exactly where the API server refuses the change.

use serde_json::Value;

use crate::support::{Sandbox, documents};

const NAMESPACE: &str = "immutable";

#[test]
#[ignore = "needs the lab"]
fn each_verdict_is_the_api_servers() {
    let sandbox = Sandbox::acme();
    sandbox
        .kubectl(&["create", "namespace", NAMESPACE], "")
        .ok();
    sandbox.git(&["init", "--quiet", "--initial-branch=main", "../repo"]);
    let url = format!("file://{}", sandbox.outside("repo").display());
    sandbox.edit("https://git.example.com/shop/api.git", &url);
    sandbox.edit("path: chart", "path: chart, type: directory");
    sandbox.run(&["build"]).ok();

    let cases = documents(include_str!("immutable.yaml")).remove(0);
    for (number, case) in cases.as_array().unwrap().iter().enumerate() {
        let mut old = case["object"].clone();
        if old["metadata"]["name"].is_null() {
            old["metadata"]["name"] = format!("case-{number}").into();
        }
        sandbox.write("../repo/chart/object.yaml", old.to_string());
        sandbox.git(&["-C", "../repo", "add", "--all"]);
        sandbox.git(&["-C", "../repo", "commit", "--quiet", "--message=Change"]);
        assert_eq!(apply(&sandbox, &["apply"], &old), Ok(()));
        if old["kind"] == "CustomResourceDefinition" {
            sandbox
                .kubectl(
                    &["wait", "--for=condition=Established", "-f-"],
                    &old.to_string(),
                )
                .ok();
        }

        for (list, is_risk) in [
            ("refused", true),
            ("ignored", true),
            ("accepted", false),
            ("reconciled", false),
        ] {
            for patch in case[list].as_array().into_iter().flatten() {
                let mut new = old.clone();
                json_patch::merge(&mut new, patch);
                let answer = match list {
                    "reconciled" => apply(&sandbox, &["auth", "reconcile"], &new),
                    _ => apply(&sandbox, &["apply", "--dry-run=server"], &new),
                };
                assert_eq!(answer.is_err(), list == "refused", "{new}: {answer:?}");

                sandbox.write("../repo/chart/object.yaml", new.to_string());
                let source = format!("--source={url}=../repo");
                let diff = sandbox
                    .run(&["diff", "--rendered", "--format=json", &source])
                    .ok()
                    .stdout;
                assert_eq!(
                    diff.contains(r#""kind": "immutable""#),
                    is_risk,
                    "{new}: {diff}"
                );
            }
        }
    }
}

/// Applies it in the way that its annotation asks Argo CD to.
fn apply(sandbox: &Sandbox, command: &[&str], object: &Value) -> Result<(), String> {
    let mut arguments = [command, &["--namespace", NAMESPACE, "-f-"]].concat();
    if object["metadata"].to_string().contains("ServerSideApply") {
        arguments.push("--server-side");
    }
    let run = sandbox.kubectl(&arguments, &object.to_string());
    if run.stderr.contains("is invalid") {
        return Err(run.stderr);
    }
    assert_eq!(run.code, Some(0), "{object}: {}", run.stderr);
    Ok(())
}
