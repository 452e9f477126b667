//! The command line: one file to a command, and one place that picks the exit code.

mod bootstrap;
mod build;
mod catalog;
mod check;
mod cluster;
mod codes;
mod diff;
mod explain;
mod format;
mod handoff;
mod import;
mod init;
mod input;
mod lint;
mod output;
mod reach;
mod report;
mod schema;
mod secret;
mod status;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::compile::Compiler;
use crate::repo::inputs;
use crate::repo::publish::Build;
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::text::{Findings, Result};

/// Compiles a zone into Kubernetes manifests, and commits them to the repository that Argo CD watches.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  zonegen init acme        Start a zone
  zonegen diff --remote    See what would change, risks first
  zonegen build --push     Publish it

Exit status: 0 success, 1 an error or a finding, 2 wrong usage, 3 a negative answer."
)]
#[command(name = "zonegen")]
struct Cli {
    /// The spec repository
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Diff(diff::Args),
    Check(check::Args),
    Lint(lint::Args),
    Reach(reach::Args),
    Explain(explain::Args),
    Report(report::Args),
    Secret(secret::Args),
    Catalog(catalog::Args),
    Init(init::Args),
    Import(import::Args),
    Cluster(cluster::Args),
    Handoff(handoff::Args),
    Bootstrap(bootstrap::Args),
    Status(status::Args),
    Codes(codes::Args),
    Schema(schema::Args),
    /// Print completions for a shell
    #[command(after_help = "Examples:\n  source <(zonegen completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a command that ran to its end answers.
enum Answer {
    Yes,
    Findings,
    No,
}

/// Runs zonegen with a command line, the program's name first.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => {
            output::note(&crate::text::redact(
                usage.render().ansi().to_string().trim_end(),
            ));
            return ExitCode::from(2);
        }
        Err(help) => {
            return ExitCode::from(u8::from(
                output::show(&help.render().ansi().to_string()).is_err(),
            ));
        }
    };
    match dispatch(cli) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::Findings) => ExitCode::from(1),
        Ok(Answer::No) => ExitCode::from(3),
        Err(fault) => {
            output::report(&fault);
            ExitCode::from(1)
        }
    }
}

fn dispatch(cli: Cli) -> Result<Answer> {
    let workspace = &Workspace::open(&cli.directory)?;
    match cli.command {
        Command::Diff(args) => return diff::run(workspace, &args),
        Command::Lint(args) => return lint::run(workspace, &args),
        Command::Reach(args) => return reach::run(workspace, &args),
        Command::Status(args) => return status::run(workspace, &args),
        Command::Build(args) => build::run(workspace, &args),
        Command::Codes(args) => codes::run(&args),
        Command::Check(args) => return check::run(workspace, &args),
        Command::Explain(args) => explain::run(workspace, &args),
        Command::Secret(args) => secret::run(workspace, &args),
        Command::Catalog(args) => catalog::run(workspace, &args),
        Command::Report(args) => report::run(workspace, &args),
        Command::Init(args) => init::run(workspace, &args),
        Command::Import(args) => import::run(workspace, &args),
        Command::Cluster(args) => cluster::run(workspace, &args),
        Command::Handoff(args) => handoff::run(workspace, &args),
        Command::Bootstrap(args) => bootstrap::run(workspace, &args),
        Command::Schema(args) => schema::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "zonegen", &mut script);
            output::print(script)
        }
    }
    .map(|()| Answer::Yes)
}

/// For the commands that work on one zone.
#[derive(clap::Args)]
struct ZoneChoice {
    /// The zone; needed only where there are several
    #[arg(long, global = true)]
    zone: Option<String>,
}

impl ZoneChoice {
    /// Warnings are for `check` and `build` to give.
    fn load(&self, workspace: &Workspace) -> Result<Compiler> {
        inputs::load(
            workspace,
            &workspace.zone(self.zone.as_deref())?,
            &mut Findings::default(),
        )
    }
}

/// Compiles every one of the zones and prints their warnings, or stops with the errors of all.
fn compile_all<'a>(
    workspace: &'a Workspace,
    zones: &[String],
    sealing: Sealing,
) -> Result<Vec<Build<'a>>> {
    let mut findings = Findings::default();
    let builds = Build::compile_all(workspace, zones, sealing, &mut findings)?;
    output::report(&findings.take());
    Ok(builds)
}
