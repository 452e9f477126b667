//! Changes to zone.yaml that leave the test no indentation to count.

use crate::support::{Sandbox, ZONE_FILE};

impl Sandbox {
    /// Adds a setting next to the first one whose line starts with `sibling`.
    #[track_caller]
    pub fn add_beside(&self, sibling: &str, setting: &str) {
        let zone = self.read(ZONE_FILE);
        let lines: Vec<&str> = zone.split_inclusive('\n').collect();
        let start = position_of(&lines, sibling);
        let (before, after) = lines.split_at(end_of_setting(&lines, start));

        let margin = " ".repeat(indentation(lines[start]));
        let mut edited = before.concat();
        for line in self.fill(setting).lines() {
            edited += &format!("{margin}{line}\n");
        }
        self.write(ZONE_FILE, edited + &after.concat());
    }

    /// Removes the first setting whose line starts with `setting`, with all that is nested in it.
    #[track_caller]
    pub fn remove_setting(&self, setting: &str) {
        let zone = self.read(ZONE_FILE);
        let mut lines: Vec<&str> = zone.split_inclusive('\n').collect();
        let start = position_of(&lines, setting);
        lines.drain(start..end_of_setting(&lines, start));
        self.write(ZONE_FILE, lines.concat());
    }

    /// Sets the resources and the patches of the zone's one overlay, which is attached on first use.
    /// `patches` are the items of a flow list.
    pub fn set_overlay(&self, resources: &str, patches: &str) {
        if !self.path("overlays/one").exists() {
            self.add_beside("admins:", "overlays: [one]");
        }
        let files = if resources.is_empty() {
            ""
        } else {
            "more.yaml"
        };
        self.write("overlays/one/more.yaml", resources);
        self.write(
            "overlays/one/overlay.yaml",
            format!("resources: [{files}]\npatches: [{patches}]\n"),
        );
    }

    pub fn add_admin(&self, recipient: &str) {
        self.edit("admins: [", &format!("admins: [{recipient}, "));
    }
}

#[track_caller]
fn position_of(lines: &[&str], start: &str) -> usize {
    let position = lines
        .iter()
        .position(|line| line.trim_start().starts_with(start));
    position.unwrap_or_else(|| panic!("no line of zone.yaml starts with {start:?}"))
}

/// The index of the first line that is not nested in the one at `start`.
fn end_of_setting(lines: &[&str], start: usize) -> usize {
    let mut end = start + 1;
    while end < lines.len() && indentation(lines[end]) > indentation(lines[start]) {
        end += 1;
    }
    end
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
