//! `zonegen status`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use super::{Answer, ZoneChoice, output};
use crate::cluster::{Kubectl, Status};
use crate::compile::Compiler;
use crate::compile::object::Unit;
use crate::kube::Manifest;
use crate::repo::progress::Progress;
use crate::repo::workspace::Workspace;
use crate::text::{Result, count, error, redact};

const POLL: Duration = Duration::from_secs(2);

/// Show whether Argo CD has converged on the published commit; exits 0 only if it has
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen status
  zonegen status --wait --timeout 20m --context prod --cluster-context edge=edge")]
pub struct Args {
    /// Wait until it has
    #[arg(long)]
    wait: bool,
    /// Give up after this long, as 90s or 10m
    #[arg(long, default_value = "10m", value_parser = duration, requires = "wait")]
    timeout: Duration,
    /// The kubeconfig context of Argo CD's cluster [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// The context of a further cluster, to read its secrets and policies too; repeatable
    #[arg(long, value_name = "CLUSTER=CONTEXT")]
    cluster_context: Vec<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text))
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let compiler = args.zone.load(workspace)?;
    let (zone, expected) = (&compiler.zone, expected(&compiler)?);
    let mut kubectl = BTreeMap::from([(zone.argocd.cluster, Kubectl(args.context.as_deref()))]);
    for pair in &args.cluster_context {
        let (cluster, context) = pair
            .split_once('=')
            .ok_or_else(|| error("expected CLUSTER=CONTEXT").hint("write it as edge=edge-admin"))?;
        kubectl.insert(zone.cluster_named(cluster)?.index, Kubectl(Some(context)));
    }
    // The console may commit at any time, and Argo CD then moves on to its commit.
    let look = || -> Result<(String, Status)> {
        let (repo, branch) = (&zone.target.repo, &zone.target.branch);
        let unpublished =
            || error(format!("{repo} has no branch {branch}")).hint("run `zonegen build --push`");
        let published = crate::repo::git::published(repo, branch)?
            .ok_or_else(unpublished)?
            .to_string();
        Status::read(zone, &expected, &published, &kubectl).map(|status| (published, status))
    };
    let (published, status) = if args.wait {
        wait(look, args.timeout)?
    } else {
        look()?
    };
    output::print(redact(&describe(&zone.name, &published, &status)))?;
    Ok(if status.has_converged() {
        Answer::Yes
    } else {
        Answer::Findings
    })
}

/// Once the cluster has answered, a failure to reach it again is taken for a passing one.
fn wait(
    look: impl Fn() -> Result<(String, Status)>,
    timeout: Duration,
) -> Result<(String, Status)> {
    let (started, progress) = (Instant::now(), Progress::always("Converging", 0));
    let (mut seen, mut told) = (Ok(look()?), None);
    while started.elapsed() < timeout
        && !seen
            .as_ref()
            .is_ok_and(|(_, status)| status.has_converged())
    {
        if let Ok((_, Status { applications, .. })) = &seen {
            let (done, all) = (
                applications.iter().filter(|it| it.has_converged).count(),
                applications.len(),
            );
            progress.set(done, all);
            if !std::io::stderr().is_terminal() && told.replace(done) != Some(done) {
                output::note(&format!("{done} of {all} Applications have converged"));
            }
        }
        std::thread::sleep(POLL);
        seen = look();
    }
    seen
}

/// The Applications that must exist: those in the output, and those that the ApplicationSets make of it.
fn expected(compiler: &Compiler) -> Result<Vec<String>> {
    let names = |unit: &Unit| -> Vec<String> {
        let written = unit
            .objects
            .iter()
            .filter(|it| it.body.kind() == "Application")
            .map(|it| it.body.name());
        written
            .chain(unit.set_applications().map(|it| it.name))
            .map(str::to_owned)
            .collect()
    };
    Ok(compiler
        .platform()?
        .iter()
        .map(names)
        .chain(compiler.map_environments(|_, unit| names(unit))?)
        .flatten()
        .collect())
}

fn describe(zone: &str, published: &str, status: &Status) -> String {
    let mut rows = vec![["APPLICATION", "SYNC", "HEALTH", "COMMIT", ""].map(str::to_owned)];
    rows.extend(status.applications.iter().map(|it| {
        let commit = if it.is_current { "published" } else { "behind" };
        [&it.name, &it.sync, &it.health, commit, &it.reason].map(str::to_owned)
    }));
    let remarks: String = status
        .faults
        .iter()
        .chain(&status.notes)
        .map(|line| format!("{line}\n"))
        .collect();
    let waiting = status
        .applications
        .iter()
        .filter(|application| !application.has_converged)
        .count();
    let verdict = match status.has_converged() {
        true => format!("has converged on {published:.7}"),
        false => format!(
            "has not converged on {published:.7}: {} and {}",
            count(waiting, "Application"),
            count(status.faults.len(), "other fault")
        ),
    };
    format!(
        "{}\n{remarks}Zone {zone} {verdict}.\n",
        output::table(&rows)
    )
}
