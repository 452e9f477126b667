//! A plan for people and for scripts. All three forms come from the JSON one, so they cannot say different things.

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Entry, Group, Part, Plan, secrets};
use crate::kube::{self, Manifest};
use crate::text::yaml::emit_inline;
use crate::text::{count, redact};

const JSON_VERSION: u32 = 1;
const LONGEST_VALUE: usize = 160;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

impl Plan<'_> {
    /// Groups with risks come first.
    pub fn to_json(&self, zone: &str) -> Value {
        let mut groups: Vec<Value> = self.groups.par_iter().map(Group::to_json).collect();
        groups.sort_by_key(|group| {
            (
                group["action"] != "delete",
                group["risks"].items().is_empty(),
            )
        });
        let deletions = self.deletions().into_iter();
        let deletions =
            deletions.map(|it| json!({"name": it.name, "description": it.description, "protected": it.is_protected}));
        json!({
            "zone": zone,
            "changed": !self.is_empty(),
            "needsBootstrap": self.needs_bootstrap(),
            "deletions": deletions.collect::<Value>(),
            "drift": self.drift,
            "groups": Value::Array(groups),
        })
    }
}

impl Group<'_> {
    fn to_json(&self) -> Value {
        let sides = self.sides();
        let risks = self
            .risks(&sides)
            .into_iter()
            .map(|risk| json!({"kind": risk.kind, "message": risk.message}));
        let removed = sides.removed().map(|old| describe("delete", old, None));
        let written = sides
            .written()
            .map(|(old, new)| describe(if old.is_some() { "update" } else { "create" }, new, old));
        let cluster = match self.part {
            Part::Environment { cluster, .. }
            | Part::Addon { cluster, .. }
            | Part::ConsoleBaseline { cluster } => Some(cluster),
            _ => None,
        };
        json!({
            "name": self.part.name(),
            "cluster": cluster,
            "action": self.action(),
            "risks": risks.collect::<Value>(),
            "objects": removed.chain(written).collect::<Value>(),
        })
    }
}

/// Secrets appear by name and key only, and so does whatever looks like one in a file edited by hand.
fn describe(action: &str, entry: &Entry, old: Option<&Entry>) -> Value {
    let body = &entry.body;
    let mut described = json!({"action": action, "object": entry.title(), "namespace": body.namespace(), "file": entry.file});
    if body.kind().ends_with("Secret") {
        described["keys"] = json!(secrets::keys(body));
        let lost = old
            .iter()
            .flat_map(|old| secrets::keys(&old.body))
            .filter(|key| !secrets::keys(body).contains(key));
        described["removedKeys"] = lost.collect();
    } else if let Some(old) = old {
        let field = |change: kube::Change| {
            let name = change.pointer.rsplit('/').next().unwrap_or_default();
            json!({"path": change.pointer, "old": change.old.map(|it| masked(name, it)), "new": change.new.map(|it| masked(name, it))})
        };
        described["fields"] = kube::changes(&old.body, body)
            .into_iter()
            .map(field)
            .collect();
    }
    described
}

fn masked(name: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if crate::text::looks_secret(name, text) => "(hidden)".into(),
        Value::String(text) => redact(text).into(),
        Value::Array(items) => items.iter().map(|item| masked(name, item)).collect(),
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.as_str(), masked(key, value)))
            .collect(),
        _ => value.clone(),
    }
}

impl Format {
    /// `zones` come from [`Plan::to_json`].
    pub fn render(self, zones: Vec<Value>) -> String {
        if self == Self::Json {
            let mut document = json!({"version": JSON_VERSION});
            document["zones"] = zones.into();
            return format!("{document:#}\n");
        }
        let mut page = Page {
            is_markdown: self == Self::Markdown,
            text: String::new(),
        };
        zones.iter().for_each(|zone| page.zone(zone));
        page.text
    }
}

struct Page {
    is_markdown: bool,
    text: String,
}

impl Page {
    fn zone(&mut self, zone: &Value) {
        let groups = zone["groups"].items();
        let risks = groups
            .iter()
            .map(|group| group["risks"].items().len())
            .sum();
        let objects = groups
            .iter()
            .map(|group| group["objects"].items().len())
            .sum();
        let totals = if zone["changed"] == true {
            format!("{}, {}", count(objects, "change"), count(risks, "risk"))
        } else {
            "no changes".to_owned()
        };
        self.heading(2, &format!("Zone {}: {totals}", zone["zone"].text()));
        if !zone["deletions"].items().is_empty() {
            self.heading(3, "Deletions, which need consent");
        }
        for deletion in zone["deletions"].items() {
            let consent = if deletion["protected"] == true {
                "protected".to_owned()
            } else {
                format!("--allow-delete {}", deletion["name"].text())
            };
            self.item(
                0,
                '!',
                &format!("{} ({consent})", deletion["description"].text()),
            );
        }
        if !zone["drift"].items().is_empty() {
            self.heading(
                3,
                "Drift: edited by hand, and overwritten by the next build",
            );
        }
        zone["drift"]
            .items()
            .iter()
            .for_each(|path| self.item(0, '!', path.text()));
        groups.iter().for_each(|group| self.group(group));
    }

