//! Presets: named fragments in zone.yaml, which a project, an environment or an app takes with `use`.
//!
//! Each copy of a preset remembers the `use` that brought it in. So messages can name the preset,
//! and what a project's own file takes from one counts as written in that file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::expansion::ZONE_TOO_LARGE;
use super::fragment::Layering;
use super::load::SET_IN_BOTH_FILES;
use super::shape::Shape;
use super::{App, Environment, Project};
use crate::text::yaml::{Decode, Definitions, Kind, Node, Record};
use crate::text::{Finding, Findings, Inclusion, Result, Span, code};

code! {
    UNKNOWN_PRESET {
        name: "unknown-preset",
        severity: Error,
        waivable: false,
        finds: "`use` names a preset that zone.yaml does not have.",
        why: "The settings that were meant would be missing.",
        example: "
            # zone.yaml
            projects: { shop: { use: [standrad] } }
        ",
        fix: "Correct the name, or add it under `presets`.",
    }
}

code! {
    PRESET_CYCLE {
        name: "preset-cycle",
        severity: Error,
        waivable: false,
        finds: "A preset uses itself, directly or through others, or presets use one another more \
                than 32 deep.",
        why: "It could never be written out.",
        example: "
            # zone.yaml
            presets: { web: { use: [public] }, public: { use: [web] } }
        ",
        fix: "Move what they share into a preset of its own, and use that from each.",
    }
}

const MAX_DEPTH: usize = 32;

/// How many YAML values all the copies of presets may have together.
const MAX_COPIED_VALUES: usize = 2_000_000;

/// The fields whose entries can have a `use`.
const USERS: [&str; 2] = ["apps", "environments"];

/// Writes out each `use` in the projects of `root`, which has the projects' files merged in.
pub fn apply(root: &mut Node, findings: &mut Findings) -> Result<()> {
    let definitions = root.entries_at("presets").to_vec();
    let is_zone_limited = root.get("limits").is_some();
    let mut expansion = Expansion {
        presets: (definitions.iter())
            .map(|(name, body)| (name.as_str(), body))
            .collect(),
        layering: Layering::new(root, findings),
        open: Vec::new(),
        copied_values: 0,
        has_unknown_names: false,
    };

    // A fault in a preset shows before a team first uses it.
    for (name, body) in &definitions {
        expansion.expand_preset(name, body.clone())?;
    }
    if let Some(projects) = root.get_mut("projects") {
        for (_, project) in projects.entries_mut() {
            expansion.expand(project)?;
            expansion.refuse_overrides(is_zone_limited || project.get("limits").is_some());
        }
    }

    if expansion.has_unknown_names {
        // Errors about what the presets would have given would only mislead.
        return Err(findings.take());
    }
    Ok(())
}

struct Expansion<'a> {
    presets: HashMap<&'a str, &'a Node>,
    layering: Layering<'a>,
    /// The presets that are being written out, each used by the one before it.
    open: Vec<String>,
    copied_values: usize,
    has_unknown_names: bool,
}

