//! `zonegen cluster crds`.

use std::collections::BTreeSet;

use serde_json::Value;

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
    let zone = zone.name(workspace)?;
    let kubectl = Kubectl {
        context: args.context.as_deref(),
    };
    let mut found = kubectl.list_in_cluster("customresourcedefinitions")?;

    if !args.group.is_empty() {
        keep_groups(&mut found, &args.group)?;
    }

    let _lock = workspace.lock(&zone)?;
    let saved = crds::save(workspace, &zone, &found)?;
    let written = count(saved.written, "CRD");
    output::print(format!(
        "Saved {written} in {}; {} unchanged.\n",
        saved.folder, saved.unchanged
    ))
}

/// Keeps the CRDs of the `wanted` API groups, each of which must have one.
fn keep_groups(crds: &mut Vec<Value>, wanted: &[String]) -> Result<()> {
    let known = BTreeSet::from_iter(crds.iter().map(|crd| crd["spec"]["group"].text()));
    for group in wanted {
        if !known.contains(group.as_str()) {
            let unknown = error(format!("the cluster has no CRD of the group `{group}`"));
            return Err(unknown.suggest(group, known).into());
        }
    }
    crds.retain(|crd| wanted.iter().any(|group| crd["spec"]["group"] == *group));
    Ok(())
}
