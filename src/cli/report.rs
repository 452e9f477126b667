//! `zonegen report`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::output;
use super::rendering::SourceArgs;
use crate::compile::Compiler;
use crate::repo::progress::Progress;
use crate::repo::workspace::Workspace;
use crate::repo::{inputs, secrets};
use crate::review::rendered::{Selection, Stage};
use crate::review::report::{HtmlReport, Rendered};
use crate::review::verify;
use crate::sources::Sources;
use crate::text::{Context, Findings, Result};

/// Write a self-contained HTML page of the zone's clusters, environments and network rules
#[derive(clap::Args)]
#[command(mut_arg("offline", |flag| flag.requires("rendered")))]
#[command(mut_arg("source", |flag| flag.requires("rendered")))]
#[command(after_help = "\
Examples:
  zonegen report --output acme.html
  zonegen report acme > acme.html
  zonegen report --rendered --source https://git.example.com/shop/api.git=../api")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// The file to write [default: standard output, or at a terminal out/report.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also render the apps and add-ons, and show their workloads, images, ports and findings
    #[arg(long)]
    rendered: bool,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let mut compilers = Vec::new();
    for zone in workspace.zones(args.zone.as_deref())? {
        // The warnings are dropped: `check` and `build` print those.
        compilers.push(inputs::load(workspace, &zone, &mut Findings::default())?);
    }
    let zones = Vec::from_iter(compilers.iter().map(|compiler| &compiler.zone));
    let sources = args
        .rendered
        .then(|| args.sources.open(&zones))
        .transpose()?;

    let mut report = HtmlReport::default();
    for compiler in compilers {
        let rendered = match &sources {
            Some(sources) => Some(render(&compiler, sources)?),
            None => None,
        };
        let secrets = secrets::states(workspace, &compiler.zone);
        report.add_zone(&compiler, secrets, rendered.as_ref())?;
    }
    if let Some(sources) = &sources {
        sources.require_local_sources_used()?;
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

fn render<'a>(compiler: &'a Compiler, sources: &'a Sources) -> Result<Rendered<'a>> {
    let stage = Stage::new(compiler, sources)?;
    let steps = verify::steps(&compiler.zone, &Selection::Everything);
    let progress = Progress::logged("Rendering", steps);
    let verdict = verify::verify(&stage, &Selection::Everything, &|| progress.step());
    drop(progress);

    if !verdict.not_rendered.is_empty() {
        let parts = output::first_few(&verdict.not_rendered);
        output::note(&format!("Not rendered; the report says why:{parts}"));
    }
    Ok(Rendered {
        stage,
        findings: verdict.findings,
    })
}

fn write(path: &Path, page: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, page)
}
