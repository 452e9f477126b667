//! Inheritance. Settings can be written for the zone, a cluster, a project and an environment, and
//! an app or a secret for a project and an environment. Maps merge, and the nearest value wins.

use std::collections::BTreeMap;

use crate::text::yaml::Map;
use crate::text::{Spanned, Text};

/// What several levels say of one thing, the farthest level first.
pub struct Layers<'a, T>(Vec<&'a T>);

impl<'a, T> Layers<'a, T> {
    pub fn new(levels: impl IntoIterator<Item = &'a T>) -> Self {
        Self(levels.into_iter().collect())
    }

    /// Each name in either map, sorted, with what the two say of it.
    pub fn by_name(farther: &'a Map<T>, nearer: &'a Map<T>) -> Vec<(&'a Text, Self)> {
        let mut named: BTreeMap<&str, (&Text, Self)> = BTreeMap::new();
        for (name, level) in farther.iter().chain(nearer.iter()) {
            let (_, layers) = named.entry(name).or_insert((name, Self(Vec::new())));
            layers.0.push(level);
        }
        named.into_values().collect()
    }

    /// The farthest level first.
    pub fn iter(&self) -> impl Iterator<Item = &'a T> + Clone {
        self.0.iter().copied()
    }

    /// The layers of one field.
    pub fn of<V>(&self, field: impl Fn(&'a T) -> &'a V) -> Layers<'a, V> {
        Layers::new(self.iter().map(field))
    }

    /// The value of the nearest level that sets `field`.
    pub fn nearest<V>(&self, field: impl Fn(&'a T) -> &'a Option<V>) -> Option<&'a V> {
        self.0.iter().rev().find_map(|level| field(level).as_ref())
    }

    /// The nearest level's list, which replaces the others whole. It is empty if none has one.
    pub fn nearest_list<V>(&self, field: impl Fn(&'a T) -> &'a Option<Vec<V>>) -> &'a [V] {
        self.nearest(field).map_or(&[], Vec::as_slice)
    }

    /// The nearest value of a switch that is off by default.
    pub fn is_on(&self, field: impl Fn(&'a T) -> &'a Option<Spanned<bool>>) -> bool {
        self.nearest(field).is_some_and(|switch| switch.value)
    }

    /// The entries of every level's map, sorted. Of two with the same key, the nearer wins.
    pub fn merged<V: 'a>(&self, field: impl Fn(&'a T) -> &'a Map<V>) -> Vec<&'a (Text, V)> {
        let mut by_key = BTreeMap::new();
        for level in self.iter() {
            for pair @ (key, _) in field(level).iter() {
                by_key.insert(key.as_str(), pair);
            }
        }
        by_key.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zone::spec::{Settings, from_yaml};

    #[test]
    fn a_nearer_level_can_turn_a_switch_off() {
        let levels: Vec<Settings> = from_yaml("[{mesh: true}, {mesh: false}, {}]");

        assert!(Layers::new(&levels[..1]).is_on(|level| &level.mesh));
        assert!(!Layers::new(&levels).is_on(|level| &level.mesh));
    }

    #[test]
    fn an_empty_list_replaces_an_inherited_one() {
        let levels: Vec<Settings> =
            from_yaml("[{groups: {readOnly: [a], readWrite: [b]}}, {groups: {readOnly: []}}]");
        let layers = Layers::new(&levels);
        let groups = layers.of(|level| &level.groups);

        assert!(groups.nearest_list(|groups| &groups.read_only).is_empty());
        assert_eq!(groups.nearest_list(|groups| &groups.read_write).len(), 1);
    }

    #[test]
    fn things_of_the_same_name_are_layered_and_the_others_stand_alone() {
        let project: Map<u32> = from_yaml("{web: 1, api: 2}");
        let environment: Map<u32> = from_yaml("{api: 3, debug: 4}");

        let named: Vec<(&str, Vec<u32>)> = Layers::by_name(&project, &environment)
            .into_iter()
            .map(|(name, layers)| (name.as_str(), layers.iter().copied().collect()))
            .collect();
        assert_eq!(
            named,
            [("api", vec![2, 3]), ("debug", vec![4]), ("web", vec![1])]
        );
    }

    #[test]
    fn merging_any_maps_is_writing_each_over_the_last() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut expected = BTreeMap::new();
            let mut levels: Vec<Map<u32>> = Vec::new();
            for level in 0..4 {
                let mut keys = ["a", "b", "c", "d"];
                random.shuffle(&mut keys);
                let mut pairs = Vec::new();
                for key in &keys[..random.usize(..=keys.len())] {
                    pairs.push(format!("{key}: {level}"));
                    expected.insert(*key, level);
                }
                levels.push(from_yaml(&format!("{{{}}}", pairs.join(", "))));
            }

            let merged: Vec<(&str, u32)> = Layers::new(&levels)
                .merged(|map| map)
                .into_iter()
                .map(|(key, level)| (key.as_str(), *level))
                .collect();
            assert_eq!(merged, Vec::from_iter(expected));
        }
    }
}
