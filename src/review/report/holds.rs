//! What keeps Argo CD from syncing by itself. Freezes are read from the AppProject's sync windows,
//! since an overlay may add one.

use serde::Serialize;
use serde_json::Value;

use crate::kube::{Lenient, app_project};
use crate::text::redact;
use crate::zone::model::{Cluster, Environment, Holds, Zone};

/// The fields by which a window selects Applications.
const SCOPES: [&str; 3] = ["applications", "namespaces", "clusters"];

#[derive(Serialize)]
pub struct HoldFacts {
    /// The reason for a pause.
    paused: Option<String>,
    /// Each completes "frozen ...".
    freezes: Vec<String>,
}

impl HoldFacts {
    /// `project` is the AppProject of the environment's apps.
    pub fn of_environment(environment: &Environment, project: &Value) -> Self {
        Self::new(&environment.holds, windows(project), "*")
    }

    /// `project` is the one AppProject of every cluster's add-ons.
    pub fn of_cluster(zone: &Zone, cluster: &Cluster, project: &Value) -> Self {
        let others = zone
            .clusters
            .iter()
            .filter(|other| other.index != cluster.index);
        let others = Vec::from_iter(others.map(|other| app_project::literal(&other.server)));
        let is_for_another = |window: &Value| match window["clusters"].items() {
            [server] => others.iter().any(|other| server == other),
            _ => false,
        };
        let own = windows(project).filter(|window| !is_for_another(window));
        Self::new(&cluster.holds, own, &app_project::literal(&cluster.server))
    }

    /// `whole` is the pattern by which a window selects all that is held.
    fn new<'a>(holds: &Holds, windows: impl Iterator<Item = &'a Value>, whole: &str) -> Self {
        let mut freezes = Vec::new();
        for window in windows {
            let is_always = window["kind"] == "deny" && window["schedule"] == "* * * * *";
            let is_the_pause = is_always && holds.paused.is_some();
            if !is_the_pause {
                freezes.push(describe(window, whole));
            }
        }
        Self {
            paused: holds.paused.as_ref().map(|reason| redact(reason)),
            freezes,
        }
    }
}

fn windows(project: &Value) -> impl Iterator<Item = &Value> {
    project["spec"]["syncWindows"].items().iter()
}

/// ``for 62h from `0 18 * * fri` in Europe/Paris``, and for what if not for the `whole`.
fn describe(window: &Value, whole: &str) -> String {
    let lead = if window["kind"] == "allow" {
        "except for"
    } else {
        "for"
    };
    let (duration, schedule) = (window["duration"].text(), window["schedule"].text());
    let time_zone = window["timeZone"].as_str().unwrap_or("UTC");
    let mut words = format!("{lead} {duration} from `{schedule}` in {time_zone}");

    for scope in SCOPES {
        let patterns = Vec::from_iter(window[scope].items().iter().map(Lenient::text));
        if !patterns.is_empty() && patterns != [whole] {
            words += &format!(", for the {scope} {}", patterns.join(", "));
        }
    }
    words
}
