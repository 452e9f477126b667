//! The words of a build's commit message.

use crate::compile::layout::Part;
use crate::review::plan::{Action, Deletion, Group, Plan};
use crate::text::{count, on_one_line};

const MOST_LINES_LISTED: usize = 50;

/// `update shop/dev`, or `create 3 environments, update 1 add-on`.
pub fn summary(plan: &Plan) -> String {
    if let [only] = plan.groups.as_slice() {
        return on_one_line(&only.headline());
    }

    let phrases: Vec<String> = [Action::Create, Action::Update, Action::Delete]
        .into_iter()
        .filter_map(|action| tally(plan, action))
        .collect();
    if phrases.is_empty() {
        return "update Argo CD's own objects".to_owned();
    }
    phrases.join(", ")
}

/// `create 3 environments and 1 add-on`, if the plan does that to any.
fn tally(plan: &Plan, action: Action) -> Option<String> {
    let mut environments = 0;
    let mut addons = 0;
    for group in plan.groups.iter().filter(|group| group.action == action) {
        match group.part {
            Part::Environment { .. } => environments += 1,
            Part::Addon { .. } => addons += 1,
            _ => {}
        }
    }

    let mut counts = Vec::new();
    if environments > 0 {
        counts.push(count(environments, "environment"));
    }
    if addons > 0 {
        counts.push(count(addons, "add-on"));
    }
    if counts.is_empty() {
        return None;
    }
    Some(format!("{action} {}", counts.join(" and ")))
}

/// A line for each deletion, then for each group. No deletion is left out, since [`lists`] reads
/// them back.
pub fn body(plan: &Plan, deletions: &[Deletion]) -> String {
    let room = MOST_LINES_LISTED.saturating_sub(deletions.len());
    let deleted = deletions.iter().map(consent_line);
    let changed = plan.groups.iter().take(room).map(Group::headline);
    let mut body: String = deleted
        .chain(changed)
        .map(|line| list_item(&line))
        .collect();

    if plan.groups.len() > room {
        body += &format!("- and {} more\n", plan.groups.len() - room);
    }
    body
}

/// Whether a build's message lists this deletion.
pub fn lists(message: &str, deletion: &Deletion) -> bool {
    message.contains(&list_item(&consent_line(deletion)))
}

fn consent_line(deletion: &Deletion) -> String {
    format!("with consent, delete {}", deletion.description)
}

fn list_item(line: &str) -> String {
    format!("- {}\n", on_one_line(line))
}
