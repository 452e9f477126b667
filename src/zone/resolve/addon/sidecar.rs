//! The size of a mesh's sidecar, once the spec's values are merged over the catalogue's.

use serde_json::Value;

use crate::kube::sidecar::Sidecar;
use crate::kube::{Quantity, slot};
use crate::text::{Findings, Span, is_within};
use crate::zone::catalog;
use crate::zone::model::Chart;
use crate::zone::resolve::values::INVALID_SETTING;

pub fn resolve(given: catalog::Sidecar, chart: &mut Chart, findings: &mut Findings) -> Sidecar {
    let at = &given.resources_at;
    let mut resources = chart.values.pointer(at).cloned().unwrap_or_default();

    for name in ["cpu", "memory"] {
        let (request, limit) = (&resources["requests"][name], &resources["limits"][name]);
        let Some(fault) = fault_of_limit(request, limit) else {
            continue;
        };
        match place_in_spec(chart, &format!("{at}/limits/{name}")) {
            Some(span) => {
                let message = format!("the sidecar's limit of {name} {fault}");
                let hint = "the API server would refuse every pod of the mesh: correct it";
                findings.push(INVALID_SETTING.finding(message).at(span).hint(hint));
            }
            // The catalogue's own limit gives way to what the spec requests.
            None => {
                let request = request.clone();
                *slot(&mut resources, &["limits", name]) = request;
            }
        }
    }

    if let Some(in_values) = chart.values.pointer_mut(at) {
        in_values.clone_from(&resources);
    }
    Sidecar {
        image: given.image,
        resources,
    }
}

fn fault_of_limit(request: &Value, limit: &Value) -> Option<String> {
    match (Quantity::of(request), Quantity::of(limit)) {
        (_, None) if !limit.is_null() => Some("is not an amount".to_owned()),
        (Some(request), Some(limit)) if request.is_above(limit) => {
            Some(format!("is below its request of {request}"))
        }
        _ => None,
    }
}

fn place_in_spec<'a>(chart: &'a Chart, pointer: &str) -> Option<&'a Span> {
    let mut given = chart.given_values.iter().rev();
    given
        .find(|given| is_within(&given.pointer, pointer))
        .map(|given| &given.span)
}
