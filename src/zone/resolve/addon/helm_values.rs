//! The spec's Helm values, merged over those that the catalogue gives a chart.

use super::INVALID_ADDON;
use crate::text::yaml::{self, Node};
use crate::text::{Findings, pointer};
use crate::zone::model::{Addon, Chart, GivenValue};
use crate::zone::resolve::values;
use crate::zone::spec;

/// The JSON pointer to a chart's values as a whole.
const ROOT_POINTER: &str = "";

/// Merges `chartValues` into the charts that it names, then `values` into the main chart.
pub fn merge_all(addon: &mut Addon, spec: &spec::Addon, findings: &mut Findings) {
    for (release, given) in spec.chart_values.iter() {
        let mut charts = addon.charts.iter_mut();
        match charts.find(|chart| chart.release == release.value) {
            Some(chart) => merge_into(chart, given, findings),
            None => findings.push(
                INVALID_ADDON
                    .finding(format!("{} has no chart `{release}`", addon.name))
                    .at(&release.span)
                    .suggest(release, addon.charts.iter().map(|chart| &chart.release)),
            ),
        }
    }

    if let (Some(main_chart), Some(given)) = (addon.charts.first_mut(), &spec.values) {
        merge_into(main_chart, given, findings);
    }
}

pub fn merge_into(chart: &mut Chart, given: &Node, findings: &mut Findings) {
    yaml::merge(&mut chart.values, &values::helm_values(given, findings));
    note_places(ROOT_POINTER, given, &mut chart.given_values);
}

/// Notes the line of each value in `map`, for `zonegen explain`. It descends only into maps that
/// have entries, since a merge puts anything else in place whole.
fn note_places(parent: &str, map: &Node, places: &mut Vec<GivenValue>) {
    for (key, value) in map.entries() {
        let pointer = pointer::child(parent, key);
        if value.entries().is_empty() {
            let span = key.span.clone();
            places.push(GivenValue { pointer, span });
        } else {
            note_places(&pointer, value, places);
        }
    }
}
