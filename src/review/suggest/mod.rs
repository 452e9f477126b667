//! The lines that the spec lacks for what its apps render to.
//!
//! Most are the remedies of what `verify` finds. Rules are written for selectors, and a quota is only
//! judged where there is one, so those two come first, from `basics`.

mod basics;
mod guesses;

pub use basics::basics;
pub use guesses::guesses;

use super::verify::Verdict;
use crate::kube::{Lenient, Quantity};
use crate::text::finding::{Edit, Remedy};

#[derive(Clone)]
pub struct Suggestion {
    pub remedy: Remedy,
    /// What shows that it is needed, each as a sentence.
    pub evidence: Vec<String>,
}

pub fn remedies(verdict: &Verdict) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for finding in &verdict.findings {
        let message = finding.redact(&finding.message);
        let evidence = match finding
            .origin
            .as_ref()
            .and_then(|origin| origin.template.as_ref())
        {
            Some(template) => format!("{message} ({template})"),
            None => message,
        };
        suggestions.extend(finding.remedies.iter().map(|remedy| Suggestion {
            remedy: remedy.clone(),
            evidence: vec![evidence.clone()],
        }));
    }
    suggestions
}

/// Adds `new` to the list, as a line of its own or as a part of another. Says whether the spec would
/// be any different for it.
pub fn add(suggestions: &mut Vec<Suggestion>, new: Suggestion) -> bool {
    let Some(known) = suggestions
        .iter_mut()
        .find(|known| known.is_same_line(&new))
    else {
        suggestions.push(new);
        return true;
    };
    let before = known.remedy.edit.clone();
    match (&mut known.remedy.edit, &new.remedy.edit) {
        (Edit::Append(rule), Edit::Append(other)) => {
            let more = other["ports"].items().iter();
            if let Some(ports) = rule.get_mut("ports").and_then(|ports| ports.as_array_mut()) {
                let more = Vec::from_iter(more.filter(|port| !ports.contains(port)).cloned());
                ports.extend(more);
            }
        }
        (Edit::Set(amount), Edit::Set(other)) if Quantity::exceeds(other, amount) => {
            *known = new;
            return true;
        }
        (Edit::Set(value), Edit::Set(other)) if value != other => return false,
        _ => {}
    }
    for evidence in new.evidence {
        if !known.evidence.contains(&evidence) {
            known.evidence.push(evidence);
        }
    }
    known.remedy.edit != before
}

impl Suggestion {
    /// Rules for one peer share a line.
    fn is_same_line(&self, other: &Self) -> bool {
        let (own, other) = (&self.remedy, &other.remedy);
        let has_same_peer = match (&own.edit, &other.edit) {
            (Edit::Append(own), Edit::Append(other)) => {
                own["to"] == other["to"] && own["from"] == other["from"]
            }
            _ => true,
        };
        own.environment == other.environment && own.keys == other.keys && has_same_peer
    }

    /// The app that it is written under.
    pub fn app(&self) -> Option<&str> {
        match &self.remedy.keys[..] {
            [apps, app, ..] if apps == "apps" => Some(app),
            _ => None,
        }
    }

    /// Whether it is a rule that needs this app's selector, at either end.
    pub fn is_rule_for(&self, environment: &str, app: &str) -> bool {
        let Edit::Append(rule) = &self.remedy.edit else {
            return false;
        };
        let names_it = rule["to"]["app"] == app || rule["from"]["app"] == app;
        names_it || (self.remedy.environment == environment && self.app() == Some(app))
    }
}
