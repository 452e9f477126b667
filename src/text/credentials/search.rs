//! Searches data for credentials: an object, or a chart's values, with all the text in them.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Map, Value};

use super::names::{MapName, Meaning, is_credential_name};
use super::values::{decoded, is_no_credential, is_odd_word, judge, looks_generated, looks_random};
use super::{Certainty, Evidence, Sighting, formats, repeated, settings};
use crate::text::{Source, pointer, yaml};

/// Shorter text holds neither a setting nor a token.
const SHORTEST_TEXT: usize = 6;
const SHORTEST_ENCODED_TEXT: usize = 16;

/// How often text is unpacked, as YAML or as base64, within text that was unpacked.
const DEEPEST_NESTING: usize = 3;

/// The fields that hold a Secret's values. `extra` is the name in Argo CD's chart.
const SECRET_DATA: [&str; 4] = ["data", "stringData", "encryptedData", "extra"];

/// A value that should not be in git.
pub struct Credential {
    /// Where it is. Within text that is YAML, as an Application's Helm values are, the pointer goes
    /// on into that.
    pub pointer: String,
    /// The credential itself. It serves to find the line that it was written on.
    pub text: String,
    pub evidence: Evidence,
}

impl Credential {
    /// Whether no one could know better: it is a private key, and not a stand-in for one.
    pub fn is_beyond_doubt(&self) -> bool {
        // An age key may have too few digits to look random, but it has a checksum.
        let has_checksum =
            || bech32::decode(&format!("age-secret-key-{}", self.text.to_lowercase())).is_ok();
        self.evidence == Evidence::PrivateKey && (looks_random(&self.text) || has_checksum())
    }
}

/// Each likely credential in `data`: the first of each field.
pub fn find_credentials(data: &Value) -> Vec<Credential> {
    let mut credentials = Vec::new();
    let mut fields = HashSet::new();
    for found in search(data) {
        let pointer = found.pointer + &found.inner_pointer;
        if found.sighting.certainty == Certainty::Likely && fields.insert(pointer.clone()) {
            credentials.push(Credential {
                pointer,
                text: found.text,
                evidence: found.sighting.evidence,
            });
        }
    }
    credentials
}

/// A sighting in one scalar.
pub(super) struct Found {
    /// The scalar.
    pub pointer: String,
    /// The field in the scalar's text, if that is YAML.
    inner_pointer: String,
    pub text: String,
    pub sighting: Sighting,
}

/// Every credential in `data`, likely or possible.
pub(super) fn search(data: &Value) -> Vec<Found> {
    Search::run(data, 0)
}

/// Where a value stands, as far as that says what it is.
#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'a str,
    meaning: Meaning,
    /// The kind of the object that it is in, if that ends in `Secret`.
    secret_kind: Option<&'a str>,
    /// Whether it is one of the values of such an object.
    is_secret_data: bool,
}

enum Step<'a> {
    Key(&'a str),
    Position(usize),
}

struct Search<'a> {
    path: Vec<Step<'a>>,
    nesting: usize,
    found: Vec<Found>,
}

impl<'a> Search<'a> {
    fn run(data: &'a Value, nesting: usize) -> Vec<Found> {
        let mut search = Self {
            path: Vec::new(),
            nesting,
            found: Vec::new(),
        };
        let root = Field {
            name: "",
            meaning: Meaning::Ordinary,
            secret_kind: None,
            is_secret_data: false,
        };
        search.visit(data, root);
        search.found
    }

