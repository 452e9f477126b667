//! Versions and their ranges, as Argo CD and Helm write them.

use nodejs_semver::{Range, Version};

/// Whether the text names one release, such as `1.2.3` or `v1.2.3-rc.1`.
pub fn is_exact(text: &str) -> bool {
    release_numbers(text) == Some(3) && !text.contains([' ', ',', '|']) && version(text).is_some()
}

/// Whether the text is neither a version nor a range, such as `latest`.
pub fn is_only_a_tag(text: &str) -> bool {
    !text.is_empty() && parse_range(text).is_none() && !text.contains("!=")
}

/// The highest of the tags that the range allows. `None` also if `range` is none: in git, `1.2` is
/// the name of a tag.
pub fn highest<'a>(range: &str, tags: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if version(range).is_some() {
        return None;
    }
    let range = parse_range(range)?;
    tags.filter_map(|tag| Some((version(tag)?, tag)))
        .filter(|(version, _)| range.satisfies(version))
        .max()
        .map(|(_, tag)| tag)
}

/// Whether the version is surely outside the range.
pub fn is_outside(range: &str, text: &str) -> bool {
    parse_range(range)
        .zip(version(text))
        .is_some_and(|(range, version)| !range.satisfies_with_prerelease(&version, true))
}

fn parse_range(text: &str) -> Option<Range> {
    // The library skips what it cannot read, and would find a range in many a branch's name.
    let first = text.trim_start_matches('v').chars().next()?;
    if !(first.is_ascii_digit() || "<>=~^*".contains(first)) || text.contains("!=") {
        return None;
    }
    Range::parse(text.replace(',', " ")).ok()
}

/// Takes `v1.2` for 1.2.0.
fn version(text: &str) -> Option<Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (release, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let missing = 3_usize.checked_sub(release_numbers(release)?)?;
    Version::parse(format!("{release}{}{rest}", ".0".repeat(missing))).ok()
}

/// How many numbers stand before any `-` or `+`. `None` if something else does.
fn release_numbers(text: &str) -> Option<usize> {
    let release = text
        .strip_prefix('v')
        .unwrap_or(text)
        .split(['-', '+'])
        .next()?;
    let parts: Vec<&str> = release.split('.').collect();
    let are_numbers = parts.iter().all(|part| part.parse::<u64>().is_ok());
    are_numbers.then_some(parts.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_the_highest_release() {
        let tags = [
            "v1.0.0",
            "v1.10.0",
            "1.9",
            "v1.11.0-rc.1",
            "v2.0.0",
            "latest",
        ];
        for (range, expected) in [
            ("1.x", Some("v1.10.0")),
            ("v1.*", Some("v1.10.0")),
            (">=1.0.0, <1.10.0", Some("1.9")),
            ("~1.0", Some("v1.0.0")),
            ("*", Some("v2.0.0")),
            ("3.x", None),
            ("1.9", None),
            ("main", None),
            ("fix-1.x", None),
            ("1a2b3c4", None),
        ] {
            assert_eq!(highest(range, tags.into_iter()), expected, "{range}");
        }
    }

    #[test]
    fn only_three_numbers_are_exact() {
        assert!(is_exact("1.2.3") && is_exact("v1.2.3-rc.1+b"));
        assert!(!is_exact("1.2") && !is_exact("1.2.x") && !is_exact("1.2.3 - 1.3.0"));
    }
}