    fn group(&mut self, group: &Value) {
        let cluster = group["cluster"]
            .as_str()
            .filter(|it| !group["name"].text().contains(&format!("/{it}/")));
        let place = cluster
            .map(|cluster| format!(" on {cluster}"))
            .unwrap_or_default();
        self.heading(
            3,
            &format!(
                "{}{place}: {}",
                group["name"].text(),
                group["action"].text()
            ),
        );
        group["risks"]
            .items()
            .iter()
            .for_each(|risk| self.item(0, '!', risk["message"].text()));
        for object in group["objects"].items() {
            let sign = match object["action"].text() {
                // Its risks have said what becomes of each object.
                _ if group["action"] == "delete" => continue,
                "create" => '+',
                "delete" => '-',
                _ => '~',
            };
            let keys = |field: &str| {
                object[field]
                    .items()
                    .iter()
                    .map(Manifest::text)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let mut line = object["object"].text().to_owned();
            for (label, keys) in [("keys", keys("keys")), ("no longer", keys("removedKeys"))] {
                line.extend((!keys.is_empty()).then(|| format!(" ({label}: {keys})")));
            }
            self.item(0, sign, &line);
            object["fields"]
                .items()
                .iter()
                .for_each(|field| self.field(field));
        }
    }

    fn field(&mut self, field: &Value) {
        let path = field["path"].text();
        let shown = |value: &Value| {
            let line = emit_inline(value);
            if line.len() > LONGEST_VALUE {
                format!("{}...", &line[..line.floor_char_boundary(LONGEST_VALUE)])
            } else {
                line
            }
        };
        match (&field["old"], &field["new"]) {
            (Value::String(old), Value::String(new))
                if old.contains('\n') || new.contains('\n') =>
            {
                self.item(1, '~', path);
                for change in similar::TextDiff::from_lines(old, new).iter_all_changes() {
                    match change.tag() {
                        similar::ChangeTag::Delete => self.item(2, '-', change.value().trim_end()),
                        similar::ChangeTag::Insert => self.item(2, '+', change.value().trim_end()),
                        similar::ChangeTag::Equal => {}
                    }
                }
            }
            (Value::Null, new) => self.item(1, '+', &format!("{path}: {}", shown(new))),
            (old, Value::Null) => self.item(1, '-', &format!("{path}: {}", shown(old))),
            (old, new) => self.item(1, '~', &format!("{path}: {} -> {}", shown(old), shown(new))),
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        let gap = if self.text.is_empty() || self.text.ends_with("\n\n") {
            ""
        } else {
            "\n"
        };
        let (bold, title) = (Style::new().bold(), self.escape(title));
        self.text += &match self.is_markdown {
            true => format!("{gap}{} {title}\n\n", "#".repeat(level)),
            false => format!("{gap}{bold}{title}{bold:#}\n"),
        };
    }

    fn item(&mut self, depth: usize, sign: char, line: &str) {
        let (colour, word) = match sign {
            '!' => (AnsiColor::BrightRed, "**risk**"),
            '+' => (AnsiColor::Green, "add"),
            '-' => (AnsiColor::Red, "remove"),
            _ => (AnsiColor::Yellow, "change"),
        };
        let (style, indent, line) = (colour.on_default(), "  ".repeat(depth), self.escape(line));
        self.text += &match self.is_markdown {
            true => format!("{indent}- {word} {line}\n"),
            false => format!("  {indent}{indent}{style}{sign} {line}{style:#}\n"),
        };
    }

    /// Users' text stays text: no terminal control, markup, link or mention.
    fn escape(&self, text: &str) -> String {
        let escape = |c: char| match c {
            _ if c.is_control() => " ".to_owned(),
            '@' if self.is_markdown => "@\u{200b}".to_owned(),
            _ if self.is_markdown && "\\`*_[]<>|~&$#!".contains(c) => format!("\\{c}"),
            _ => c.to_string(),
        };
        text.chars().map(escape).collect()
    }
}