    fn visit(&mut self, value: &'a Value, field: Field<'a>) {
        match value {
            Value::Object(map) => self.visit_map(map, field),
            Value::Array(items) => self.visit_list(items, field),
            Value::String(text) => self.visit_text(text, field),
            Value::Number(number) => self.visit_text(&number.to_string(), field),
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn visit_map(&mut self, map: &'a Map<String, Value>, parent: Field<'a>) {
        let kind = map.get("kind").and_then(Value::as_str);
        let secret_kind = parent
            .secret_kind
            .or(kind.filter(|kind| kind.ends_with("Secret")));
        // A chart's `secret: {data: ...}` is made into a Secret too.
        let is_in_secret = parent.secret_kind.is_some() || self.is_in_field_of("secret");
        let is_secret_data =
            (is_in_secret && SECRET_DATA.contains(&parent.name)) || parent.name == "secureJsonData";
        let secret_kind = secret_kind.or(is_secret_data.then_some("Secret"));

        let map_name = MapName::new(parent.name);
        for (key, value) in map {
            // A CRD's schema has fields named `password`, and examples of connection strings.
            if key == "openAPIV3Schema" {
                continue;
            }
            if value.is_null() {
                self.visit_bare_key(key);
            }
            let (name, meaning) = if key == "value" {
                name_of_value(map, parent)
            } else {
                let meaning = map_name.meaning_of(key);
                (key.as_str(), among_neighbours(key, meaning, map, parent))
            };
            let field = Field {
                name,
                meaning,
                secret_kind,
                is_secret_data,
            };
            self.path.push(Step::Key(key));
            self.visit(value, field);
            self.path.pop();
        }
    }

    /// Whether the value at hand is a field of the map under `key`.
    fn is_in_field_of(&self, key: &str) -> bool {
        matches!(self.path[..], [.., Step::Key(outer), Step::Key(_)] if outer == key)
    }

    /// To YAML, `{password:x}` has one key and no value. The sighting is of the whole map, since a
    /// pointer to that key would give it away.
    fn visit_bare_key(&mut self, key: &str) {
        for sighting in in_text(key) {
            self.found.push(Found {
                pointer: self.pointer(),
                inner_pointer: String::new(),
                text: key[sighting.range.clone()].to_owned(),
                sighting: Sighting {
                    range: 0..0,
                    ..sighting
                },
            });
        }
    }

    fn visit_list(&mut self, items: &'a [Value], list: Field<'a>) {
        // An ExternalSecret's `data` is a list, of references.
        let name = if list.name == "data" { "" } else { list.name };
        for (position, item) in items.iter().enumerate() {
            self.path.push(Step::Position(position));
            let previous = position.checked_sub(1).map(|previous| &items[previous]);
            if let Some(name) = previous.and_then(|previous| name_from_previous(previous, item)) {
                let meaning = Meaning::of(name);
                self.path.push(Step::Key("value"));
                self.visit(
                    &item["value"],
                    Field {
                        name,
                        meaning,
                        ..list
                    },
                );
                self.path.pop();
            } else {
                self.visit(item, Field { name, ..list });
            }
            self.path.pop();
        }
        self.visit_command(items);
    }

    /// Reads a list as one command line, in which a flag and its value are two items.
    fn visit_command(&mut self, items: &[Value]) {
        let word = |item| scalar_text(item).unwrap_or(Cow::Borrowed("_"));
        let words: Vec<Cow<str>> = items.iter().map(word).collect();
        if !words.iter().any(|word| word.starts_with('-')) {
            return;
        }

        // An item of several words has been searched by itself, and is one argument here.
        let arguments = words
            .iter()
            .map(|word| word.replace(char::is_whitespace, "_"));
        let arguments: Vec<String> = arguments.collect();
        let mut starts = Vec::new();
        let mut line = String::new();
        for argument in &arguments {
            starts.push(line.len());
            line += argument;
            line.push(' ');
        }

        for mut sighting in in_text(&line) {
            let position = starts.partition_point(|start| *start <= sighting.range.start) - 1;
            let word = &words[position];
            if *word == arguments[position] {
                let start = sighting.range.start - starts[position];
                sighting.range = start..word.len().min(start + sighting.range.len());
                self.path.push(Step::Position(position));
                self.add(word, sighting);
                self.path.pop();
            }
        }
    }

    fn visit_text(&mut self, text: &str, field: Field) {
        let mut sightings = Vec::new();
        if text.len() >= SHORTEST_TEXT {
            let is_ordinary = field.meaning == Meaning::Ordinary && !field.is_secret_data;
            let (by_form, by_name) = if is_ordinary {
                repeated::search(text)
            } else {
                (formats::find(text), settings::find(text))
            };
            sightings = by_form;
            let is_yaml = self.visit_as_yaml(text, field);
            for mut sighting in by_name {
                // The structure has said more than the lines can. They still hold the comments.
                if is_yaml {
                    sighting.certainty = Certainty::Possible;
                }
                sightings.push(sighting);
            }
        }
        sightings.extend(self.as_a_whole(text, field));

        for sighting in sightings {
            if sighting.certainty == Certainty::Possible || !self.is_known_within(text, &sighting) {
                self.add(text, sighting);
            }
        }
    }

    /// Judges the text by its field's name, or by what it is the base64 of.
    fn as_a_whole(&self, text: &str, field: Field) -> Option<Sighting> {
        let whole = |evidence, certainty| Sighting {
            range: 0..text.len(),
            evidence,
            certainty,
        };

        if text.len() >= SHORTEST_ENCODED_TEXT
            && self.nesting < DEEPEST_NESTING
            && let Some(plain) = decoded(text)
        {
            let within = Search::run(&plain.into(), self.nesting + 1);
            if let Some(found) = within.iter().max_by_key(|found| found.sighting.certainty) {
                return Some(whole(found.sighting.evidence, found.sighting.certainty));
            }
        }

        let certainty = judge(field.meaning, text).max(as_secret_data(text, field))?;
        Some(whole(Evidence::Name, certainty))
    }

    /// Searches text that is a Secret or that its name says is YAML or JSON, and returns whether it is.
    fn visit_as_yaml(&mut self, text: &str, field: Field) -> bool {
        let endings = ["values", "patch", ".yaml", ".yml", ".json"];
        let may_be_yaml =
            endings.iter().any(|end| field.name.ends_with(end)) || text.contains("kind: Secret\n");
        if self.nesting >= DEEPEST_NESTING || !may_be_yaml {
            return false;
        }
        let Ok(document) = yaml::parse_one(Source::new(field.name, text)) else {
            return false;
        };
        if !document.is_map() && !document.is_list() {
            return false;
        }

        for mut found in Search::run(&document.to_value(), self.nesting + 1) {
            // Quoting and folding may have changed the text. Then all of its scalar is meant.
            let scalar = document.nearest(&found.pointer).span.range();
            found.sighting.range = match text[scalar.clone()].find(&found.text) {
                Some(at) => scalar.start + at..scalar.start + at + found.text.len(),
                None => scalar,
            };
            found.inner_pointer.insert_str(0, &found.pointer);
            found.pointer = self.pointer();
            self.found.push(found);
        }
        true
    }

    /// Whether the search of this text as YAML has found the credential, and so knows its field.
    fn is_known_within(&self, text: &str, sighting: &Sighting) -> bool {
        let pointer = self.pointer();
        let of_this_text = self.found.iter().rev();
        of_this_text
            .take_while(|found| found.pointer == pointer)
            .any(|found| {
                let known = &found.sighting;
                !found.inner_pointer.is_empty()
                    && known.certainty == Certainty::Likely
                    && (known.range.contains(&sighting.range.start)
                        || found.text == text[sighting.range.clone()])
            })
    }

    fn add(&mut self, text: &str, sighting: Sighting) {
        self.found.push(Found {
            pointer: self.pointer(),
            inner_pointer: String::new(),
            text: text[sighting.range.clone()].to_owned(),
            sighting,
        });
    }

    fn pointer(&self) -> String {
        let mut path = String::new();
        for step in &self.path {
            path = match step {
                Step::Key(key) => pointer::child(&path, key),
                Step::Position(position) => format!("{path}/{position}"),
            };
        }
        path
    }
}

/// Any value of a Secret is hidden. One that is neither a name nor an address is refused too.
fn as_secret_data(text: &str, field: Field) -> Option<Certainty> {
    if !field.is_secret_data || is_no_credential(text) {
        return None;
    }
    let plain = decoded(text).unwrap_or_else(|| text.to_owned());
    let is_password =
        is_odd_word(plain.trim()) || (looks_generated(&plain) && !plain.contains('\n'));
    let is_public =
        field.meaning == Meaning::Reference || field.name.to_lowercase().ends_with("user");
    Some(Certainty::likely_if(
        field.secret_kind == Some("Secret") && is_password && !is_public,
    ))
}

/// Every credential in text that has no name of its own.
pub(super) fn in_text(text: &str) -> Vec<Sighting> {
    let mut sightings = formats::find(text);
    sightings.extend(settings::find(text));
    sightings
}

/// The name of `item`'s value, where a variable is spread over two items of a list: by a stray
/// `-`, or as the Helm parameters `env[0].name` and `env[0].value`.
fn name_from_previous<'a>(previous: &'a Value, item: &Value) -> Option<&'a str> {
    item.get("value")?;
    let name = match item["name"].as_str() {
        None if item.as_object()?.len() == 1 => &previous["name"],
        Some(parameter) if parameter.ends_with(".value") => &previous["value"],
        _ => return None,
    };
    name.as_str().filter(|name| is_credential_name(name))
}

