//! `zonegen codes`.

use super::output;
use crate::text::{Code, Result, error};

/// Explain the codes of errors and warnings, in Markdown
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen codes\n  zonegen codes hook-late-policy")]
pub struct Args {
    /// The code to explain [default: every one]
    code: Option<String>,
}

/// The title of each chapter, and how the paths of the modules that declare its codes start. The
/// first match counts, so the empty start in the last chapter takes all that is left.
const CHAPTERS: [(&str, &[&str]); 6] = [
    (
        "Files and YAML",
        &[
            "text",
            "repo::crds",
            "repo::disk",
            "repo::inputs",
            "repo::workspace",
        ],
    ),
    (
        "The spec",
        &["zone::spec", "zone::resolve", "zone::catalog", "kube"],
    ),
    ("Overlays and generated objects", &["compile"]),
    ("Workloads and other manifests", &["rules"]),
    (
        "Rendering and verifying",
        &["review::rendered", "review::verify", "sources"],
    ),
    ("Secrets and publishing", &[""]),
];

pub fn run(args: &Args) -> Result<()> {
    let Some(name) = &args.code else {
        return output::print(every_code());
    };
    let Some(code) = Code::named(name) else {
        let known = Code::all().into_iter().map(|code| code.name);
        return Err(error(format!("there is no code `{name}`"))
            .suggest(name, known)
            .into());
    };
    output::print(section_of(code))
}

fn every_code() -> String {
    let codes = Code::all();
    let mut page = String::new();
    for (title, _) in CHAPTERS {
        page += &format!("## {title}\n\n");
        for code in codes.iter().filter(|code| chapter_of(code) == Some(title)) {
            page += &section_of(code);
            page.push('\n');
        }
    }
    format!("{}\n", page.trim_end())
}

fn chapter_of(code: &Code) -> Option<&'static str> {
    let module = code.module.strip_prefix("zonegen::")?;
    let (title, _) = CHAPTERS
        .into_iter()
        .find(|(_, modules)| modules.iter().any(|start| module.starts_with(start)))?;
    Some(title)
}

fn section_of(code: &Code) -> String {
    let Code {
        name,
        severity,
        finds,
        why,
        fix,
        ..
    } = code;
    let waiver = if code.waivable {
        "can be waived"
    } else {
        "cannot be waived"
    };
    let example = code.example.trim_end();
    format!(
        "### {name}\n\n*{severity}, {waiver}.* {finds} {why}\n\n\
         ```text\n{example}\n```\n\n{fix}\n"
    )
}
