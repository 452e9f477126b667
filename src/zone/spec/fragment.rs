//! Lays what a user wrote over a fragment: a preset, or the zone's part of an add-on.
//!
//! This is done on the YAML tree, so all that follows sees the fields as if they had been written
//! out. The rules are those of inheritance: maps merge, rules add up, and the user's value wins.

use std::collections::{HashMap, HashSet};

use super::empties;
use super::load::SET_IN_BOTH_FILES;
use crate::text::yaml::{Kind, Node};
use crate::text::{Findings, Span, Text};

/// How two values of one field combine.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A map of zonegen's fields, each with a shape of its own.
    Fields,
    /// Such maps, by names that users choose.
    ByName,
    /// A map whose values replace each other whole.
    Entries,
    /// Data of any depth, in which a null is a value.
    Data,
    /// A list that both add to.
    Sum,
    /// The fragment's stands: no one can lift a pause.
    First,
    /// The user's value replaces the fragment's.
    Last,
}

impl Shape {
    fn of_field(key: &str) -> Self {
        match key {
            "apps" | "environments" | "secrets" => Self::ByName,
            "annotations" | "env" | "keys" | "labels" => Self::Entries,
            "chartValues" | "options" | "values" | "vars" => Self::Data,
            "claims" | "egress" | "freeze" | "ignoreDifferences" | "images" | "ingress"
            | "overlays" | "sharedSecrets" | "waive" => Self::Sum,
            "paused" => Self::First,
            "chart" | "path" | "podSecurity" | "selector" => Self::Last,
            _ => Self::Fields,
        }
    }

    fn of_entry(self, key: &str) -> Self {
        match self {
            Self::Fields => Self::of_field(key),
            Self::ByName => Self::Fields,
            Self::Data => Self::Data,
            Self::Entries | Self::Sum | Self::First | Self::Last => Self::Last,
        }
    }
}

/// Maps whose keys a project's own file cannot take over from zone.yaml.
const GUARDED_MAPS: [&str; 3] = ["annotations", "labels", "vars"];

pub struct Layering<'a> {
    pub zone_file: &'a str,
    pub findings: &'a mut Findings,
}

impl Layering<'_> {
    pub fn lay(&mut self, mut fragment: Node, own: Node, shape: Shape) -> Node {
        let takes_nothing_away = own.is_null() && !matches!(shape, Shape::Data | Shape::Last);
        if takes_nothing_away || shape == Shape::First {
            return fragment;
        }
        // Whatever a project's file has a part in counts as that file's.
        let span = if self.is_projects(&fragment.span) && !self.is_projects(&own.span) {
            fragment.span.clone()
        } else {
            own.span.clone()
        };

        let kind = match (&mut fragment.kind, own.kind) {
            (Kind::Map(entries), Kind::Map(own)) if shape != Shape::Last => {
                Kind::Map(self.lay_entries(std::mem::take(entries), own, shape))
            }
            (Kind::List(items), Kind::List(own)) if shape == Shape::Sum => {
                Kind::List(add_up(std::mem::take(items), own))
            }
            (_, kind) => {
                let span = own.span;
                return Node { span, kind };
            }
        };
        Node { span, kind }
    }

    /// The fragment's keys keep their order, and the user's new ones follow.
    fn lay_entries(
        &mut self,
        mut entries: Vec<(Text, Node)>,
        own: Vec<(Text, Node)>,
        shape: Shape,
    ) -> Vec<(Text, Node)> {
        let is_location = |(key, _): &(Text, Node)| matches!(key.as_str(), "chart" | "path");
        let has_own_location = own
            .iter()
            .any(|field| is_location(field) && !field.1.is_null());
        if shape == Shape::Fields && has_own_location {
            entries.retain(|field| !is_location(field));
        }

        let positions: HashMap<String, usize> = (entries.iter().enumerate())
            .map(|(position, (key, _))| (key.value.clone(), position))
            .collect();
        for (key, value) in own {
            let Some(&position) = positions.get(key.as_str()) else {
                entries.push((key, value));
                continue;
            };
            let under = std::mem::replace(&mut entries[position].1, Node::null(&key.span));
            if shape == Shape::Fields {
                self.check_field(&key, &under, &value);
            }
            let laid = self.lay(under, value, shape.of_entry(&key));
            entries[position] = (key, laid);
        }
        entries
    }

    fn check_field(&mut self, key: &Text, fragment: &Node, own: &Node) {
        let is_emptied = own.is_list() && own.items().is_empty() && !fragment.items().is_empty();
        if is_emptied && Shape::of_field(key) == Shape::Sum {
            empties::report(key, fragment, empties::LISTS_ADD_UP, self.findings);
        }
        if !GUARDED_MAPS.contains(&key.as_str()) {
            return;
        }

        for (name, imposed) in fragment.entries() {
            let overriding = if own.is_map() {
                own.get(name)
            } else {
                Some(own)
            };
            if let Some(overriding) = overriding
                && self.is_projects(&overriding.span)
                && !self.is_projects(&imposed.span)
            {
                let message = format!("`{name}` is set by a preset that zone.yaml uses here");
                let finding = SET_IN_BOTH_FILES.finding(message).at(&overriding.span);
                self.findings
                    .push(finding.also(&name.span, "set here").hint("keep one"));
            }
        }
    }

    fn is_projects(&self, span: &Span) -> bool {
        span.asked_at().file() != self.zone_file
    }
}

/// An item counts once, even if two presets have it from a third.
fn add_up(mut items: Vec<Node>, own: Vec<Node>) -> Vec<Node> {
    let known: HashSet<Span> = items.iter().map(|item| item.span.clone()).collect();
    items.extend(own.into_iter().filter(|item| !known.contains(&item.span)));
    items
}