/// What names the field `value` of a map, and what that name means. A variable or a Helm parameter
/// has its name beside it, a JSON patch its path, and Keycloak's credential its type.
fn name_of_value<'a>(map: &'a Map<String, Value>, parent: Field<'a>) -> (&'a str, Meaning) {
    let text_at = |label| map.get(label).and_then(Value::as_str);
    let beside = ["name", "key", "path"].into_iter().find_map(text_at);
    match beside.or(text_at("type").filter(|name| is_credential_name(name))) {
        Some(name) => (name, Meaning::of(name)),
        None => (parent.name, parent.meaning),
    }
}

/// What becomes of a key's `meaning` once the other keys of its map are considered.
fn among_neighbours(
    key: &str,
    meaning: Meaning,
    map: &Map<String, Value>,
    parent: Field,
) -> Meaning {
    // A variable whose `value` is misspelt.
    if map.len() == 2 && key.starts_with(['v', 'V']) {
        let named_beside = map.get("name").or(map.get("key")).and_then(Value::as_str);
        if named_beside.is_some_and(is_credential_name) {
            return Meaning::Related;
        }
    }
    // Strimzi's `passwordSecret: {secretName: db, password: password}` names a Secret's key.
    if meaning == Meaning::Credential
        && parent.name.ends_with("Secret")
        && map.contains_key("secretName")
    {
        return Meaning::CredentialOrKey;
    }
    if meaning != Meaning::CredentialOrKey {
        return meaning;
    }
    // A `secretKey` is a key where a Secret is named beside it, and S3's where an access key is.
    let is_set = |other: &&str| map.get(*other).is_some_and(|value| value != "");
    let lists_keys = parent.name.contains("Secret") || parent.name.ends_with("Keys");
    if ["existingSecret", "name", "remoteRef", "secretName"]
        .iter()
        .any(is_set)
    {
        Meaning::Related
    } else if ["accessKey", "accessKeyId"].iter().any(is_set) && !lists_keys {
        Meaning::Credential
    } else {
        meaning
    }
}

pub(super) fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
