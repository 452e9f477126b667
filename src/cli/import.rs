//! `zonegen import`.

use std::path::PathBuf;

use super::init::Platform;
use super::{input, output};
use crate::repo::new_zone::Upstream;
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Turn the files of a cpin-external-cluster installation into a zone with sealed secrets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen import acme custom-values.yaml gitlab-secret.yaml *-cluster-secret.yaml --kubernetes 1.33")]
pub struct Args {
    /// The zone's name, as the console has it
    zone: String,
    /// Upstream's custom-values.yaml
    values: PathBuf,
    /// gitlab-secret.yaml and the cluster secrets, plain or sops-encrypted
    secrets: Vec<PathBuf>,
    /// The name of Argo CD's own cluster, where no cluster secret gives it
    #[arg(long, default_value = "main")]
    cluster: String,
    #[command(flatten)]
    platform: Platform,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let mut upstream = Upstream::new(input::source(&args.values)?)?;
    let files = args
        .secrets
        .iter()
        .map(|path| input::source(path))
        .collect::<Result<_>>()?;
    let written = upstream
        .draft(&args.zone, &args.cluster, &args.platform.settings()?, files)?
        .create(workspace)?;
    output::print(format!(
        "Created zone {}:\n  {}\n\nNot carried over, or to be looked at:\n  {}\n\n\
         Check each cluster's `kubernetes`, then follow docs/migration.md, and delete the plaintext files.\n",
        args.zone,
        written.join("\n  "),
        upstream.left.join("\n  "),
    ))
}
