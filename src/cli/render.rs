//! `zonegen render`.

use super::rendering::SourceArgs;
use super::{ZoneChoice, output};
use crate::repo::workspace::Workspace;
use crate::review::rendered::{self, Selection, Stage};
use crate::text::Result;

/// Print what Argo CD would apply for an app, an environment or an add-on, with secrets hidden
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen render shop/prod/api
  zonegen render shop/prod
  zonegen render platform/main/falco
  zonegen render shop/dev/api --source https://git.example.com/shop/api.git=../api")]
pub struct Args {
    /// PROJECT/ENV, PROJECT/ENV/APP or platform/CLUSTER/ADDON
    what: String,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let compiler = args.zone.load(workspace)?;
    let zones = [&compiler.zone];
    let selection = Selection::parse(std::slice::from_ref(&args.what), &zones)?;
    let sources = args.sources.open(&zones)?;

    let text = rendered::print(&Stage::new(&compiler, &sources)?, &selection)?;
    sources.require_local_sources_used()?;
    output::report(&sources.doubts(&compiler.zone).into());
    output::print(text)
}
