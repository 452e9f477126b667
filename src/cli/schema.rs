//! `zonegen schema`.

use super::output;
use crate::compile::overlay::OverlayFile;
use crate::text::Result;
use crate::zone::spec::{self, Project, Zone};

/// Print the JSON Schema of a spec file, for editors
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen schema > zones/zone.schema.json
  zonegen schema project")]
pub struct Args {
    /// The kind of file
    #[arg(value_enum, default_value = "zone")]
    file: FileKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileKind {
    Zone,
    Project,
    Overlay,
}

pub fn run(args: &Args) -> Result<()> {
    let schema = match args.file {
        FileKind::Zone => spec::schema::<Zone>("zonegen zone"),
        FileKind::Project => spec::schema::<Project>("zonegen project"),
        FileKind::Overlay => spec::schema::<OverlayFile>("zonegen overlay"),
    };
    output::print_json(&schema)
}
