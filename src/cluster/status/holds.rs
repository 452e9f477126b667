//! What Argo CD leaves alone on purpose: what is observed, paused, frozen or let go.
//!
//! An environment's Applications say so themselves, so a checkout that is behind or ahead of the
//! target does not mislead. Freezes, and the pause of a cluster's add-ons, are read from the spec.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use super::Remark;
use crate::kube::application::Destination;
use crate::kube::{Lenient, Manifest};
use crate::text::on_one_line;
use crate::zone::model::{Holds, Zone};
use crate::zone::names::{
    ADDON_LABEL, ENVIRONMENT_LABEL, OBSERVED, PARENT_PROJECT, PAUSED, PROJECT_LABEL, RETIRED,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Paused { reason: String },
    Frozen { window: String },
    Observed,
    LetGo { reason: String },
}

/// The holds of a zone at one moment.
pub struct ZoneHolds<'a> {
    zone: &'a Zone,
    /// What the spec holds back just now, by `shop/prod` or `platform/main`.
    in_spec: BTreeMap<String, Hold>,
    /// The Applications of namespaces whose apps alone are frozen.
    spared: BTreeSet<String>,
}

impl<'a> ZoneHolds<'a> {
    pub fn at(zone: &'a Zone, now: Timestamp) -> Self {
        let frozen = |holds: &Holds| {
            let window = holds.freeze_at(now)?.to_string();
            Some(Hold::Frozen { window })
        };
        let mut in_spec = BTreeMap::new();
        let mut spared = BTreeSet::new();
        for environment in &zone.environments {
            if let Some(hold) = frozen(&environment.holds) {
                if frozen(&environment.namespace_holds).is_none() {
                    spared.insert(environment.namespace_application_name());
                }
                in_spec.insert(environment.reference(), hold);
            }
        }
        for cluster in &zone.clusters {
            let paused = cluster.holds.paused.as_ref().map(|reason| Hold::Paused {
                reason: reason.to_string(),
            });
            if let Some(hold) = paused.or_else(|| frozen(&cluster.holds)) {
                in_spec.insert(format!("platform/{}", cluster.name), hold);
            }
        }
        Self {
            zone,
            in_spec,
            spared,
        }
    }

    /// The holds on one of the zone's Applications, the strongest first.
    pub fn on(&self, application: &Value) -> Vec<Hold> {
        let reason =
            |key| Some(application.annotation(key).to_owned()).filter(|text| !text.is_empty());
        let mut holds = Vec::new();
        holds.extend(reason(PAUSED).map(|reason| Hold::Paused { reason }));
        if let Some(part) = self.part_of(application)
            && !self.spared.contains(application.name())
        {
            holds.extend(self.in_spec.get(&part).cloned());
        }
        holds.extend(reason(OBSERVED).map(|_| Hold::Observed));
        holds.extend(reason(RETIRED).map(|reason| Hold::LetGo { reason }));
        holds
    }

    /// One for each hold on each part, and for each pause that has not reached the cluster.
    pub fn remarks(&self, applications: &[&Value]) -> Vec<Remark> {
        let mut held = BTreeSet::new();
        let mut paused = BTreeSet::new();
        for application in applications {
            let Some(part) = self.part_of(application) else {
                continue;
            };
            for hold in self.on(application) {
                if matches!(hold, Hold::Paused { .. }) {
                    paused.insert(part.clone());
                }
                held.insert((part.clone(), hold));
            }
        }

        let mut remarks = Vec::from_iter(
            held.into_iter()
                .map(|(part, hold)| Remark::Held { part, hold }),
        );
        for environment in &self.zone.environments {
            let part = environment.reference();
            if environment.holds.paused.is_some() && !paused.contains(&part) {
                remarks.push(Remark::PausePending { part });
            }
        }
        remarks
    }

    /// `None` for the root and the parents, which are never held.
    fn part_of(&self, application: &Value) -> Option<String> {
        if application["metadata"]["labels"][ADDON_LABEL].is_string() {
            let server = Destination::of(application).cluster;
            let mut clusters = self.zone.clusters.iter();
            let cluster = clusters.find(|cluster| cluster.server == server)?;
            return Some(format!("platform/{}", cluster.name));
        }
        if application["spec"]["project"].text() == PARENT_PROJECT {
            return None;
        }
        environment_of(application)
    }
}

/// `shop/prod`, by the labels of a Namespace or an Application.
pub fn environment_of(object: &Value) -> Option<String> {
    let labels = &object["metadata"]["labels"];
    let (project, environment) = (
        labels[PROJECT_LABEL].as_str()?,
        labels[ENVIRONMENT_LABEL].as_str()?,
    );
    Some(format!("{project}/{environment}"))
}

impl Hold {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Paused { .. } => "paused",
            Self::Frozen { .. } => "frozen",
            Self::Observed => "only observed",
            Self::LetGo { .. } => "let go",
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.word();
        match self {
            Self::Paused { reason } | Self::LetGo { reason } => {
                write!(f, "{word}: {}", on_one_line(reason))
            }
            Self::Frozen { window } => write!(f, "{word} {window}"),
            Self::Observed => f.write_str(word),
        }
    }
}
