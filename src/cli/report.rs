//! `zonegen report`.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::output;
use crate::repo::inputs;
use crate::repo::workspace::Workspace;
use crate::review::report;
use crate::text::{Context, Findings, Result};

/// Write one self-contained HTML page with the zone's picture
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
    let describe = |zone: &String| {
        let compiler = inputs::load(workspace, zone, &mut Findings::default())?;
        report::describe(
            &compiler,
            crate::repo::secrets::states(workspace, &compiler.zone),
        )
    };
    let page = report::page(
        &workspace
            .zones(args.zone.as_deref())?
            .iter()
            .map(describe)
            .collect::<Result<Vec<_>>>()?,
    );
    let path = match &args.output {
        Some(path) => path.clone(),
        None if std::io::stdout().is_terminal() => workspace.path("out/report.html"),
        None => return output::print(page),
    };
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(&path, page));
    written.context(|| format!("cannot write {}", path.display()))?;
    output::note(&format!("Wrote {}", path.display()));
    Ok(())
}
