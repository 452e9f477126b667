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
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum File {
    Zone,
    Project,
    Overlay,
}

impl File {
    pub fn schema(self) -> String {
        let schema = match self {
            Self::Zone => spec::schema::<Zone>("zonegen zone"),
            Self::Project => spec::schema::<Project>("zonegen project"),
            Self::Overlay => spec::schema::<OverlayFile>("zonegen overlay"),
        };
        format!("{schema:#}\n")
    }
}

pub fn run(args: &Args) -> Result<()> {
    output::print(args.file.schema())
}
