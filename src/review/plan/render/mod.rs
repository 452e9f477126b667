//! A diff for people: coloured text for a terminal, or Markdown for a merge request.

mod workloads;

use anstyle::{AnsiColor, Style};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::diff::{Details, FieldDiff, GroupDiff, ObjectDiff};
use super::{Action, Deletion, Diff, ZoneDiff};
use crate::text::count;
use crate::text::yaml::emit_inline;

/// Of two values longer than this many bytes, what they have in common at each end is left out.
/// The JSON output has them whole.
const LONGEST_VALUE: usize = 160;

/// How many characters are shown on each side of the part in which two long values differ.
const CONTEXT: usize = 30;

const MARKDOWN_SPECIALS: &str = "\\`*_[]<>|~&$#!";

const ZONE_HEADING: &str = "##";
const SECTION_HEADING: &str = "###";

/// Enough for the note on what was left out.
const NOTE_BYTES: usize = 400;

impl Diff {
    pub fn to_text(&self) -> String {
        self.render(Markup::Colours, Detail::Fields)
    }

    pub fn to_markdown(&self) -> String {
        self.render(Markup::Markdown, Detail::Fields)
    }

    /// Leaves out what it must to fit, the risks last, and says so at the top.
    pub fn to_markdown_within(&self, most_bytes: usize) -> String {
        let with_note = |left_out: &str, text: &str| {
            format!(
                "> Too long for a forge: this leaves out {left_out}. `--format json` has it all.\n\n{text}"
            )
        };
        let whole = self.to_markdown();
        if whole.len() <= most_bytes {
            return whole;
        }
        let room = most_bytes.saturating_sub(NOTE_BYTES);
        let objects = self.render(Markup::Markdown, Detail::Objects);
        if objects.len() <= room {
            return with_note("the fields that change", &objects);
        }
        let risks = self.render(Markup::Markdown, Detail::Risks);
        if risks.len() <= room {
            return with_note(
                "the objects that change, and all but the first images",
                &risks,
            );
        }
        let end = risks[..risks.floor_char_boundary(room)]
            .rfind('\n')
            .map_or(0, |end| end + 1);
        let (kept, cut) = risks.split_at(end);
        let cut = count(
            cut.lines().filter(|line| line.starts_with("- ")).count(),
            "risk",
        );
        with_note(
            &format!("the objects that change, all but the first images, and **{cut}**"),
            kept,
        )
    }

    fn render(&self, markup: Markup, detail: Detail) -> String {
        let mut page = Page {
            markup,
            detail,
            text: String::new(),
        };
        for zone in &self.zones {
            page.write_zone(zone);
        }
        page.text
    }
}

/// The smallest thing that a page shows.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Risks,
    Objects,
    Fields,
}

#[derive(Clone, Copy, PartialEq)]
enum Markup {
    Colours,
    Markdown,
}

/// What a line of a list is about.
#[derive(Clone, Copy)]
enum Bullet {
    Risk,
    Added,
    Removed,
    Changed,
}

struct Page {
    markup: Markup,
    detail: Detail,
    text: String,
}

impl Page {
    fn write_zone(&mut self, zone: &ZoneDiff) {
        let title = format!("Zone {}: {}", zone.zone, totals(zone));
        self.write_heading(ZONE_HEADING, &title);
        if let Some(rendered) = &zone.rendered {
            self.write_images(&rendered.images);
        }

        if !zone.deletions.is_empty() {
            self.write_heading(SECTION_HEADING, "Deletions, which need consent");
            for deletion in &zone.deletions {
                self.write_item(0, Bullet::Risk, &deletion_line(deletion));
            }
        }

        if !zone.drift.is_empty() {
            let title = "Drift: edited by hand, and overwritten by the next build";
            self.write_heading(SECTION_HEADING, title);
            for path in &zone.drift {
                self.write_item(0, Bullet::Risk, path);
            }
        }

        match &zone.rendered {
            Some(rendered) => {
                self.write_sections(rendered);
                self.write_groups_once(&zone.groups);
            }
            None => zone.groups.iter().for_each(|group| self.write_group(group)),
        }
    }

    fn write_group(&mut self, group: &GroupDiff) {
        if self.detail != Detail::Risks || !group.risks.is_empty() {
            self.write_heading(SECTION_HEADING, &group_title(group));
            self.write_lines_of(group);
        }
    }

    fn write_lines_of(&mut self, group: &GroupDiff) {
        for risk in &group.risks {
            self.write_item(0, Bullet::Risk, &risk.message);
        }

        // The objects of a deleted group are not listed, since its risks say what becomes of each.
        if group.action != Action::Delete {
            for object in &group.objects {
                self.write_object(object);
            }
        }
    }

    fn write_object(&mut self, object: &ObjectDiff) {
        if self.detail == Detail::Risks {
            return;
        }
        let bullet = match object.action {
            Action::Create => Bullet::Added,
            Action::Update => Bullet::Changed,
            Action::Delete => Bullet::Removed,
        };

        let mut line = object.object.clone();
        if let Some(Details::Secret {
            keys, removed_keys, ..
        }) = &object.details
        {
            line += &key_list("keys", keys);
            line += &key_list("no longer", removed_keys);
        }
        self.write_item(0, bullet, &line);

        if self.detail == Detail::Fields
            && let Some(details) = &object.details
        {
            for field in details.fields() {
                self.write_field(field);
            }
        }
    }

