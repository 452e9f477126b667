//! The spec's Helm values, merged over those that the catalogue gives a chart.

use super::INVALID_ADDON;
use crate::text::yaml::{self, Node};
use crate::text::{Findings, is_within};
use crate::zone::model::{Addon, Chart};
use crate::zone::resolve::values;
use crate::zone::spec;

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

    let places = values::places_of(given);
    // A list or a single value replaces all that was below it.
    chart.given_values.retain(|earlier| {
        let mut pointers = places.iter().map(|place| &place.pointer);
        !earlier.is_through_template || !pointers.any(|outer| is_within(&earlier.pointer, outer))
    });
    chart.given_values.extend(places);
}
