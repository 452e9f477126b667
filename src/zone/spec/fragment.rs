//! Lays what a user wrote over a fragment: a preset, or the zone's part of an add-on.
//!
//! This is done on the YAML tree, so all that follows sees the fields as if they had been written
//! out. The rules are those of inheritance: maps merge, rules add up, and the user's value wins.

use std::collections::HashMap;

use super::shape::Shape;
use super::{empties, location};
use crate::text::yaml::{Kind, Node};
use crate::text::{Findings, Span, Text};

/// Maps whose keys a project's own file cannot take over from zone.yaml.
const GUARDED_MAPS: [&str; 3] = ["annotations", "labels", "vars"];

/// A value of a project's file, which takes the place of one that zone.yaml asks for.
pub struct Override {
    pub own: Span,
    pub imposed: Span,
    /// Whether it is below one of [`GUARDED_MAPS`].
    pub is_guarded: bool,
}

pub struct Layering<'a> {
    zone_file: String,
    pub findings: &'a mut Findings,
    pub overrides: Vec<Override>,
}

impl<'a> Layering<'a> {
    /// `root` is the top of zone.yaml.
    pub fn new(root: &Node, findings: &'a mut Findings) -> Self {
        Self {
            zone_file: root.span.file().to_owned(),
            findings,
            overrides: Vec::new(),
        }
    }

    pub fn lay(&mut self, mut fragment: Node, own: Node, shape: Shape) -> Node {
        let takes_nothing_away = own.is_null() && !matches!(shape, Shape::Data | Shape::Last);
        let is_outranked = shape == Shape::Pause && self.is_override(&fragment, &own);
        if takes_nothing_away || is_outranked {
            return fragment;
        }
        // Whatever a project's file has a part in counts as that file's.
        let span = if self.is_override(&own, &fragment) {
            fragment.span.clone()
        } else {
            own.span.clone()
        };

        let kind = match (&mut fragment.kind, own.kind) {
            (Kind::Map(entries), Kind::Map(own)) if shape != Shape::Last => {
                Kind::Map(self.lay_entries(std::mem::take(entries), own, shape))
            }
            (Kind::List(items), Kind::List(own)) if shape == Shape::Sum => {
                Kind::List(self.add_up(std::mem::take(items), own))
            }
            (_, kind) => {
                let span = own.span;
                let own = Node { span, kind };
                self.note_replacement(&fragment, &own);
                return own;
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
        if shape == Shape::Fields
            && let Some((_, location)) = own.iter().find(|field| is_location(field))
        {
            for (_, replaced) in entries.extract_if(.., |field| is_location(field)) {
                self.note_replacement(&replaced, location);
            }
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
                self.warn_if_emptied(&key, &under, &value);
                if key.as_str() == "source" {
                    location::refuse_repo_of_preset(&under, &value, self.findings);
                }
            }

            let earlier = self.overrides.len();
            let laid = self.lay(under, value, shape.of_entry(&key));
            if shape == Shape::Fields && GUARDED_MAPS.contains(&key.as_str()) {
                for found in &mut self.overrides[earlier..] {
                    found.is_guarded = true;
                }
            }
            entries[position] = (key, laid);
        }
        entries
    }

    /// An item counts once, even if two presets have it from a third. If zone.yaml is among those who
    /// ask for it, it counts as zone.yaml's.
    fn add_up(&self, mut items: Vec<Node>, own: Vec<Node>) -> Vec<Node> {
        let positions: HashMap<Span, usize> = (items.iter().enumerate())
            .map(|(position, item)| (item.span.clone(), position))
            .collect();
        for item in own {
            match positions.get(&item.span) {
                Some(_) if self.is_projects(&item) => {}
                Some(&position) => items[position] = item,
                None => items.push(item),
            }
        }
        items
    }

    fn warn_if_emptied(&mut self, key: &Text, fragment: &Node, own: &Node) {
        let is_emptied = own.is_list() && own.items().is_empty() && !fragment.items().is_empty();
        if is_emptied && Shape::of_field(key) == Shape::Sum {
            empties::report(key, fragment, empties::LISTS_ADD_UP, self.findings);
        }
    }

    fn note_replacement(&mut self, replaced: &Node, own: &Node) {
        let is_same = own.text().is_some() && own.text() == replaced.text();
        if self.is_override(replaced, own) && !replaced.is_null() && !is_same {
            self.overrides.push(Override {
                own: own.span.clone(),
                imposed: replaced.span.clone(),
                is_guarded: false,
            });
        }
    }

    fn is_override(&self, of_zone: &Node, of_project: &Node) -> bool {
        !self.is_projects(of_zone) && self.is_projects(of_project)
    }

    fn is_projects(&self, node: &Node) -> bool {
        !node.span.is_asked_in(&self.zone_file)
    }
}

fn is_location((key, value): &(Text, Node)) -> bool {
    matches!(key.as_str(), "chart" | "path") && !value.is_null()
}