    fn write_field(&mut self, field: &FieldDiff) {
        let path = &field.path;
        match (&field.old, &field.new) {
            (Value::String(old), Value::String(new))
                if old.contains('\n') || new.contains('\n') =>
            {
                self.write_item(1, Bullet::Changed, path);
                self.write_changed_lines(old, new);
            }
            (Value::Null, new) => {
                self.write_item(1, Bullet::Added, &format!("{path}: {}", emit_inline(new)))
            }
            (old, Value::Null) => {
                self.write_item(1, Bullet::Removed, &format!("{path}: {}", emit_inline(old)))
            }
            (old, new) => {
                let (old, new) = differing_parts(emit_inline(old), emit_inline(new));
                let line = format!("{path}: {old} -> {new}");
                self.write_item(1, Bullet::Changed, &line);
            }
        }
    }

    fn write_changed_lines(&mut self, old: &str, new: &str) {
        for change in TextDiff::from_lines(old, new).iter_all_changes() {
            let bullet = match change.tag() {
                ChangeTag::Delete => Bullet::Removed,
                ChangeTag::Insert => Bullet::Added,
                ChangeTag::Equal => continue,
            };
            self.write_item(2, bullet, change.value().trim_end());
        }
    }

    fn write_heading(&mut self, hashes: &str, title: &str) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }

        let title = self.escape(title);
        let bold = Style::new().bold();
        self.text += &match self.markup {
            Markup::Markdown => format!("{hashes} {title}\n\n"),
            Markup::Colours => format!("{bold}{title}{bold:#}\n"),
        };
    }

    fn write_item(&mut self, depth: usize, bullet: Bullet, line: &str) {
        let (sign, colour, word) = match bullet {
            Bullet::Risk => ('!', AnsiColor::BrightRed, "**risk**"),
            Bullet::Added => ('+', AnsiColor::Green, "add"),
            Bullet::Removed => ('-', AnsiColor::Red, "remove"),
            Bullet::Changed => ('~', AnsiColor::Yellow, "change"),
        };

        let line = self.escape(line);
        let indent = "  ".repeat(depth);
        let style = colour.on_default();
        self.text += &match self.markup {
            Markup::Markdown => format!("{indent}- {word} {line}\n"),
            Markup::Colours => format!("  {indent}{indent}{style}{sign} {line}{style:#}\n"),
        };
    }

    /// Escapes users' text, so that it cannot act as a terminal control, markup, a link or a
    /// mention.
    fn escape(&self, text: &str) -> String {
        let is_markdown = self.markup == Markup::Markdown;
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            if is_invisible_control(character) {
                escaped.push(' ');
            } else if is_markdown && character == '@' {
                // A space of no width after the `@` keeps a mention from notifying anyone.
                escaped.push_str("@\u{200b}");
            } else if is_markdown && MARKDOWN_SPECIALS.contains(character) {
                escaped.push('\\');
                escaped.push(character);
            } else {
                escaped.push(character);
            }
        }
        escaped
    }
}

/// `3 changes, 1 risk`.
fn totals(zone: &ZoneDiff) -> String {
    if !zone.changed {
        return "no changes".to_owned();
    }
    let mut objects = zone.groups.iter().map(|group| group.objects.len()).sum();
    let mut risks = zone.groups.iter().map(|group| group.risks.len()).sum();
    for section in zone.rendered.iter().flat_map(|rendered| &rendered.changes) {
        objects += section.change.objects.len() + section.change.restarts.len();
        risks += section.change.risks.len();
    }
    format!("{}, {}", count(objects, "change"), count(risks, "risk"))
}

fn deletion_line(deletion: &Deletion) -> String {
    let description = &deletion.description;
    if deletion.is_protected {
        format!("{description} (protected)")
    } else if let Some(reason) = &deletion.retired {
        format!("{description} (retired: {reason})")
    } else {
        format!("{description} ({})", deletion.consenting_flag())
    }
}

/// `shop/dev on main: update`. The name of an add-on has its cluster in it already.
fn group_title(group: &GroupDiff) -> String {
    let GroupDiff { name, action, .. } = group;
    match &group.cluster {
        Some(cluster) if !name.contains(&format!("/{cluster}/")) => {
            format!("{name} on {cluster}: {action}")
        }
        _ => format!("{name}: {action}"),
    }
}

/// ` (keys: user, password)`, or nothing.
fn key_list(label: &str, keys: &[String]) -> String {
    if keys.is_empty() {
        return String::new();
    }
    format!(" ({label}: {})", keys.join(", "))
}

/// Whether a character moves the cursor, or turns the direction of the text that follows.
fn is_invisible_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Two values, and if they are long, only where they differ. Nothing that differs is left out.
fn differing_parts(old: String, new: String) -> (String, String) {
    if old.len().max(new.len()) <= LONGEST_VALUE {
        return (old, new);
    }

    let (old, new): (Vec<char>, Vec<char>) = (old.chars().collect(), new.chars().collect());
    let is_same = |(one, other): &(&char, &char)| one == other;
    let same_start = old.iter().zip(&new).take_while(is_same).count();
    let (old_rest, new_rest) = (old[same_start..].iter(), new[same_start..].iter());
    let same_end = old_rest
        .rev()
        .zip(new_rest.rev())
        .take_while(is_same)
        .count();

    let cut_start = same_start.saturating_sub(CONTEXT);
    let cut_end = same_end.saturating_sub(CONTEXT);
    let dots = |cut: usize| if cut > 0 { "..." } else { "" };
    let part = |value: &[char]| {
        let kept: String = value[cut_start..value.len() - cut_end].iter().collect();
        format!("{}{kept}{}", dots(cut_start), dots(cut_end))
    };
    (part(&old), part(&new))
}
