//! The lines that the spec lacks for what its apps render to.
//!
//! Most are the remedies of what `verify` finds. Rules are written for selectors, and a quota is only
//! judged where there is one, so those two come first, from `basics`.

mod basics;
mod guesses;

use serde_json::Value;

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
        suggestions.extend(finding.remedies().iter().map(|remedy| Suggestion {
            remedy: remedy.clone(),
            evidence: vec![remedy.reason.clone().unwrap_or_else(|| evidence.clone())],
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
    known.absorb(new);
    known.remedy.edit != before
}

impl Suggestion {
    /// A rule gains the other's ports, and a quota becomes the larger of the two.
    fn absorb(&mut self, other: Self) {
        match (&mut self.remedy.edit, &other.remedy.edit) {
            (Edit::Append(rule), Edit::Append(more)) => {
                for port in more["ports"].items() {
                    if let Some(Value::Array(ports)) = rule.get_mut("ports")
                        && !ports.contains(port)
                    {
                        ports.push(port.clone());
                    }
                }
            }
            (Edit::Set(own), Edit::Set(given)) if own != given => {
                if Quantity::exceeds(given, own) {
                    *self = other;
                }
                return;
            }
            _ => {}
        }
        for evidence in other.evidence {
            if !self.evidence.contains(&evidence) {
                self.evidence.push(evidence);
            }
        }
    }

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