impl Expansion<'_> {
    /// The innermost go first, so that an app's preset wins over what its project's says of the app.
    fn expand(&mut self, user: &mut Node) -> Result<(), Finding> {
        for (key, inner) in user.entries_mut() {
            if USERS.contains(&key.as_str()) {
                for (_, inner) in inner.entries_mut() {
                    self.expand(inner)?;
                }
            }
        }

        let names = user
            .get("use")
            .map(Node::items)
            .unwrap_or_default()
            .to_vec();
        // A later preset wins, so each goes under all that follow it.
        let mut seen = HashSet::new();
        for name in names.iter().rev() {
            if !seen.insert(name.text()) {
                continue;
            }
            if let Some(preset) = self.copy_of(name)? {
                let own = std::mem::replace(user, Node::null(&name.span));
                *user = self.layering.lay(preset, own, Shape::Fields);
            }
        }
        Ok(())
    }

    /// The preset that an item of `use` names, written out. Decoding reports an item that is no name.
    fn copy_of(&mut self, item: &Node) -> Result<Option<Node>, Finding> {
        let Some(name) = item.text() else {
            return Ok(None);
        };
        let Some(&preset) = self.presets.get(name) else {
            self.report_unknown(name, &item.span);
            return Ok(None);
        };
        self.refuse_cycle(name, &item.span)?;
        self.count(preset, &item.span)?;

        let mut copy = preset.clone();
        copy.include_by(&Arc::new(Inclusion {
            what: format!("preset `{}`", name.escape_debug()),
            at: item.span.clone(),
        }));
        self.expand_preset(name, copy).map(Some)
    }

    fn expand_preset(&mut self, name: &str, mut body: Node) -> Result<Node, Finding> {
        self.open.push(name.to_owned());
        self.expand(&mut body)?;
        self.open.pop();

        if let Kind::Map(fields) = &mut body.kind {
            fields.retain(|(key, _)| key.as_str() != "use");
        }
        Ok(body)
    }

    /// Under limits, what zone.yaml gives a project by a preset is as firm as what it writes out.
    fn refuse_overrides(&mut self, is_limited: bool) {
        for found in self.layering.overrides.drain(..) {
            if is_limited || found.is_guarded {
                self.layering.findings.push(
                    SET_IN_BOTH_FILES
                        .finding("this is set by a preset that zone.yaml uses here")
                        .at(found.own.asked_at())
                        .also(&found.imposed, "also set here")
                        .hint("remove it; a preset that gives mere defaults belongs in the `use` of the project's file"),
                );
            }
        }
    }

    fn report_unknown(&mut self, name: &str, span: &Span) {
        let mut known = Vec::from_iter(self.presets.keys());
        known.sort();
        let unknown = UNKNOWN_PRESET.finding(format!("no preset named `{}`", name.escape_debug()));
        let findings = &mut self.layering.findings;
        findings.push(unknown.at(span).suggest(name, known));
        self.has_unknown_names = true;
    }

    fn refuse_cycle(&self, name: &str, span: &Span) -> Result<(), Finding> {
        let message = match self.open.iter().position(|open| open == name) {
            Some(start) => {
                let path = self.open[start..].join(" -> ");
                format!("preset `{name}` uses itself: {path} -> {name}")
            }
            None if self.open.len() >= MAX_DEPTH => {
                format!("presets use one another more than {MAX_DEPTH} deep")
            }
            None => return Ok(()),
        };
        let cycle = PRESET_CYCLE.finding(message).at(span);
        Err(cycle.hint("remove one `use`"))
    }

    fn count(&mut self, preset: &Node, span: &Span) -> Result<(), Finding> {
        self.copied_values += preset.weight();
        if self.copied_values <= MAX_COPIED_VALUES {
            return Ok(());
        }
        let message = format!("the presets expand to more than {MAX_COPIED_VALUES} values");
        let too_large = ZONE_TOO_LARGE.finding(message).at(span);
        Err(too_large.hint("a preset counts once for each `use`: use fewer, or split the zone"))
    }
}

/// A part of a project, of an environment or of an app.
#[derive(Clone, Debug)]
pub struct Preset;

impl Decode for Preset {
    /// Checks it as whichever of the three knows most of its fields.
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        let known = |has_field: fn(&str) -> bool| {
            let fields = node.entries().iter();
            fields.filter(|(key, _)| has_field(key)).count()
        };
        let of_project = known(Project::has_field);
        let of_environment = known(Environment::has_field);

        if known(App::has_field) >= of_project.max(of_environment) {
            App::decode(node, findings);
        } else if of_environment > of_project {
            Environment::decode(node, findings);
        } else {
            Project::decode(node, findings);
        }
        Self
    }

    fn schema(definitions: &mut Definitions) -> Value {
        let kinds = [Project::schema, Environment::schema, App::schema];
        json!({"anyOf": kinds.map(|schema| schema(definitions))})
    }
}
