//! `zonegen lint`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format::{FindingFormat, Found, Reporter};
use super::{Answer, ZoneChoice, input, output};
use crate::compile::check;
use crate::kube::Version;
use crate::kube::annotations::is_never_applied;
use crate::kube::schema::{Crds, Schemas};
use crate::repo::workspace::Workspace;
use crate::rules::server::Server;
use crate::rules::{self, LintedManifest, Located, Surroundings};
use crate::text::finding::Waiver;
use crate::text::yaml::{self, Node};
use crate::text::{Finding, Findings, Result, count, error};

/// Check any rendered manifests for schemas, hook order, network and Pod Security
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  helm template api ./chart | zonegen lint -
  helm template api ./chart -n shop-dev | zonegen lint --env shop/dev -
  zonegen lint --format json manifests/*.yaml
  zonegen lint --waive latest-tag --waive node-port manifests/*.yaml")]
pub struct Args {
    /// Files of manifests, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check against this environment's policies, Pod Security level, quota and AppProject
    #[arg(long, value_name = "PROJECT/ENV")]
    env: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: FindingFormat,
    /// Leave out the findings of this code; may be repeated
    #[arg(long, value_name = "CODE")]
    waive: Vec<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

struct Outcome {
    found: Found,
    waived: usize,
    objects: usize,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let outcome = match lint(workspace, args) {
        Ok(outcome) => outcome,
        Err(fault) => {
            let mut reporter = Reporter::new(args.format);
            reporter.report(fault);
            args.format.export(&reporter.found, Path::new("."))?;
            return Ok(Answer::Findings);
        }
    };

    let found = &outcome.found;
    if args.format == FindingFormat::Text {
        output::print(found.findings.iter().map(as_text).collect::<String>())?;
        found.note_not_checked();
        output::note(&outcome.summary());
    } else {
        args.format.export(found, Path::new("."))?;
    }

    // A warning fails `lint` too: whoever accepts one says so with a waiver.
    if found.findings.is_empty() {
        Ok(Answer::Yes)
    } else {
        Ok(Answer::Findings)
    }
}

fn lint(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let mut waivers: Vec<Waiver> = args
        .waive
        .iter()
        .map(|code| waiver_for(code))
        .collect::<Result<_>>()?;
    let documents = read_documents(&args.files)?;
    let manifests = LintedManifest::read_all(&documents)?;

    let found = match &args.env {
        None => {
            let schemas = Schemas::of_minor(Version::UNKNOWN.minor);
            judge(&manifests, schemas, &Surroundings::default())
        }
        Some(reference) => {
            let compiler = args.zone.load(workspace)?;
            let environment = compiler.zone.environment_named(reference)?;
            waivers.extend_from_slice(&environment.waivers);
            // A chart is judged by what the namespace enforces, or would.
            compiler.environment(environment)?;
            let unit = compiler.enforced_environment(environment);
            let platform = compiler.platform()?;
            let cluster_policies = platform[environment.cluster].cluster_policies();
            let surroundings = Surroundings {
                cluster_policies: cluster_policies.map(Located::body).collect(),
                ..check::surroundings(&compiler.zone, environment, &unit)
            };
            judge(
                &manifests,
                compiler.schemas(unit.scope).clone(),
                &surroundings,
            )
        }
    };

    let (waived, findings): (Vec<_>, Vec<_>) = found
        .findings
        .into_iter()
        .partition(|finding| finding.is_waived_by(&waivers));
    Ok(Outcome {
        found: Found { findings, ..found },
        waived: waived.len(),
        objects: manifests.len(),
    })
}

/// What the API server would refuse comes first, then what the other rules find.
fn judge(manifests: &[LintedManifest], mut schemas: Schemas, surroundings: &Surroundings) -> Found {
    schemas.apply(Arc::new(Crds::among(manifests.iter().map(Located::body))));
    let server = Server {
        schemas: &schemas,
        may_have_object: false,
    };
    let mut found = Found::default();
    for manifest in manifests {
        if is_never_applied(manifest.body()) {
            continue;
        }
        let mut of_manifest = Findings::default();
        rules::server::check(manifest, server, &mut of_manifest);
        found
            .not_checked
            .extend(of_manifest.not_checked().iter().cloned());
        found.findings.extend(of_manifest.take().findings);
    }
    found.findings.extend(rules::lint(manifests, surroundings));
    found
}

/// The waiver that `--waive NAME` asks for.
fn waiver_for(name: &str) -> Result<Waiver> {
    let codes = rules::codes();
    let Some(code) = codes.iter().find(|code| code.name == name) else {
        let known = codes.iter().map(|code| code.name);
        let unknown = error(format!("lint has no rule with the code `{name}`"));
        return Err(unknown.suggest(name, known).into());
    };
    Ok(Waiver::of(code))
}

/// The YAML documents of all the files.
fn read_documents(files: &[PathBuf]) -> Result<Vec<Node>> {
    let mut faults = Findings::default();
    let mut documents = Vec::new();
    for path in files {
        if let Some(parsed) = faults.ok_or_report(parse(path)) {
            documents.extend(parsed);
        }
    }
    faults.checkpoint()?;

    documents.retain(|document| !is_helms_note(document));
    if documents.is_empty() {
        let empty = error("there is no manifest to lint");
        return Err(empty.hint("did the command before the pipe fail?").into());
    }
    Ok(documents)
}

/// Parses a file, marked as private so that no finding quotes a line of it: a rendered chart holds
/// Secrets.
fn parse(path: &Path) -> Result<Vec<Node>> {
    yaml::parse_as_kubernetes(input::source(path)?.private())
}

/// Whether the document is the `Pulled: ...` note that `helm template oci://...` prints before the
/// manifests.
fn is_helms_note(document: &Node) -> bool {
    document.get("Pulled").is_some() && document.get("kind").is_none()
}

/// `file:line:column: message [code]`, which editors can follow, with the rest indented below.
fn as_text(finding: &Finding) -> String {
    let mut text = String::new();
    if let Some(span) = finding.span() {
        text += &format!("{span}:{}: ", span.column());
    }
    text += &format!("{} [{}]\n", finding.message, finding.code.name);

    for place in &finding.places {
        if let Some(other) = &place.object {
            text += &format!("  {other} is at {}\n", place.span);
        }
    }
    if let Some(hint) = &finding.hint {
        text += &format!("  help: {hint}\n");
    }
    finding.redact(&text)
}

impl Outcome {
    /// `2 findings in 12 objects, 1 waived`.
    fn summary(&self) -> String {
        let findings = count(self.found.findings.len(), "finding");
        let objects = count(self.objects, "object");
        match self.waived {
            0 => format!("{findings} in {objects}"),
            waived => format!("{findings} in {objects}, {waived} waived"),
        }
    }
}
