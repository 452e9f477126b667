//! `zonegen status`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use super::{Answer, ZoneChoice, output};
use crate::cluster::Kubectl;
use crate::cluster::status::{Application, Observer, Status};
use crate::repo::progress::Progress;
use crate::repo::wait;
use crate::repo::workspace::Workspace;
use crate::text::{Result, count, error, on_one_line, redact, table};
use crate::zone::model::Zone;

const HEADINGS: [&str; 5] = ["APPLICATION", "SYNC", "HEALTH", "COMMIT", ""];

/// Show whether every Application is synced and healthy at the published commit; exits 0 only if so
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen status
  zonegen status --wait --timeout 20m --context prod --cluster-context edge=edge")]
pub struct Args {
    /// Wait until Argo CD has converged
    #[arg(long)]
    wait: bool,
    /// Give up after this long, as 90s or 10m
    #[arg(long, default_value = "10m", value_parser = wait::parse_duration, requires = "wait")]
    timeout: Duration,
    /// The kubeconfig context of Argo CD's cluster [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// The context of another cluster, to read its secrets and policies too; repeatable
    #[arg(long, value_name = "CLUSTER=CONTEXT")]
    cluster_context: Vec<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;

    let context = args.context.as_deref();
    let mut observer = Observer::new(&compiler, Kubectl { context })?;
    for pair in &args.cluster_context {
        let Some((cluster, context)) = pair.split_once('=') else {
            let malformed = error("expected CLUSTER=CONTEXT");
            return Err(malformed.hint("write it as edge=edge-admin").into());
        };
        let context = Some(context);
        observer.connect(zone.cluster_named(cluster)?, Kubectl { context });
    }

    let status = if args.wait {
        wait_with_progress(&observer, args.timeout)?
    } else {
        observer.read()?
    };

    // The text is redacted, since Argo CD's messages may quote a URL with its password.
    output::print(redact(&describe(zone, &status)))?;
    if status.has_converged() {
        Ok(Answer::Yes)
    } else {
        Ok(Answer::Findings)
    }
}

/// Waits for the zone to converge. A terminal gets a progress bar, and a log gets a line each time
/// that the count of converged Applications changes.
fn wait_with_progress(observer: &Observer, timeout: Duration) -> Result<Status> {
    // The number of steps is not known until the first status is read.
    let progress = Progress::always("Converging", 0);
    let mut last_logged = None;

    observer.wait(timeout, |status| {
        let converged = status.converged_applications();
        let all = status.applications.len();
        progress.set(converged, all);
        if !io::stderr().is_terminal() && last_logged != Some(converged) {
            output::note(&format!("{converged} of {all} Applications have converged"));
            last_logged = Some(converged);
        }
    })
}

fn describe(zone: &Zone, status: &Status) -> String {
    let mut rows = vec![HEADINGS.map(str::to_owned)];
    rows.extend(status.applications.iter().map(application_row));

    let mut text = table(&rows) + "\n";
    for remark in status.faults().chain(status.notes()) {
        text += &format!("{}\n", as_plain_line(&remark.to_string()));
    }
    for Application { name, warnings, .. } in &status.applications {
        for warning in warnings {
            text += &format!("Argo CD warns of {name}: {}\n", as_plain_line(warning));
        }
    }
    text + &format!("Zone {} {}.\n", zone.name, verdict(status))
}

fn application_row(application: &Application) -> [String; 5] {
    let commit = if application.is_current {
        "published"
    } else {
        "behind"
    };
    [
        application.name.clone(),
        application.sync.clone(),
        application.health.clone(),
        commit.to_owned(),
        as_plain_line(&application.state.to_string()),
    ]
}

/// A message from the cluster, which may run over several lines, or hold codes that steer a terminal.
fn as_plain_line(message: &str) -> String {
    Vec::from_iter(on_one_line(message).split_whitespace()).join(" ")
}

fn verdict(status: &Status) -> String {
    let commit = &status.published_commit;
    if status.has_converged() {
        return match status.held_applications() {
            0 => format!("has converged on {commit:.7}"),
            held => format!(
                "has converged on {commit:.7}, but for {} held back",
                count(held, "Application")
            ),
        };
    }

    let waiting = status.applications.len() - status.converged_applications();
    format!(
        "has not converged on {commit:.7}: {} and {}",
        count(waiting, "Application"),
        count(status.faults().count(), "other fault")
    )
}
