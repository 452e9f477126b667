//! An overlay's patches. A unit is tried only against those that can match one of its objects, so
//! that a patch for each environment does not cost each environment all the patches.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::Patch;
use super::target::Feature;
use crate::kube::Shortlist;

pub struct PatchList {
    patches: Vec<Patch>,
    shortlist: Shortlist<(Feature, String)>,
    /// The features by which some patch is filed.
    features: HashSet<Feature>,
}

impl PatchList {
    pub fn new(patches: Vec<Patch>) -> Self {
        let required = patches.iter().map(|patch| patch.target.required_values());
        let shortlist = Shortlist::new(required.enumerate());
        let features = shortlist.keys().map(|(feature, _)| feature.clone());
        Self {
            features: features.collect(),
            shortlist,
            patches,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Patch> {
        self.patches.iter()
    }

    /// An empty queue but for the patches that may match anything.
    pub fn queue(&self) -> PatchQueue<'_> {
        PatchQueue {
            list: self,
            waiting: self.shortlist.candidates([]),
            next: 0,
            seen: HashSet::new(),
        }
    }
}

/// The patches that are still to be tried on one unit, in the overlay's order.
pub struct PatchQueue<'a> {
    list: &'a PatchList,
    waiting: BTreeSet<usize>,
    /// The patches before this position have had their turn.
    next: usize,
    seen: HashSet<(Feature, String)>,
}

impl<'a> PatchQueue<'a> {
    /// Adds the patches that may match the object. Call it again after a patch, which may have
    /// changed the labels that a later one selects by.
    pub fn add_for(&mut self, object: &Value) {
        for feature in &self.list.features {
            let key = (feature.clone(), feature.value_in(object).to_owned());
            let filed = self.list.shortlist.filed_under(&key);
            if !filed.is_empty() && self.seen.insert(key) {
                let later = filed.iter().filter(|position| **position >= self.next);
                self.waiting.extend(later);
            }
        }
    }

    pub fn pop(&mut self) -> Option<&'a Patch> {
        let position = self.waiting.pop_first()?;
        self.next = position + 1;
        self.list.patches.get(position)
    }
}
