//! Tells which of the values that a chart is given it neither defines nor reads.
//!
//! A chart's values.yaml is no full list: templates read keys that it only mentions in a comment, and
//! pass whole maps on. So a key counts as unknown only if the templates could not be reading it either.

use std::collections::HashSet;

use serde_json::Value;

use super::chart::Chart;
use super::values::Values;
use crate::kube::Lenient;
use crate::review::rendered::UndefinedValue;
use crate::text::{nearest, pointer};

/// What templates call the top of the values.
const ROOT: &str = "Values";

/// Helm's own keys.
const RESERVED: [&str; 2] = ["global", "tags"];

/// How the names start of Helm's functions that draw at random, read the clock, or give a map's
/// entries in any order.
const DRAWING_FUNCTIONS: [&str; 14] = [
    "ago",
    "bcrypt",
    "date",
    "encryptAES",
    "gen",
    "htmlDate",
    "htpasswd",
    "keys",
    "mustDate",
    "now",
    "rand",
    "shuffle",
    "uuid",
    "values",
];

/// A key further than this from every default is taken to be meant, in a map that is passed on whole.
const MOST_EDITS: usize = 2;

/// The names that a chart's templates use, those of its subcharts included.
#[derive(Default)]
pub struct Vocabulary {
    /// Each `a.b` of a chain such as `.Values.a.b`.
    steps: HashSet<String>,
    /// Each name in any chain.
    names: HashSet<String>,
    /// The last name of each chain, whose value may be used whole.
    ends: HashSet<String>,
    /// Each text in quotes, which `index` or `dig` may take for a key, and each property of a schema.
    quoted: HashSet<String>,
    reads_the_clock: bool,
    /// Whether a template calls a function that gives something else each time.
    draws: bool,
}

impl Vocabulary {
    pub fn learn_template(&mut self, text: &str) {
        for from_action in text.split("{{").skip(1) {
            let action = from_action.split("}}").next().unwrap_or_default();
            if !action.trim_start_matches(['-', ' ']).starts_with("/*") {
                self.learn_action(action);
            }
        }
    }

    fn learn_action(&mut self, action: &str) {
        for text in action.split('"').skip(1).step_by(2) {
            // A helper may split `"auth.password"` into keys.
            for part in text.split('.').chain([text]) {
                insert(&mut self.quoted, part);
            }
        }
        // A value that is only tested is not passed on.
        let is_test = matches!(
            action.trim_start_matches(['-', ' ']).split(' ').next(),
            Some("if" | "else")
        ) && !action.contains(":=")
            && !action.contains(" with ");

        let is_outside_chain = |letter: char| !letter.is_alphanumeric() && !"._".contains(letter);
        // `index .Values "a"` reads one key, which is among the quoted texts.
        let action = action
            .replace("index .Values \"", "\"")
            .replace("index $.Values \"", "\"");
        for chain in action.split(is_outside_chain) {
            self.reads_the_clock |= chain == "now";
            self.draws |= DRAWING_FUNCTIONS
                .iter()
                .any(|start| chain.starts_with(start));
            if chain.contains('.') {
                self.learn_chain(chain, is_test);
            }
        }
    }

    fn learn_chain(&mut self, chain: &str, is_test: bool) {
        let names: Vec<&str> = chain.split('.').filter(|name| !name.is_empty()).collect();
        for pair in names.windows(2) {
            insert(&mut self.steps, &pair.join("."));
        }
        for name in &names {
            insert(&mut self.names, name);
        }
        if let (Some(last), false) = (names.last(), is_test) {
            insert(&mut self.ends, last);
        }
    }

    /// A dependency's `condition`: paths of values, with commas between.
    pub fn learn_condition(&mut self, condition: &str) {
        for name in condition.split([',', '.']) {
            insert(&mut self.quoted, name.trim());
        }
    }

    pub fn learn_schema(&mut self, schema: &Value) {
        for (name, _) in schema["properties"].entries() {
            insert(&mut self.quoted, name);
        }
        for part in schema.entries().map(|(_, part)| part).chain(schema.items()) {
            self.learn_schema(part);
        }
    }

    pub fn reads_the_clock(&self) -> bool {
        self.reads_the_clock
    }

    pub fn draws(&self) -> bool {
        self.draws
    }

    /// Whether a template has this very text, and so may compare a value with it.
    pub fn quotes(&self, text: &str) -> bool {
        self.quoted.contains(text)
    }

