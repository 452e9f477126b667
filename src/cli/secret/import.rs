//! `zonegen secret import`.

use std::path::PathBuf;

use super::print_update;
use crate::cli::{input, output};
use crate::repo::secrets::Store;
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Seal a Kubernetes Secret, a .env file, a YAML map of values, or any age-encrypted sops YAML or JSON
#[derive(clap::Args)]
#[command(after_help = "\
Nested values get keys such as db.password.

Examples:
  kubectl get secret db -o yaml | zonegen secret import shop/prod/db -
  zonegen secret import shop/prod/db old/secrets.enc.yaml --name postgres")]
pub struct Args {
    /// The declared secret to fill
    #[arg(value_name = "REF")]
    reference: String,
    /// The file, or - for standard input
    file: PathBuf,
    /// Which Secret, where the file has several [default: the one named as REF is]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(workspace: &Workspace, store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let source = input::source(&args.file)?;
    input::warn_if_in_git(workspace, [&args.file]);
    let name = args.name.as_deref();
    print_update(&store.import(secret, source, name, output::warn)?)
}
