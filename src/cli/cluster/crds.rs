//! `zonegen cluster crds`.

use std::collections::BTreeSet;

use crate::cli::{ZoneChoice, output};
use crate::cluster::Kubectl;
use crate::kube::Lenient;
use crate::repo::crds;
use crate::repo::workspace::Workspace;
use crate::text::{Result, count, error};

/// Save the schemas of a live cluster's CRDs in zones/<zone>/crds/, to check their kinds offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen cluster crds --context edge
  zonegen cluster crds --context edge --group monitoring.coreos.com")]
pub struct Args {
    /// The context of your kubeconfig [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// Save only this API group; may be repeated
    #[arg(long)]
    group: Vec<String>,
}

pub fn run(workspace: &Workspace, zone: &ZoneChoice, args: &Args) -> Result<()> {
    // The zone is not loaded, since a broken file in its crds/ is a reason to run this.
    let zone = workspace.zone(zone.zone.as_deref())?;
    let kubectl = Kubectl {
        context: args.context.as_deref(),
    };
    let mut found = kubectl.list_in_cluster("customresourcedefinitions")?;

    let groups = || found.iter().map(|crd| crd["spec"]["group"].text());
    if let Some(absent) = args
        .group
        .iter()
        .find(|wanted| groups().all(|group| group != *wanted))
    {
        let unknown = error(format!("the cluster has no CRD of the group `{absent}`"));
        return Err(unknown
            .suggest(absent, BTreeSet::from_iter(groups()))
            .into());
    }
    if !args.group.is_empty() {
        found.retain(|crd| {
            args.group
                .iter()
                .any(|group| crd["spec"]["group"] == *group)
        });
    }

    let _lock = workspace.lock(&zone)?;
    let saved = crds::save(workspace, &zone, &found)?;
    let written = count(saved.written, "CRD");
    output::print(format!(
        "Saved {written} in {}; {} unchanged.\n",
        saved.folder, saved.unchanged
    ))
}
