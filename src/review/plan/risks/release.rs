//! What a reviewer must not miss in what one app or add-on renders to.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Risk, RiskKind, Risks, gains, settings};
use crate::kube::annotations::{
    SERVER_SIDE_APPLY, has_only_option, has_sync_option, is_hook, is_replaced_by_force,
};
use crate::kube::{Image, Lenient, Manifest, application, immutable, kinds};
use crate::review::plan::managed::{discarded, remake_reason};
use crate::review::plan::objects::{ObjectComparison, Written};
use crate::review::plan::workloads::{ImageChange, Release};
use crate::text::pointer;

/// `v2.1`, `16` and `16-alpine`, and not a date, a build's number or a commit.
static MAJOR: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^v?(?:(\d{1,3})\.\d|(\d\d?)(?:-|$))").ok());

/// The gravest first.
pub fn of_release(release: &Release) -> Vec<Risk> {
    let mut risks = Risks::default();
    for old in release.objects.removed() {
        flag_removal(&old.body, &release.objects, &mut risks);
    }
    for Written { old, new } in release.objects.written() {
        let earlier = old
            .map(|old| &old.body)
            .or_else(|| predecessor(&new.body, &release.objects));
        gains::find(earlier.unwrap_or_default(), &new.body, &mut risks);
        if let Some(old) = old {
            flag_update(&old.body, &new.body, release.application, &mut risks);
        }
    }

    for version in &release.versions {
        flag_major("the source", &version.old, &version.new, &mut risks);
    }
    flag_major_images(&release.images, &mut risks);
    for value in &release.newly_ignored_values {
        let message = format!(
            "the chart does not define `{}`, so that value does nothing",
            pointer::dotted(value)
        );
        risks.add(RiskKind::IgnoredValue, message);
    }
    risks.finish()
}

/// What a new object was before it was renamed, if just one of its kind has left.
fn predecessor<'a>(new: &Value, objects: &'a ObjectComparison) -> Option<&'a Value> {
    let mut removed = objects
        .removed()
        .filter(|old| old.body.kind() == new.kind());
    let only = removed.next()?;
    removed.next().is_none().then_some(&only.body)
}

/// Images are paired by the last part of their names, since a container may be renamed, and an image
/// may move.
fn flag_major_images(changes: &[ImageChange], risks: &mut Risks) {
    let program = |image: &Image| image.repository.rsplit('/').next().map(str::to_owned);
    let olds = Vec::from_iter(
        changes
            .iter()
            .filter_map(|change| change.old.as_deref())
            .map(Image::parse),
    );
    for new in changes
        .iter()
        .filter_map(|change| change.new.as_deref())
        .map(Image::parse)
    {
        let same = Vec::from_iter(olds.iter().filter(|old| program(old) == program(&new)));
        if let Some(old) = same.first()
            && same.iter().all(|old| major(old.tag()) != major(new.tag()))
        {
            flag_major(&new.name(), old.tag(), new.tag(), risks);
        }
    }
}

fn flag_removal(old: &Value, objects: &ObjectComparison, risks: &mut Risks) {
    let mut added = objects.written().filter(|written| written.old.is_none());
    let successor = added.find(|written| written.new.body.kind() == old.kind());
    if kinds::is_network_policy(old) && successor.is_none() {
        let message = format!(
            "{} leaves the source, with all that it allowed and denied",
            old.title()
        );
        return risks.add(RiskKind::NetworkClosed, message);
    }

    let loss = if old.is(kinds::CUSTOM_RESOURCE_DEFINITION) {
        "every object of its kind"
    } else if old.is(kinds::STATEFUL_SET) {
        "its pods, and leaves their volumes unused or deletes them too"
    } else if old["spec"]["type"] == "LoadBalancer" {
        "its address"
    } else if kinds::holds_data(old) || old.is(kinds::CNPG_CLUSTER) {
        "its data"
    } else if !kinds::is_built_in(old) && kinds::may_hold_data(old) && !is_hook(old) {
        "whatever its operator made for it"
    } else {
        return;
    };

    let what = match successor {
        Some(successor) => format!(
            "{} gives way to {}, which starts empty",
            old.title(),
            successor.new.title()
        ),
        None => format!("{} leaves the source", old.title()),
    };
    if has_only_option(old, "Prune=", "false") {
        risks.add(
            RiskKind::Kept,
            format!("{what}; it has Prune=false, and stays in the cluster"),
        );
    } else {
        risks.add(
            RiskKind::Deleted,
            format!("{what}; pruning it deletes {loss}"),
        );
    }
}

fn flag_update(old: &Value, new: &Value, application: &Value, risks: &mut Risks) {
    let title = new.title();
    let has_option =
        |option| has_sync_option(new, option) || application::has_sync_option(application, option);
    if let Some(reason) = remake_reason(old, new)
        && kinds::may_hold_data(old)
    {
        risks.add(RiskKind::Deleted, format!("{title} is deleted: {reason}"));
    }
    if let Some(lost) = discarded(old, new) {
        risks.add(RiskKind::Deleted, format!("{title} loses {lost}"));
    }
    let kept_claims = new["spec"]["volumeClaimTemplates"].items();
    for claim in old["spec"]["volumeClaimTemplates"].items() {
        if kept_claims.iter().all(|kept| kept.name() != claim.name()) {
            let message = format!(
                "{title} no longer uses its volumes `{}`, and starts without their data",
                claim.name()
            );
            risks.add(RiskKind::Kept, message);
        }
    }
    if new["spec"]["replicas"] == 0 && old["spec"]["replicas"] != 0 {
        risks.add(RiskKind::Deleted, format!("{title} loses all its pods"));
    }
    if !is_replaced_by_force(new) {
        settings::flag_immutable_fields(old, new, risks);
    }
    if has_option(SERVER_SIDE_APPLY) && immutable::is_refused_server_side(old, new) {
        let message = format!(
            "{title} cannot go to `Recreate` under server-side apply, so the sync fails until its \
             `rollingUpdate` is removed by hand"
        );
        risks.add(RiskKind::Immutable, message);
    }
}

fn flag_major(what: &str, old: &str, new: &str, risks: &mut Risks) {
    if let (Some(from), Some(to)) = (major(old), major(new))
        && from != to
    {
        risks.add(
            RiskKind::Upgrade,
            format!("{what} goes from {old} to {new}, another major version"),
        );
    }
}

fn major(version: &str) -> Option<&str> {
    let found = MAJOR.as_ref()?.captures(version)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}
