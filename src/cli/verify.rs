//! `zonegen verify`.

use super::format::{FindingFormat, Reporter};
use super::rendering::{self, SourceArgs};
use super::{Answer, check, output};
use crate::cluster::{Kubectl, LiveCluster};
use crate::repo::progress::Progress;
use crate::repo::publish::{Build, Destination, Options, Permissions};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::live::Estate;
use crate::review::rendered::{Selection, Stage};
use crate::review::verify::{self, PodVerdict, Verdict};
use crate::text::{Findings, Result, Severity, count, error, table};
use crate::zone::model::Environment;

/// Check, then render every app and add-on, and judge each environment as a whole
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen verify
  zonegen verify --only shop/prod --only platform/main
  zonegen verify --only shop --source https://git.example.com/shop/api.git=../api
  zonegen verify --live --context prod --only shop/prod
  zonegen verify --offline --format github")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Only PROJECT[/ENV[/APP]] or platform[/CLUSTER[/ADDON]]; repeatable
    #[arg(long, value_name = "WHAT")]
    only: Vec<String>,
    #[command(flatten)]
    sources: SourceArgs,
    /// Judge what runs in the cluster, in place of the sources, as if the stage were `enforce`
    #[arg(long, conflicts_with_all = ["offline", "source"])]
    live: bool,
    /// The context of your kubeconfig [default: the current one]
    #[arg(long, requires = "live")]
    context: Option<String>,
    /// The zone's cluster that the context leads to; needed where --only spans several
    #[arg(long, requires = "live")]
    cluster: Option<String>,
    /// Fail if a build would seal a secret or add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Allow a deletion from out/<zone>, as for build
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
    /// Also print the findings to standard output, for a program to read
    #[arg(long, value_enum, default_value = "text")]
    format: FindingFormat,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let mut reporter = Reporter::new(args.format);
    let outcome = verify(workspace, args, &mut reporter);
    reporter.conclude(outcome, args.deny_warnings, workspace.root())
}

fn verify(workspace: &Workspace, args: &Args, reporter: &mut Reporter) -> Result<()> {
    let options = Options {
        sealing: if args.locked {
            Sealing::Locked
        } else {
            Sealing::Allowed
        },
        kubernetes: None,
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: false,
    };
    let names = workspace.zones(args.zone.as_deref())?;
    let builds = check::compile(workspace, &names, options, reporter)?;
    // A deletion that needs consent is no reason to leave the charts unjudged.
    let mut refusals = Findings::default();
    for build in &builds {
        refusals.ok_or_report(build.rehearse(Destination::Preview, &permissions, &|_, _| Ok(None)));
    }

    let zones = Vec::from_iter(builds.iter().map(|build| &build.compiler.zone));
    let selection = Selection::parse(&args.only, &zones)?;
    if args.live {
        verify_live(&builds, &selection, args, reporter)?;
        return refusals.checkpoint();
    }
    let sources = args.sources.open(&zones)?;
    let mut summaries = Vec::new();
    for build in &builds {
        let verdict = rendering::verify(&build.compiler, &sources, &selection)?;
        if verdict.environments + verdict.addons > 0 || args.only.is_empty() {
            summaries.push(summary(build, &verdict));
        }
        reporter.report(verdict.findings);
        if !verdict.not_rendered.is_empty() {
            let parts = output::first_few(&verdict.not_rendered);
            output::note(&format!("Not rendered, and so not judged:{parts}"));
        }
        reporter.found.not_checked.extend(verdict.not_checked);
    }
    refusals.ok_or_report(sources.require_local_sources_used());
    refusals.checkpoint()?;

    reporter.found.note_not_checked();
    summaries
        .iter()
        .try_for_each(|line| reporter.print_summary(line))
}

fn verify_live(
    builds: &[Build],
    selection: &Selection,
    args: &Args,
    reporter: &mut Reporter,
) -> Result<()> {
    let (build, environments) = on_one_cluster(builds, selection, args.cluster.as_deref())?;
    let cluster = LiveCluster::connect(Kubectl {
        context: args.context.as_deref(),
    })?;
    let progress = Progress::logged("Reading", environments.len());
    for environment in &environments {
        cluster.namespace(&environment.namespace)?;
        progress.step();
    }
    drop(progress);

    let selection = Selection::Only(
        environments
            .into_iter()
            .map(Environment::reference)
            .collect(),
    );
    let mut verdict = verify::verify(&Stage::new(&build.compiler, &cluster)?, &selection, &|| ());
    verdict.findings.extend(cluster.doubt());

    let summary = pod_table(&verdict.pods) + &summary(build, &verdict);
    reporter.report(verdict.findings);
    reporter.print_summary(&summary)
}

/// The chosen environments, with their zone. One context leads to one cluster.
fn on_one_cluster<'a>(
    builds: &'a [Build],
    selection: &Selection,
    wanted: Option<&str>,
) -> Result<(&'a Build<'a>, Vec<&'a Environment>)> {
    let mut by_cluster = Vec::new();
    for build in builds {
        let zone = &build.compiler.zone;
        for cluster in &zone.clusters {
            if wanted.is_some_and(|name| name != cluster.name.value) {
                continue;
            }
            let mut chosen = Vec::from_iter(&zone.environments);
            chosen.retain(|environment| {
                environment.cluster == cluster.index && selection.touches(&environment.reference())
            });
            if !chosen.is_empty() {
                by_cluster.push((build, chosen));
            }
        }
    }

    if by_cluster.len() > 1 {
        let several = error("the environments are on several clusters, and a context leads to one");
        let hint = "narrow them with --only, --cluster or the zone's name";
        return Err(several.hint(hint).into());
    }
    by_cluster.pop().ok_or_else(|| {
        let none = error("--live judges environments, and none is chosen");
        none.hint("check --only and --cluster").into()
    })
}

fn pod_table(pods: &[PodVerdict]) -> String {
    let mut rows = vec![["ENVIRONMENT", "POD", "WORKLOAD", "ONCE ENFORCED"].map(str::to_owned)];
    for pod in pods {
        let mut outcomes = Vec::new();
        for (verb, codes) in [("breaks", &pod.errors), ("may break", &pod.warnings)] {
            if !codes.is_empty() {
                let codes = Vec::from_iter(codes.iter().copied()).join(", ");
                outcomes.push(format!("{verb}: {codes}"));
            }
        }
        if outcomes.is_empty() {
            outcomes.push("no finding".to_owned());
        }
        rows.push([
            pod.environment.clone(),
            pod.pod.clone(),
            pod.workload.clone(),
            outcomes.join("; "),
        ]);
    }
    table(&rows) + "\n"
}

/// `acme: verified (2 environments, 3 apps, 1 add-on)`, or how many errors there are.
fn summary(build: &Build, verdict: &Verdict) -> String {
    let zone = build.name();
    let errors = verdict.count(Severity::Error);
    let warnings = build.warning_count + verdict.count(Severity::Warning);
    let outcome = match (errors, warnings) {
        (0, 0) => "verified".to_owned(),
        (0, _) => format!("verified with {}", count(warnings, "warning")),
        (_, 0) => count(errors, "error"),
        _ => format!(
            "{} and {}",
            count(errors, "error"),
            count(warnings, "warning")
        ),
    };
    format!(
        "{zone}: {outcome} ({}, {}, {})",
        count(verdict.environments, "environment"),
        count(verdict.apps, "app"),
        count(verdict.addons, "add-on"),
    )
}
