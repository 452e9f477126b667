//! `zonegen report`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::output;
use crate::repo::workspace::Workspace;
use crate::repo::{inputs, secrets};
use crate::review::report::HtmlReport;
use crate::text::{Context, Findings, Result};

/// Write a self-contained HTML page of the zone's clusters, environments and network rules
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  zonegen report --output acme.html\n  zonegen report acme > acme.html"
)]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// The file to write [default: standard output, or at a terminal out/report.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let mut report = HtmlReport::default();
    for zone in workspace.zones(args.zone.as_deref())? {
        // The warnings are dropped: `check` and `build` print those.
        let compiler = inputs::load(workspace, &zone, &mut Findings::default())?;
        report.add_zone(&compiler, secrets::states(workspace, &compiler.zone))?;
    }
    let page = report.into_html()?;

    let path = match &args.output {
        Some(path) => path.clone(),
        None if io::stdout().is_terminal() => workspace.path("out/report.html"),
        None => return output::print(page),
    };
    write(&path, &page).context(|| format!("cannot write {}", path.display()))?;
    output::note(&format!("Wrote {}", path.display()));
    Ok(())
}

fn write(path: &Path, page: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, page)
}
