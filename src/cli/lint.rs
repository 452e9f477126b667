//! `zonegen lint`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Answer, ZoneChoice, output};
use crate::kube::Manifest;
use crate::repo::workspace::Workspace;
use crate::rules::{self, Surroundings, Violation};
use crate::text::yaml::{self, Node};
use crate::text::{Findings, Result, count, error};

const JSON_VERSION: u32 = 1;

/// Check any rendered manifests for hook order, network and Pod Security
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  helm template api ./chart | zonegen lint -
  helm template api ./chart | zonegen lint --env shop/dev -
  zonegen lint --format json manifests/*.yaml")]
pub struct Args {
    /// Files of manifests, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Judge against this environment's policies, Pod Security level, quota and AppProject
    #[arg(long, value_name = "PROJECT/ENV")]
    env: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: output::Format,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let documents = read(&args.files)?;
    let nodes: Vec<&Node> = documents.iter().flat_map(Node::unlisted).collect();
    let values: Vec<Value> = nodes.iter().map(|node| node.to_value()).collect();
    if let Some((node, _)) = nodes
        .iter()
        .zip(&values)
        .find(|(_, it)| ["", "List"].contains(&it.kind()) || it["apiVersion"].is_null())
    {
        let hint = "lint reads rendered manifests, each with `apiVersion` and `kind`, as `helm template` prints them";
        return Err(error("this is not a manifest")
            .at(&node.span)
            .hint(hint)
            .into());
    }
    let manifests: Vec<&Value> = values.iter().collect();
    let findings = match &args.env {
        None => rules::lint(&manifests, &Surroundings::default()),
        Some(reference) => {
            let compiler = args.zone.load(workspace)?;
            let environment = compiler.zone.environment_named(reference)?;
            let unit = compiler.environment(environment)?;
            rules::lint(
                &manifests,
                &crate::compile::check::surroundings(&compiler.zone, environment, &unit),
            )
        }
    };
    match args.format {
        output::Format::Json => {
            let listed: Value = findings
                .iter()
                .map(|it| to_json(it, &nodes, &values))
                .collect();
            output::print(format!(
                "{:#}\n",
                json!({"version": JSON_VERSION, "findings": listed})
            ))?;
        }
        output::Format::Text => {
            output::print(
                findings
                    .iter()
                    .map(|finding| to_text(finding, &nodes, &values))
                    .collect::<String>(),
            )?;
            output::note(&format!(
                "{} in {}",
                count(findings.len(), "finding"),
                count(nodes.len(), "object")
            ));
        }
    }
    Ok(if findings.is_empty() {
        Answer::Yes
    } else {
        Answer::Findings
    })
}

/// A rendered chart holds Secrets, so no line of it is ever quoted.
fn read(files: &[PathBuf]) -> Result<Vec<Node>> {
    let mut findings = Findings::default();
    let parsed = files.iter().filter_map(|path| {
        findings.keep(super::input::source(path).and_then(|it| yaml::parse(it.private())))
    });
    // `helm template oci://...` says what it fetched on standard output.
    let is_helms_note = |it: &Node| it.get("Pulled").is_some() && it.get("kind").is_none();
    let documents: Vec<Node> = parsed.flatten().filter(|it| !is_helms_note(it)).collect();
    findings.checkpoint()?;
    if documents.is_empty() {
        return Err(error("there is no manifest to lint")
            .hint("did the command before the pipe fail?")
            .into());
    }
    Ok(documents)
}

fn to_text(finding: &Violation, nodes: &[&Node], values: &[Value]) -> String {
    let span = &nodes[finding.object].nearest(&finding.pointer).span;
    let other = finding
        .other
        .map(|other| format!("  {} is at {}\n", values[other].title(), nodes[other].span));
    let Violation {
        code,
        message,
        hint,
        ..
    } = finding;
    crate::text::redact(&format!(
        "{span}:{}: {message} [{code}]\n{}  help: {hint}\n",
        span.column(),
        other.unwrap_or_default()
    ))
}

fn to_json(finding: &Violation, nodes: &[&Node], values: &[Value]) -> Value {
    let place = |index: usize, pointer: &str| {
        let span = &nodes[index].nearest(pointer).span;
        json!({"object": values[index].title(), "file": span.file(), "line": span.line(), "column": span.column()})
    };
    let mut listed = json!({"code": finding.code, "message": finding.message, "hint": finding.hint, "pointer": finding.pointer});
    yaml::merge(&mut listed, &place(finding.object, &finding.pointer));
    listed["related"] = finding.other.map(|other| place(other, "")).into();
    listed
}
