//! The part of a page that `--rendered` adds.

use std::collections::HashMap;

use super::{Bullet, Detail, Markup, Page, SECTION_HEADING};
use crate::kube::Image;
use crate::review::plan::diff::GroupDiff;
use crate::review::plan::workloads::{ImageChange, Shared, WorkloadDiff};
use crate::text::{count, table};

const MOST_PARTS_NAMED: usize = 4;

/// On a page that has room for risks alone.
const FIRST_IMAGES: usize = 20;

impl Page {
    pub(super) fn write_images(&mut self, images: &[Shared<ImageChange>]) {
        if images.is_empty() {
            return;
        }
        self.write_heading(SECTION_HEADING, "Images");
        let shown = if self.detail == Detail::Risks {
            FIRST_IMAGES
        } else {
            images.len()
        };

        let mut rows = vec![["In", "Workload", "Container", "From", "To"].map(str::to_owned)];
        if self.markup == Markup::Markdown {
            rows.push(["---"; 5].map(str::to_owned));
        }
        for Shared { parts, change } in images.iter().take(shown) {
            let (old, new) = (change.old.as_deref(), change.new.as_deref());
            let cells = [
                &named(parts),
                &change.workload,
                &change.container,
                old.unwrap_or("-"),
                short(new, old),
            ];
            rows.push(cells.map(|cell| self.escape(cell)));
        }
        match self.markup {
            Markup::Markdown => self
                .text
                .extend(rows.iter().map(|row| format!("| {} |\n", row.join(" | ")))),
            Markup::Colours => self
                .text
                .extend(table(&rows).lines().map(|line| format!("  {line}\n"))),
        }
    }

    pub(super) fn write_sections(&mut self, rendered: &WorkloadDiff) {
        for Shared { parts, change } in &rendered.changes {
            if self.detail == Detail::Risks && change.risks.is_empty() {
                continue;
            }
            self.write_heading(SECTION_HEADING, &format!("{}: as rendered", named(parts)));
            for risk in &change.risks {
                self.write_item(0, Bullet::Risk, &risk.message);
            }
            for object in &change.objects {
                self.write_object(object);
            }
            if self.detail != Detail::Risks {
                for workload in &change.restarts {
                    let line =
                        format!("{workload}: its pods restart for a new version label or checksum");
                    self.write_item(0, Bullet::Changed, &line);
                }
            }
        }
        if !rendered.old_from_checkout.is_empty() {
            let parts = self.escape(&named(&rendered.old_from_checkout));
            self.text += &format!(
                "\nThe repository of {parts} could not be fetched. The checkout stands for both sides, so no \
                 change to its own files shows.\n"
            );
        }
        if rendered.folded > 0 {
            let fields = count(rendered.folded, "field");
            self.text += &format!(
                "\nNot shown: {fields} with a version label, a checksum or a value that differs at each render.\n"
            );
        }
    }

    /// Environments that are updated alike share a heading.
    pub(super) fn write_groups_once(&mut self, groups: &[GroupDiff]) {
        let mut alike: Vec<(String, Vec<&GroupDiff>)> = Vec::new();
        let mut positions = HashMap::new();
        for group in groups {
            let lines = self.lines_for_any_environment(group);
            let position = *positions
                .entry((group.action.to_string(), lines.clone()))
                .or_insert(alike.len());
            match alike.get_mut(position) {
                Some((_, members)) => members.push(group),
                None => alike.push((lines, vec![group])),
            }
        }
        for (lines, members) in alike {
            match members[..] {
                [only] => self.write_group(only),
                [first, ..] if !lines.is_empty() => {
                    let names = Vec::from_iter(members.iter().map(|group| group.name.clone()));
                    self.write_heading(
                        SECTION_HEADING,
                        &format!("{}: {}", named(&names), first.action),
                    );
                    self.text += &lines;
                }
                _ => {}
            }
        }
    }

    /// With `…` for the start of its Applications' names.
    fn lines_for_any_environment(&self, group: &GroupDiff) -> String {
        let mut page = Self {
            text: String::new(),
            ..*self
        };
        page.write_lines_of(group);
        let cluster = group.cluster.as_deref().unwrap_or_default();
        let id = group.name.replace('/', &format!("-{cluster}-"));
        page.text
            .replace(&format!("Application/{id}-"), "Application/…-")
    }
}

/// Only the tag, if the rest is that of the old image.
fn short<'a>(new: Option<&'a str>, old: Option<&str>) -> &'a str {
    let Some(new) = new else {
        return "-";
    };
    let image = Image::parse(new);
    if old.is_some_and(|old| Image::parse(old).name() == image.name()) && !image.version.is_empty()
    {
        return image.version.trim_start_matches(':');
    }
    new
}

fn named(parts: &[String]) -> String {
    if parts.len() <= MOST_PARTS_NAMED {
        return parts.join(", ");
    }
    let shown = &parts[..MOST_PARTS_NAMED - 1];
    format!(
        "{} and {} more",
        shown.join(", "),
        parts.len() - shown.len()
    )
}
