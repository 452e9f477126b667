//! `zonegen suggest`.

use std::collections::HashSet;

use super::rendering::SourceArgs;
use super::{ZoneChoice, output};
use crate::repo::edit::ProjectFiles;
use crate::repo::suggest::{Advice, Adviser, Line};
use crate::repo::workspace::Workspace;
use crate::review::rendered::Selection;
use crate::rules;
use crate::text::finding::Edit;
use crate::text::{Finding, Result, count, error, is_within, redact, yaml};

/// Print the selector, rules, secrets and quota that a rendered app needs and the spec lacks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen suggest shop/prod/api
  zonegen suggest shop --write
  zonegen suggest shop/dev --source https://git.example.com/shop/api.git=../api")]
pub struct Args {
    /// PROJECT, PROJECT/ENV or PROJECT/ENV/APP
    what: String,
    /// Put the lines into the spec's files
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let _lock = args.write.then(|| args.zone.lock(workspace)).transpose()?;
    let compiler = args.zone.load(workspace)?;
    let zones = [&compiler.zone];
    let selection = Selection::parse(std::slice::from_ref(&args.what), &zones)?;
    if is_within(&args.what, "platform") {
        let open = error("an add-on's namespace is open, so it lacks no rule");
        return Err(open.hint("name a project, an environment or an app").into());
    }

    let sources = args.sources.open(&zones)?;
    let adviser = Adviser {
        files: ProjectFiles::new(workspace, &compiler.zone),
        compiler: &compiler,
        renderer: &sources,
        selection: &selection,
    };
    let advice = adviser.advise()?;
    sources.require_local_sources_used()?;
    output::print(as_yaml(&advice))?;

    let lines = count(advice.lines.len(), "line");
    if advice.lines.is_empty() {
        output::note(&format!(
            "{} lacks no line that zonegen can write.",
            args.what
        ));
    } else if args.write {
        advice
            .files
            .map_err(|fault| fault.noting("no file was changed"))?
            .write()?
            .keep();
        output::note(&format!(
            "Wrote {lines}. Read each guess, then run `zonegen verify`."
        ));
    } else {
        output::note(&format!("To put these {lines} into the spec, add --write."));
    }
    Ok(())
}

/// Each file's lines under their keys, with all else in comments.
fn as_yaml(advice: &Advice) -> String {
    // Lines keep their order, and follow the last that shares the most keys with them.
    let mut sorted: Vec<&Line> = Vec::new();
    for line in &advice.lines {
        let nearest =
            (0..sorted.len()).max_by_key(|position| shared_steps(sorted[*position], line));
        sorted.insert(nearest.map_or(0, |position| position + 1), line);
    }

    let mut text = String::new();
    for (position, line) in sorted.iter().enumerate() {
        let previous = position.checked_sub(1).map(|previous| sorted[previous]);
        match previous.map_or(0, |previous| shared_steps(previous, line)) {
            0 => {
                text += &format!("---\n# {}\n", line.spot.path);
                write_line(&mut text, line, 0);
            }
            steps => write_line(&mut text, line, steps - 1),
        }
    }

    text + &not_written(advice)
}

fn not_written(advice: &Advice) -> String {
    let (for_spec, for_charts): (Vec<&Finding>, Vec<&Finding>) = advice
        .left
        .iter()
        .partition(|finding| rules::is_for_the_spec(finding.code));
    let mut notes = advice.guesses.clone();
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    for finding in for_spec {
        let (code, hint) = (
            finding.code.name,
            finding.hint.as_deref().unwrap_or_default(),
        );
        let note = finding.redact(&format!("{} [{code}]; {hint}", finding.message));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    let mut text = String::new();
    if !notes.is_empty() {
        text += "# Not written, since only you can tell:\n";
    }
    for note in notes {
        write_comment(&mut text, 0, &format!("- {note}"));
    }
    if !for_charts.is_empty() {
        text += &format!(
            "# `zonegen verify` has {} of other kinds.\n",
            count(for_charts.len(), "finding")
        );
    }
    text
}

/// The file counts as the first step.
fn shared_steps(one: &Line, other: &Line) -> usize {
    if one.spot.path != other.spot.path {
        return 0;
    }
    let pairs = one.spot.keys.iter().zip(&other.spot.keys);
    1 + pairs.take_while(|(one, other)| one == other).count()
}

/// The first `written_keys` of its keys stand above already.
fn write_line(text: &mut String, line: &Line, written_keys: usize) {
    let remedy = &line.suggestion.remedy;
    let mut keys = Vec::from_iter(
        line.spot
            .keys
            .iter()
            .map(|key| yaml::emit_flow(&key.as_str().into())),
    );
    let last = match &remedy.edit {
        Edit::Set(value) => format!(
            "{}: {}",
            keys.pop().unwrap_or_default(),
            yaml::emit_flow(value)
        ),
        Edit::Append(item) => format!("- {}", yaml::emit_flow(item)),
    };
    for (depth, key) in keys.iter().enumerate().skip(written_keys) {
        *text += &format!("{}{key}:\n", "  ".repeat(depth));
    }
    for evidence in &line.suggestion.evidence {
        write_comment(text, keys.len(), evidence);
    }
    if let Some(guess) = &remedy.guess {
        write_comment(text, keys.len(), &format!("A guess: {guess}"));
    }
    *text += &format!("{}{last}\n", "  ".repeat(keys.len()));
}

fn write_comment(text: &mut String, depth: usize, comment: &str) {
    *text += &format!(
        "{}{}\n",
        "  ".repeat(depth),
        yaml::comment(&redact(comment))
    );
}
