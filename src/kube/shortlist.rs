//! Narrows down which of many selectors can match something, so that not each has to be tried.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Selectors, by their position in a list. Each is filed under one key, such as a label, that
/// whatever it matches must have.
pub struct Shortlist<K> {
    by_key: HashMap<K, Vec<usize>>,
    /// Those that require no key, and so may match anything.
    unfiled: Vec<usize>,
}

impl<K: Clone + Eq + Hash> Shortlist<K> {
    /// Takes each selector's position, and the keys that it requires.
    pub fn new(selectors: impl IntoIterator<Item = (usize, Vec<K>)>) -> Self {
        let selectors: Vec<(usize, Vec<K>)> = selectors.into_iter().collect();
        let mut uses: HashMap<&K, usize> = HashMap::new();
        for key in selectors.iter().flat_map(|(_, keys)| keys) {
            *uses.entry(key).or_default() += 1;
        }

        let mut by_key: HashMap<K, Vec<usize>> = HashMap::new();
        let mut unfiled = Vec::new();
        for (position, keys) in &selectors {
            // The rarest key tells it apart best.
            match keys.iter().min_by_key(|key| uses.get(key)) {
                Some(key) => by_key.entry(key.clone()).or_default().push(*position),
                None => unfiled.push(*position),
            }
        }
        Self { by_key, unfiled }
    }

    /// The selectors that may match something with these keys. No other does.
    pub fn candidates(&self, keys: impl IntoIterator<Item = K>) -> BTreeSet<usize> {
        let filed = keys.into_iter().flat_map(|key| self.filed_under(&key));
        filed.chain(&self.unfiled).copied().collect()
    }

    pub fn filed_under(&self, key: &K) -> &[usize] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.by_key.keys()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_many_require_does_not_make_them_all_candidates() {
        let required = [vec!["web", "a"], vec!["web", "b"], vec![], vec!["db"]];
        let shortlist = Shortlist::new(required.into_iter().enumerate());

        assert_eq!(shortlist.candidates(["web", "b"]), BTreeSet::from([1, 2]));
    }
}
