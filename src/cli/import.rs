//! `zonegen import`.

use std::path::PathBuf;

use indoc::formatdoc;

use super::init::PlatformFlags;
use super::{input, output};
use crate::repo::new_zone;
use crate::repo::new_zone::import::{self, CustomValues, Import, Installation};
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Turn the files of a cpin-external-cluster installation into a zone with sealed secrets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen import acme custom-values.yaml gitlab-secret.yaml *-cluster-secret.yaml \
  --kubernetes 1.33")]
pub struct Args {
    /// The zone's name, as the console has it
    zone: String,
    /// The installation's custom-values.yaml
    values: PathBuf,
    /// gitlab-secret.yaml and the cluster secrets, plain or sops-encrypted
    secrets: Vec<PathBuf>,
    /// The name of Argo CD's own cluster, where no cluster secret gives it
    #[arg(long, default_value = "main")]
    cluster: String,
    #[command(flatten)]
    platform: PlatformFlags,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let secret_files = args.secrets.iter().map(|path| input::source(path));
    let installation = Installation {
        values: CustomValues::parse(input::source(&args.values)?)?,
        secret_files: secret_files.collect::<Result<_>>()?,
        fallback_cluster: args.cluster.clone(),
        platform: args.platform.resolve()?,
    };

    let Import { draft, notes } = import::draft(&args.zone, installation)?;
    let created = new_zone::create(workspace, draft)?;

    let notes = notes.join("\n  ");
    output::print(formatdoc! {"
        {created}
        Not carried over, or to be looked at:
          {notes}

        Check each cluster's Kubernetes version in zone.yaml, then follow docs/migration.md, \
        and delete the plaintext files.
    "})?;
    input::warn_if_in_git(workspace, [&args.values].into_iter().chain(&args.secrets));
    Ok(())
}
