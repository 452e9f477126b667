//! What starts or ends being observed, paused or frozen.

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::plan::change::Change;
use crate::review::plan::objects::Written;
use crate::text::on_one_line;

pub fn find(change: &Change, risks: &mut Risks) {
    flag_stage(change, risks);
    if let (None, Some(reason)) = (change.before.paused(), change.after.paused()) {
        let message = format!("it is paused, so nothing is synced or healed: {reason}");
        risks.add(RiskKind::Paused, on_one_line(&message));
    }

    for Written { old, new } in change.objects.written() {
        if let Some(old) = old
            && new.body.is(kinds::APP_PROJECT)
        {
            flag_windows(&old.body, &new.body, change, risks);
        }
    }
}

fn flag_stage(change: &Change, risks: &mut Risks) {
    let (before, after) = (&change.before, &change.after);
    match (before.is_observed(), after.is_observed()) {
        (false, true) if before.environment.is_some() => risks.add(
            RiskKind::Observed,
            "it goes back to `observe`: its network opens, and its quota and Pod Security level are lifted",
        ),
        (false, true) => risks.add(
            RiskKind::Observed,
            "it is only observed: no policy, quota or Pod Security level is enforced",
        ),
        (true, false) if after.environment.is_some() => risks.add(
            RiskKind::NetworkClosed,
            "it is now enforced, so all that no rule allows is denied: run `zonegen verify --live` first",
        ),
        _ => {}
    }
}

/// An environment's pause shows in its parameters and its Applications, and a cluster's only here.
fn flag_windows(old: &Value, new: &Value, change: &Change, risks: &mut Risks) {
    let (before, after) = (
        old["spec"]["syncWindows"].items(),
        new["spec"]["syncWindows"].items(),
    );
    let is_said_already = change.before.paused().is_some() != change.after.paused().is_some();
    let title = new.title();

    for window in before.iter().filter(|window| !after.contains(window)) {
        if !(is_pause(window) && is_said_already) {
            let message = format!("{title} no longer holds back {}", describe(window));
            risks.add(RiskKind::Autosync, message);
        }
    }
    for window in after.iter().filter(|window| !before.contains(window)) {
        if window["kind"] != "deny" {
            risks.add(
                RiskKind::Unjudged,
                format!("zonegen cannot judge a sync window of {title}"),
            );
        } else if is_pause(window) && !is_said_already {
            risks.add(
                RiskKind::Paused,
                format!("{title} holds back {}", describe(window)),
            );
        }
    }
}

fn is_pause(window: &Value) -> bool {
    window["schedule"] == "* * * * *"
}

/// ``syncs for 62h from `0 18 * * fri` ``, or `all syncs to https://edge.example.com`.
fn describe(window: &Value) -> String {
    let cluster = match window["clusters"][0].as_str() {
        Some(server) => format!(" to {server}"),
        None => String::new(),
    };
    if is_pause(window) {
        return format!("all syncs{cluster}");
    }
    let (duration, schedule) = (window["duration"].text(), window["schedule"].text());
    format!("syncs{cluster} for {duration} from `{schedule}`")
}
