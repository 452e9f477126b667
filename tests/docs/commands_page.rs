//! Generates `docs/commands.md` from the help of every command.

use crate::manual;
use crate::support::{Sandbox, subcommands};

const INTRODUCTION: &str = "\
# Commands

Generated from `--help`. Results go to stdout, and everything else to stderr.
";

/// The options of every command. The page shows them once, under `zonegen` itself.
const SHARED_OPTIONS: [&str; 2] = ["-C <DIR>", "-h, --help"];

#[test]
fn the_command_reference_is_the_help() {
    let sections = sections(&Sandbox::empty(), &[]);
    manual::assert_page("docs/commands.md", &format!("{INTRODUCTION}{sections}"));
}

/// The section of one command, such as `["secret"]`, then those of its subcommands.
fn sections(sandbox: &Sandbox, command: &[&str]) -> String {
    let help = sandbox.run(&[command, &["-h"]].concat()).ok().stdout;

    let title = [&["zonegen"], command].concat().join(" ");
    let mut lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    if !command.is_empty() {
        lines = without_shared_options(&lines);
    }
    // A command with no option of its own is left with an empty heading.
    let body = lines.join("\n").replace("Options:\n\n", "");

    let mut text = format!("\n## {title}\n\n```text\n{body}\n```\n");
    for subcommand in subcommands(&help) {
        text += &sections(sandbox, &[command, &[subcommand]].concat());
    }
    text
}

/// Where a command's options are long, clap puts each description on a line of its own.
fn without_shared_options<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut lines = lines.iter().copied();
    while let Some(line) = lines.next() {
        let is_described_below = SHARED_OPTIONS.contains(&line.trim_start());
        if is_described_below {
            lines.next();
        } else if !is_shared_option(line) {
            kept.push(line);
        }
    }
    kept
}

fn is_shared_option(line: &str) -> bool {
    let line = line.trim_start();
    SHARED_OPTIONS.iter().any(|option| line.starts_with(option))
}
