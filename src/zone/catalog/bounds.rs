//! The range of Kubernetes or zonegen versions that a chart version works with.

use std::cmp::Ordering;
use std::fmt;

use crate::text::yaml::record;

record! {
    /// Inclusive bounds.
    pub struct Bounds {
        /// The oldest version.
        min: Option<String>,
        /// The newest version.
        max: Option<String>,
    }
}

impl Bounds {
    pub fn contain(&self, version: &str) -> bool {
        let is_too_old = |min: &str| compare(version, min).is_lt();
        let is_too_new = |max: &str| compare(version, max).is_gt();
        !self.min.as_deref().is_some_and(is_too_old) && !self.max.as_deref().is_some_and(is_too_new)
    }
}

/// Written to follow the name of what is bounded, as in "Kubernetes 1.30 and later".
impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) => write!(f, "{min} to {max}"),
            (Some(min), None) => write!(f, "{min} and later"),
            (None, Some(max)) => write!(f, "up to {max}"),
            (None, None) => f.write_str("of any version"),
        }
    }
}

/// Compares only the numbers that both have, so every `1.34.x` is equal to a bound of `1.34`.
fn compare(version: &str, bound: &str) -> Ordering {
    numbers(version)
        .zip(numbers(bound))
        .map(|(in_version, in_bound)| in_version.cmp(&in_bound))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// The numbers that a version starts with: 1, 33 and 4 for `v1.33.4+rke2r1`.
fn numbers(version: &str) -> impl Iterator<Item = u64> {
    version
        .trim_start_matches('v')
        .split(['.', '+', '-'])
        .map_while(|number| number.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(min: Option<&str>, max: Option<&str>) -> Bounds {
        Bounds {
            min: min.map(str::to_owned),
            max: max.map(str::to_owned),
        }
    }

    #[test]
    fn a_minor_bound_includes_all_of_its_patches() {
        let bounds = bounds(Some("1.30"), Some("1.34"));
        assert!(bounds.contain("1.30.0"));
        assert!(bounds.contain("v1.34.12+rke2r1"));
        assert!(!bounds.contain("1.29.15"));
        assert!(!bounds.contain("1.35.0"));
    }

    #[test]
    fn a_patch_bound_judges_only_versions_that_give_their_patch() {
        let bounds = bounds(Some("1.33.4"), None);
        assert!(!bounds.contain("1.33.3"));
        assert!(bounds.contain("1.33.4"));
        assert!(bounds.contain("1.33"));
    }

    #[test]
    fn the_stand_in_for_an_unreadable_version_is_within_any_bounds() {
        assert!(bounds(Some("1.30"), Some("1.34")).contain(""));
    }

    #[test]
    fn bounds_are_described_by_the_ends_that_they_have() {
        assert_eq!(bounds(Some("1"), Some("2")).to_string(), "1 to 2");
        assert_eq!(bounds(Some("1"), None).to_string(), "1 and later");
        assert_eq!(bounds(None, Some("2")).to_string(), "up to 2");
        assert_eq!(bounds(None, None).to_string(), "of any version");
    }

    #[test]
    fn any_version_is_judged_by_its_numbers_and_not_by_its_spelling() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            // Minors of one and two digits, which sort differently as text.
            let (min, max, minor) = (random.u32(..15), random.u32(..15), random.u32(..15));
            let bounds = bounds(Some(&format!("1.{min}")), Some(&format!("1.{max}")));
            let prefix = random.choice(["", "v"]).unwrap();
            let suffix = random.choice(["", ".0", ".27", ".4+k3s1", ".2-eks-1"]);
            let version = format!("{prefix}1.{minor}{}", suffix.unwrap());

            let expected = (min..=max).contains(&minor);
            assert_eq!(bounds.contain(&version), expected, "{version} in {bounds}");
        }
    }
}
