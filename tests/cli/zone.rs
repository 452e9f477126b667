//! Ways to vary the zone that the tests start from, and to run zonegen on it.
//!
//! That zone is [`crate::support::ZONE`]: read it first. Each test shows only what it changes.

use crate::support::{Run, Sandbox, ZONE_FILE};

/// The file that [`zone_with_overlay`] writes.
pub const OVERLAY_FILE: &str = "overlays/tweak/overlay.yaml";

/// A valid `source` field, for an app whose source does not matter.
pub const SOURCE: &str =
    "source: {repo: https://git.example.com/shop/other.git, revision: main, path: chart}";

/// A map in zone.yaml, to which a test can add lines.
#[derive(Clone, Copy)]
pub enum At {
    /// The top of the file.
    Zone,
    /// `target`
    Target,
    /// `clusters`
    Clusters,
    /// `clusters.main`
    Cluster,
    /// `clusters.main.addons`
    Addons,
    /// `projects`
    Projects,
    /// `projects.shop`
    Project,
    /// `projects.shop.apps`
    Apps,
    /// `projects.shop.apps.api`
    App,
    /// `projects.shop.environments.dev`
    Dev,
}

impl At {
    /// The line after which new fields go.
    fn heading(self) -> &'static str {
        match self {
            At::Zone => "name: acme",
            At::Target => "target:",
            At::Clusters => "clusters:",
            At::Cluster => "  main:",
            At::Addons => "    addons:",
            At::Projects => "projects:",
            At::Project => "  shop:",
            At::Apps => "    apps:",
            At::App => "      api:",
            At::Dev => "      dev:",
        }
    }

    /// How many spaces stand before the map's fields.
    fn indent(self) -> usize {
        match self {
            At::Zone => 0,
            At::Target | At::Clusters | At::Projects => 2,
            At::Cluster | At::Project => 4,
            At::Addons | At::Apps => 6,
            At::App | At::Dev => 8,
        }
    }
}

/// The zone with more lines in one of its maps.
#[track_caller]
pub fn zone_with(place: At, lines: &str) -> Sandbox {
    Sandbox::acme().and(place, lines)
}

/// The zone with the first `old` replaced by `new`.
#[track_caller]
pub fn zone_replacing(old: &str, new: &str) -> Sandbox {
    Sandbox::acme().replacing(old, new)
}

/// The zone with one overlay, `tweak`, attached at `place`.
#[track_caller]
pub fn zone_with_overlay(place: At, overlay: &str) -> Sandbox {
    zone_with(place, "overlays: [tweak]").and_file(OVERLAY_FILE, overlay)
}

impl Sandbox {
    /// Adds lines at the start of a map in zone.yaml, and indents them to fit.
    #[track_caller]
    pub fn and(self, place: At, lines: &str) -> Self {
        let heading = format!("\n{}\n", place.heading());
        if matches!(place, At::Dev) {
            // `dev: {}` has to lose its braces before lines can go under it.
            let opened = self.read(ZONE_FILE).replace("\n      dev: {}\n", &heading);
            self.write(ZONE_FILE, opened);
        }

        let indent = " ".repeat(place.indent());
        let mut heading_and_lines = heading.clone();
        for line in lines.lines() {
            heading_and_lines += &format!("{indent}{line}\n");
        }
        self.edit(&heading, &heading_and_lines);
        self
    }

    /// Replaces the first `old` in zone.yaml by `new`.
    #[track_caller]
    pub fn replacing(self, old: &str, new: &str) -> Self {
        self.edit(old, new);
        self
    }

    /// Adds a file to the spec repository.
    pub fn and_file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Runs `zonegen build`, which must succeed.
    #[track_caller]
    pub fn build(self) -> Self {
        self.run(&["build"]).ok();
        self
    }

    /// Runs `zonegen check`.
    pub fn check(&self) -> Run {
        self.run(&["check"])
    }

    /// Runs zonegen with a command line, which is split at each space.
    pub fn run_line(&self, command_line: &str) -> Run {
        let arguments: Vec<&str> = command_line.split(' ').collect();
        self.run(&arguments)
    }

    /// `FILE:LINE` of the first line that holds `text`, as zonegen prints a position.
    #[track_caller]
    pub fn position_of(&self, file: &str, text: &str) -> String {
        let Some(index) = self.read(file).lines().position(|line| line.contains(text)) else {
            panic!("{file} has no {text:?}");
        };
        format!("{file}:{}", index + 1)
    }

    /// Asserts that `check` fails with these messages and a line of help, and that it points at
    /// the line of zone.yaml that holds `culprit`.
    #[track_caller]
    pub fn is_refused_at(&self, culprit: &str, messages: &[&str]) -> Run {
        self.is_refused_in(ZONE_FILE, culprit, messages)
    }

    /// As [`Self::is_refused_at`], for a culprit in another file.
    #[track_caller]
    pub fn is_refused_in(&self, file: &str, culprit: &str, messages: &[&str]) -> Run {
        let arrow = format!("--> {}:", self.position_of(file, culprit));
        let run = self.check();
        // With `--nocapture`, the tests show every refusal for proofreading.
        print!("{}", run.stderr);
        run.fails(messages).says(&[&arrow, "help: "])
    }
}
