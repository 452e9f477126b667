//! The policies that may hold for an environment, though they are not its own: those for a whole
//! cluster, and those that something else puts in its namespace. They are named, and not read.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::kube::{Manifest, traffic};
use crate::review::report::deployed::Deployed;
use crate::zone::model::Cluster;

pub struct OutsidePolicy {
    scope: Scope,
    title: String,
    line: String,
}

/// Which environments a policy may hold for.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Scope {
    cluster: String,
    /// `None` for all of the cluster's.
    namespace: Option<String>,
}

#[derive(Serialize)]
pub struct OutsideFacts {
    #[serde(flatten)]
    scope: Scope,
    /// It completes "could not read ...".
    description: String,
}

impl OutsidePolicy {
    pub fn new(cluster: &Cluster, policy: &Deployed) -> Self {
        Self {
            scope: Scope {
                cluster: cluster.name.to_string(),
                namespace: namespace_of(policy.body).map(str::to_owned),
            },
            title: policy.body.title(),
            line: policy.line(),
        }
    }

    /// Stands for whatever an add-on would have shipped.
    pub fn of_unrendered(cluster: &Cluster, part: &str) -> Self {
        Self {
            scope: Scope {
                cluster: cluster.name.to_string(),
                namespace: None,
            },
            title: format!("any policy of {part}"),
            line: "not rendered".to_owned(),
        }
    }
}

/// `None` for a policy of the whole cluster.
pub fn namespace_of(policy: &Value) -> Option<&str> {
    if traffic::is_cluster_policy(policy) {
        return None;
    }
    Some(policy.namespace())
}

/// Joins the policies that come from one line, since an overlay may make one for each environment.
pub fn summarise(policies: Vec<OutsidePolicy>) -> Vec<OutsideFacts> {
    let mut titles_by_line: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for OutsidePolicy { scope, title, line } in policies {
        let titles = titles_by_line.entry((scope, line)).or_default();
        titles.insert(title);
    }

    let mut summaries = Vec::new();
    for ((scope, line), mut titles) in titles_by_line {
        let first = titles.pop_first().unwrap_or_default();
        let description = match titles.len() {
            0 => format!("{first} ({line})"),
            more => format!("{first} and {more} more ({line})"),
        };
        summaries.push(OutsideFacts { scope, description });
    }
    summaries
}
