//! The schemas that are built in. A run needs few of them, so each is parsed when it is first used.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::node::Schema;

/// Its first line lists the sets, and every other line is one schema.
const TABLE: &str = include_str!("table.jsonl");

/// The name of the sets of built-in kinds, whose versions are `1.34` and the like.
pub const KUBERNETES: &str = "kubernetes";

/// The kinds of one Kubernetes minor, or of one version of an add-on.
#[derive(Deserialize)]
pub struct Set {
    pub name: &'static str,
    pub version: &'static str,
    /// The line of each kind's schema, by `API_VERSION KIND`.
    #[serde(borrow)]
    kinds: BTreeMap<&'static str, usize>,
    /// The kinds that a server has only if it is told to, named likewise.
    #[serde(borrow)]
    off: Vec<&'static str>,
}

struct Line {
    text: &'static str,
    schema: OnceLock<Box<Schema>>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let new = |text| Line {
        text,
        schema: OnceLock::new(),
    };
    TABLE.lines().map(new).collect()
});

// A test reads every line, so none of the fallbacks below is ever taken.
static SETS: LazyLock<Vec<Set>> = LazyLock::new(|| {
    serde_json::from_str(TABLE.lines().next().unwrap_or_default()).unwrap_or_default()
});

static ANYTHING: LazyLock<Schema> = LazyLock::new(Schema::anything);

/// The minors from the oldest, then each add-on's versions from the newest.
pub fn sets() -> &'static [Set] {
    &SETS
}

pub fn line(number: usize) -> &'static Schema {
    let Some(line) = LINES.get(number) else {
        return &ANYTHING;
    };
    let read = || serde_json::from_str(line.text).unwrap_or_else(|_| Box::new(Schema::anything()));
    line.schema.get_or_init(read)
}

impl Set {
    /// `key` is `API_VERSION KIND`.
    pub fn schema(&self, key: &str) -> Option<&'static Schema> {
        self.kinds.get(key).copied().map(line)
    }

    pub fn is_off(&self, key: &str) -> bool {
        self.off.contains(&key)
    }

    /// Each kind that is served, after its API version.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.kinds.keys().filter_map(|key| key.split_once(' '))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_a_schema_and_every_set_has_kinds() {
        for text in TABLE.lines().skip(1) {
            assert!(serde_json::from_str::<Schema>(text).is_ok(), "{text}");
        }
        assert!(sets().len() > 20);
        for set in sets() {
            assert!(set.kinds.values().all(|line| *line < LINES.len()));
            assert!(!set.kinds.is_empty(), "{} {}", set.name, set.version);
        }
    }

    #[test]
    fn it_is_under_a_megabyte() {
        assert!(TABLE.len() < 1_000_000, "{}", TABLE.len());
    }
}