    pub fn undefined_values(&self, chart: &Chart, values: &Values) -> Vec<UndefinedValue> {
        let documents = values.documents();
        // A value may be a template itself, and read another.
        let mut in_values = Self::default();
        for (_, document) in &documents {
            in_values.learn_template(&document.to_string());
        }

        let mut search = Search {
            vocabulary: self,
            in_values,
            file: None,
            found: Vec::new(),
        };
        for (file, document) in &documents {
            search.file = file.as_deref();
            search.visit(document, &Level::top(chart, Vec::new(), String::new()));
        }
        search.found
    }
}

fn insert(set: &mut HashSet<String>, text: &str) {
    if !set.contains(text) {
        set.insert(text.to_owned());
    }
}

struct Search<'a> {
    vocabulary: &'a Vocabulary,
    in_values: Vocabulary,
    file: Option<&'a str>,
    found: Vec<UndefinedValue>,
}

/// One map of the values.
struct Level<'a> {
    pointer: String,
    /// What templates call it.
    name: &'a str,
    /// Its defaults, from the chart and from those above it.
    defaults: Vec<&'a Value>,
    /// The chart, if this is the top of its values.
    chart: Option<&'a Chart>,
    /// Whether it, or a map around it, may be used whole.
    is_passed_on: bool,
}

impl<'a> Level<'a> {
    fn top(chart: &'a Chart, mut defaults: Vec<&'a Value>, pointer: String) -> Self {
        defaults.push(&chart.defaults);
        Self {
            pointer,
            name: ROOT,
            defaults,
            chart: Some(chart),
            is_passed_on: false,
        }
    }

    fn keys(&self) -> impl Iterator<Item = &'a str> {
        let entries = self.defaults.iter().flat_map(|defaults| defaults.entries());
        entries.map(|(key, _)| key.as_str())
    }
}

impl Search<'_> {
    fn visit(&mut self, given: &Value, level: &Level) {
        for (key, value) in given.entries() {
            let pointer = pointer::child(&level.pointer, key);
            let defaults: Vec<&Value> = level
                .defaults
                .iter()
                .filter_map(|defaults| defaults.get(key))
                .collect();

            if let Some(subchart) = level.chart.and_then(|chart| chart.subchart_under(key)) {
                self.visit(value, &Level::top(subchart, defaults, pointer));
            } else if level.chart.is_some() && is_no_setting(key) {
                continue;
            } else if defaults
                .iter()
                .any(|defaults| defaults.entries().next().is_some())
            {
                let is_used_whole =
                    self.vocabulary.ends.contains(key) || self.vocabulary.quotes(key);
                let below = Level {
                    pointer,
                    name: key,
                    defaults,
                    chart: None,
                    is_passed_on: level.is_passed_on || is_used_whole,
                };
                self.visit(value, &below);
            } else if defaults.is_empty() && self.is_unknown(key, level) {
                self.found.push(UndefinedValue {
                    pointer,
                    file: self.file.map(str::to_owned),
                    meant: nearest(key, level.keys()).map(str::to_owned),
                });
            }
        }
    }

    fn is_unknown(&self, key: &str, level: &Level) -> bool {
        let known = self.vocabulary;
        if known.quotes(key)
            || known.steps.contains(&format!("{}.{key}", level.name))
            || self.in_values.names.contains(key)
        {
            return false;
        }
        if !level.is_passed_on {
            // Under another name, as after `$values := .Values`, any of its keys may be read.
            return !(level.chart.is_some()
                && known.ends.contains(ROOT)
                && known.names.contains(key));
        }
        // Such a map may hold anything, as `resources` and `env` do. Only a near miss is a likely slip.
        let is_in_camel_case = key.starts_with(|letter: char| letter.is_ascii_lowercase())
            && key.chars().all(|letter| letter.is_ascii_alphabetic());
        is_in_camel_case && !known.names.contains(key) && is_near_a_default(key, level)
    }
}

/// Whether a key at the top is Helm's own, or by its form only holds YAML anchors.
fn is_no_setting(key: &str) -> bool {
    RESERVED.contains(&key) || key.starts_with(['_', '.']) || key.starts_with("x-")
}

fn is_near_a_default(key: &str, level: &Level) -> bool {
    nearest(key, level.keys()).is_some_and(|near| strsim::osa_distance(key, near) <= MOST_EDITS)
}
