//! Look-ups among the manifests of an [`Install`](super::install::Install), so that no rule has to
//! compare each manifest with every other. Each gives candidates, which the rule then judges.

use std::collections::{BTreeSet, HashMap};

use super::install::{InstallResource, Workload};
use super::needs;
use crate::kube::{Labels, Lenient, Shortlist, kinds, selector, traffic};

/// Manifests are given by their position, in order.
pub struct Index<'a> {
    by_provided_name: HashMap<String, Vec<usize>>,
    by_subject_name: HashMap<&'a str, Vec<usize>>,
    policies: Shortlist<(String, String)>,
    /// The network policies that select some workload's pods.
    selecting: BTreeSet<usize>,
}

impl<'a> Index<'a> {
    pub fn new(resources: &[InstallResource<'a>], workloads: &[Workload]) -> Self {
        let mut by_provided_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut by_subject_name: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut policies = Vec::new();
        for &InstallResource { body, position, .. } in resources {
            for name in needs::provided_names(body) {
                by_provided_name.entry(name).or_default().push(position);
            }
            let subjects = body["subjects"].items().iter();
            for name in BTreeSet::from_iter(subjects.map(|subject| subject["name"].text())) {
                by_subject_name.entry(name).or_default().push(position);
            }
            if kinds::is_network_policy(body) {
                let required = selector::required_labels(traffic::pod_selector(body));
                policies.push((position, required));
            }
        }

        let mut index = Self {
            by_provided_name,
            by_subject_name,
            policies: Shortlist::new(policies),
            selecting: BTreeSet::new(),
        };
        for workload in workloads {
            index.note_policies_of(workload, resources);
        }
        index
    }

    fn note_policies_of(&mut self, workload: &Workload, resources: &[InstallResource]) {
        for position in self.policies_for(&workload.labels) {
            let policy = resources[position].body;
            if !self.selecting.contains(&position)
                && workload.shares_namespace_with(policy)
                && selector::matches(traffic::pod_selector(policy), &workload.labels)
            {
                self.selecting.insert(position);
            }
        }
    }

    /// The manifests that are, or that make, an object of this name.
    pub fn providing(&self, name: &str) -> &[usize] {
        self.by_provided_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The bindings that have a subject of this name.
    pub fn binding(&self, subject: &str) -> &[usize] {
        self.by_subject_name.get(subject).map_or(&[], Vec::as_slice)
    }

    /// The network policies that may select a pod with these labels.
    pub fn policies_for(&self, labels: &Labels) -> BTreeSet<usize> {
        self.policies.candidates(labels.clone())
    }

    pub fn selects_a_workload(&self, policy: &InstallResource) -> bool {
        self.selecting.contains(&policy.position)
    }
}
