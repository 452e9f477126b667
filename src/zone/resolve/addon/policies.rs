//! The network policies that an add-on needs in the environments' namespaces.

use std::collections::BTreeMap;

use crate::kube::traffic::Direction;
use crate::kube::{Labels, selector};
use crate::text::yaml::Map;
use crate::text::{Findings, Span, Text};
use crate::zone::catalog::Allowances;
use crate::zone::model::{Cluster, Policy, Rule};
use crate::zone::resolve::network::WrittenRule;
use crate::zone::resolve::values;

/// One policy for each set of pods that the rules select, named `name`, `name-2` and so on.
/// The span of `name` is the line of the spec that they all point at.
pub fn resolve(
    cluster: &Cluster,
    name: &Text,
    needs: &Allowances,
    findings: &mut Findings,
) -> Vec<Policy> {
    let mut policies = Vec::new();
    for (selector, rules) in rules_by_selector(cluster, &name.span, needs, findings) {
        let numbered_name = match policies.len() {
            0 => name.value.clone(),
            earlier => format!("{name}-{}", earlier + 1),
        };
        policies.push(Policy {
            name: numbered_name,
            selector,
            rules,
            span: Some(name.span.clone()),
        });
    }
    policies
}

fn rules_by_selector(
    cluster: &Cluster,
    span: &Span,
    needs: &Allowances,
    findings: &mut Findings,
) -> BTreeMap<Labels, Vec<Rule>> {
    let mut by_selector: BTreeMap<Labels, Vec<Rule>> = BTreeMap::new();
    let mut add = |selector, direction, peer, ports| {
        let pods = pods(selector, findings);
        let written = WrittenRule {
            direction,
            peer,
            ports,
            span,
        };
        let rules = written.resolve(cluster, findings);
        by_selector.entry(pods).or_default().extend(rules);
    };

    for rule in &needs.ingress {
        let ports = rule.ports.as_ref();
        add(&rule.selector, Direction::Ingress, &rule.from, ports);
    }
    for rule in &needs.egress {
        let ports = rule.ports.as_ref();
        add(&rule.selector, Direction::Egress, &rule.to, ports);
    }
    by_selector
}

fn pods(selector: &Map<Text>, findings: &mut Findings) -> Labels {
    for (_, value) in selector.iter() {
        if value.value != selector::ANY_VALUE {
            values::check_label_value(value, findings);
        }
    }
    // Labels and annotations have the same rule for keys.
    values::annotations(selector, findings)
}
