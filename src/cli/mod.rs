//! The command line. Each command is one file, with its arguments in `Args` and a `run` that calls
//! the earlier layers and prints the result. This file lists the commands, picks the exit status,
//! and has the two ways in which commands load zones. `input`, `output`, `format`, `pushing`
//! and `rendering` are no commands: they serve them.

mod adopt;
mod bootstrap;
mod build;
mod catalog;
mod check;
mod cluster;
mod codes;
mod completions;
mod diff;
mod explain;
mod format;
mod handoff;
mod help;
mod import;
mod init;
mod input;
mod lint;
mod output;
mod promote;
mod pushing;
mod reach;
mod render;
mod rendering;
mod report;
mod schema;
mod secret;
mod status;
mod suggest;
mod verify;

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::compile::Compiler;
use crate::repo::inputs;
use crate::repo::publish::{Build, Options};
use crate::repo::secrets::Sealing;
use crate::repo::wait;
use crate::repo::workspace::Workspace;
use crate::text::{Findings, Result, redact};

/// Compiles a zone into Kubernetes manifests, and commits them to the repository that Argo CD
/// watches.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  zonegen init acme        Start a zone
  zonegen diff --remote    See what would change, risks first
  zonegen verify           Prove that the charts fit their namespaces
  zonegen build --push     Publish it

Exit status: 0 success, 1 an error or a finding, 2 wrong usage,
3 a connection denied by `reach`, or changes found by `diff --exit-code`,
4 a connection that `reach` cannot judge."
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
    Verify(verify::Args),
    Render(render::Args),
    Suggest(suggest::Args),
    Promote(promote::Args),
    Lint(lint::Args),
    Reach(reach::Args),
    Explain(explain::Args),
    Report(report::Args),
    Secret(secret::Args),
    Catalog(catalog::Args),
    Init(init::Args),
    Import(import::Args),
    Adopt(adopt::Args),
    Cluster(cluster::Args),
    Handoff(handoff::Args),
    Bootstrap(bootstrap::Args),
    Status(status::Args),
    Codes(codes::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// The result of a command that ran to its end, which decides the exit status.
enum Answer {
    /// Exit status 0.
    Yes,
    /// The command found something wrong, and has printed it. Exit status 1, as for an error.
    Findings,
    /// `reach` denied the connection, or `diff --exit-code` found changes. Exit status 3.
    No,
    /// `reach` cannot tell. Exit status 4.
    Unknown,
}

/// Runs zonegen with a command line, the program's name first.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let matches = help::with_jobs(Cli::command()).try_get_matches_from(arguments);
    let outcome = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => dispatch(cli),
        Err(usage) if usage.use_stderr() => {
            // The message is redacted, since clap repeats the wrong argument, which may be a
            // secret.
            let message = redact(&usage.render().ansi().to_string());
            output::note(message.trim_end());
            return ExitCode::from(2);
        }
        // To clap, `--help` and `--version` are errors too.
        Err(help) => {
            output::print_coloured(&help.render().ansi().to_string()).map(|()| Answer::Yes)
        }
    };

    match outcome {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::Findings) => ExitCode::from(1),
        Ok(Answer::No) => ExitCode::from(3),
        Ok(Answer::Unknown) => ExitCode::from(4),
        Err(fault) => {
            output::report(&fault);
            ExitCode::from(1)
        }
    }
}

fn dispatch(cli: Cli) -> Result<Answer> {
    // A mistyped limit is reported here, or it would pass for a fault of the first program run.
    wait::users_limit()?;
    let workspace = &Workspace::open(&cli.directory)?;
    match cli.command {
        // These commands pick their own exit status. The rest either succeed or fail.
        Command::Check(args) => return check::run(workspace, &args),
        Command::Diff(args) => return diff::run(workspace, &args),
        Command::Lint(args) => return lint::run(workspace, &args),
        Command::Reach(args) => return reach::run(workspace, &args),
        Command::Status(args) => return status::run(workspace, &args),
        Command::Verify(args) => return verify::run(workspace, &args),

        Command::Adopt(args) => adopt::run(workspace, &args)?,
        Command::Bootstrap(args) => bootstrap::run(workspace, &args)?,
        Command::Build(args) => build::run(workspace, &args)?,
        Command::Catalog(args) => catalog::run(workspace, &args)?,
        Command::Cluster(args) => cluster::run(workspace, &args)?,
        Command::Codes(args) => codes::run(&args)?,
        Command::Completions(args) => completions::run(&args)?,
        Command::Explain(args) => explain::run(workspace, &args)?,
        Command::Handoff(args) => handoff::run(workspace, &args)?,
        Command::Import(args) => import::run(workspace, &args)?,
        Command::Init(args) => init::run(workspace, &args)?,
        Command::Promote(args) => promote::run(workspace, &args)?,
        Command::Render(args) => render::run(workspace, &args)?,
        Command::Report(args) => report::run(workspace, &args)?,
        Command::Schema(args) => schema::run(&args)?,
        Command::Secret(args) => secret::run(workspace, &args)?,
        Command::Suggest(args) => suggest::run(workspace, &args)?,
    }
    Ok(Answer::Yes)
}

/// For the commands that work on one zone.
#[derive(clap::Args)]
struct ZoneChoice {
    /// The zone; needed only where there are several
    #[arg(long, global = true)]
    zone: Option<String>,
}

impl ZoneChoice {
    fn name(&self, workspace: &Workspace) -> Result<String> {
        workspace.zone(self.zone.as_deref())
    }

    /// Keeps other runs off the chosen zone. Call it before [`Self::load`], since the run that is
    /// waited for may change the spec.
    fn lock(&self, workspace: &Workspace) -> Result<File> {
        workspace.lock(&self.name(workspace)?)
    }

    /// Loads the chosen zone. Its warnings are dropped: `check` and `build` print those.
    fn load(&self, workspace: &Workspace) -> Result<Compiler> {
        inputs::load(workspace, &self.name(workspace)?, &mut Findings::default())
    }
}

/// Compiles every one of the zones and prints their warnings, or stops with the errors of all.
fn compile_all<'a>(
    workspace: &'a Workspace,
    zones: &[String],
    sealing: Sealing,
) -> Result<Vec<Build<'a>>> {
    let mut findings = Findings::default();
    let options = Options {
        sealing,
        kubernetes: None,
    };
    let builds = Build::compile_all(workspace, zones, options, &mut findings)?;
    output::report(&findings.take());
    Ok(builds)
}
