//! `zonegen completions`.

use clap::CommandFactory;

use super::{Cli, output};
use crate::text::Result;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(zonegen completions bash)")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "zonegen", &mut script);
    output::print(script)
}
