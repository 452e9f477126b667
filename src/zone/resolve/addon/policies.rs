//! The network policies that an add-on needs in the environments' namespaces.

use std::collections::BTreeMap;

use crate::kube::Labels;
use crate::kube::traffic::Direction;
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
    let mut written = Vec::new();
    for ingress in &needs.ingress {
        let rule = WrittenRule {
            direction: Direction::Ingress,
            peer: &ingress.from,
            ports: ingress.ports.as_ref(),
            span,
        };
        written.push((&ingress.selector, rule));
    }
    for egress in &needs.egress {
        let rule = WrittenRule {
            direction: Direction::Egress,
            peer: &egress.to,
            ports: egress.ports.as_ref(),
            span,
        };
        written.push((&egress.selector, rule));
    }

    let mut by_selector: BTreeMap<Labels, Vec<Rule>> = BTreeMap::new();
    for (selector, rule) in written {
        let rules = by_selector
            .entry(values::labels(selector, findings))
            .or_default();
        rules.extend(rule.resolve(cluster, findings));
    }
    by_selector
}
