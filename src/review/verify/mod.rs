//! Judges each environment as a whole, and each add-on, on what Argo CD would apply there.
//!
//! Most of the judging is that of `rules`. What needs to know of Applications is here:
//!
//! | File       | Asks |
//! |------------|------|
//! | `pods`     | Which findings concern each pod of a live namespace? |
//! | `served`   | Does the cluster have each kind, and would it take each object? |
//! | `settling` | Does each object have one owner, and is it the same at each render? |
//! | `unmatched` | Does each of an app's `images` and `ignoreDifferences` match something? |
//! | `verdict`  | Which findings are the same, and which waivers silence nothing? |

mod pods;
mod served;
mod settling;
mod unmatched;
mod verdict;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use pods::PodVerdict;
pub use verdict::Verdict;

use super::plan::Plan;
use super::rendered::{Application, Selection, Stage};
use crate::compile::check;
use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::kinds;
use crate::rules::{self, Extent, Holder, Located, Neighbours, Network, Surroundings};
use crate::text::Findings;
use crate::zone::model::{Addon, Cluster, Environment, Zone};
use crate::zone::names::PLATFORM_PROJECT;

/// The environments and add-ons that the plan changes, and for which the spec sets `verify`.
pub fn due_before_push(zone: &Zone, plan: &Plan) -> BTreeSet<String> {
    let mut due = BTreeSet::new();
    for environment in &zone.environments {
        // A broken chart must not keep a pause from landing. The push that lifts it verifies.
        let is_paused = environment.namespace_holds.paused.is_some();
        if environment.verifies_before_push && !is_paused {
            due.insert(environment.reference());
        }
    }
    for cluster in &zone.clusters {
        if cluster.verifies_before_push {
            let addons = cluster.addons.iter();
            due.extend(addons.map(|addon| cluster.addon_reference(addon)));
        }
    }

    let changed: BTreeSet<String> = plan.groups.iter().map(|group| group.part.name()).collect();
    &due & &changed
}

/// How many apps and add-ons verifying the selection renders.
pub fn steps(zone: &Zone, selection: &Selection) -> usize {
    let apps = environments(zone, selection).map(|environment| environment.apps.len());
    let addons = zone
        .clusters
        .iter()
        .map(|cluster| addons(cluster, selection).count());
    apps.chain(addons).sum()
}

/// The zone is taken to have passed the checks of a build. `on_progress` is called for each of the [`steps`].
pub fn verify(stage: &Stage, selection: &Selection, on_progress: &(dyn Fn() + Sync)) -> Verdict {
    let zone = &stage.compiler.zone;
    let mut neighbours = HashMap::new();
    for environment in &zone.environments {
        let place = (environment.cluster, environment.namespace.as_str());
        let network = OnceLock::new();
        neighbours.insert(
            place,
            Neighbour {
                environment,
                network,
            },
        );
    }
    let verifier = Verifier {
        stage,
        selection,
        on_progress,
        neighbours,
    };

    let chosen = Vec::from_iter(environments(zone, selection));
    let mut verdict = Verdict::default();
    let (of_environments, of_clusters): (Vec<Verdict>, Vec<Verdict>) = rayon::join(
        || {
            chosen
                .par_iter()
                .map(|chosen| verifier.environment(chosen))
                .collect()
        },
        || {
            zone.clusters
                .iter()
                .map(|cluster| verifier.platform(cluster))
                .collect()
        },
    );
    for part in of_environments.into_iter().chain(of_clusters) {
        verdict.absorb(part);
    }
    verdict.merge_findings();
    verdict
}

fn environments<'a>(
    zone: &'a Zone,
    selection: &Selection,
) -> impl Iterator<Item = &'a Environment> {
    let all = zone.environments.iter();
    all.filter(|environment| selection.touches(&environment.reference()))
}

fn addons<'a>(cluster: &'a Cluster, selection: &Selection) -> impl Iterator<Item = &'a Addon> {
    let all = cluster.addons.iter();
    all.filter(|addon| selection.includes(&cluster.addon_reference(addon)))
}

/// An environment, as the pods of other namespaces meet it.
struct Neighbour<'a> {
    environment: &'a Environment,
    /// Worked out once a pod elsewhere is found to call it.
    network: OnceLock<Arc<Network>>,
}

struct Verifier<'a> {
    stage: &'a Stage<'a>,
    selection: &'a Selection,
    on_progress: &'a (dyn Fn() + Sync),
    /// By the index of the cluster, and the namespace.
    neighbours: HashMap<(usize, &'a str), Neighbour<'a>>,
}

/// The environments of one cluster.
struct OnCluster<'a> {
    verifier: &'a Verifier<'a>,
    cluster: usize,
}

impl<'a> Verifier<'a> {
    fn environment(&self, environment: &Environment) -> Verdict {
        let cluster = self.stage.compiler.zone.cluster_of(environment);
        let unit = self.stage.compiler.enforced_environment(environment);
        let mut apps: Vec<Application> = environment
            .apps
            .par_iter()
            .filter_map(|app| {
                let application = self.stage.app(environment, &unit, app);
                (self.on_progress)();
                application
            })
            .collect();
        let chosen_apps = apps
            .iter()
            .filter(|app| self.selection.includes(&app.part))
            .count();
        apps.extend(self.stage.strays(environment, &unit));

        let neighbours = OnCluster {
            verifier: self,
            cluster: cluster.index,
        };
        let surroundings = Surroundings {
            neighbours: Some(&neighbours),
            ..self.surroundings(environment, &unit, &apps)
        };
        let mut findings = self.judge(&apps, cluster, &surroundings);
        if !self.is_live() {
            served::check_own(&unit, cluster, self.stage, &mut findings);
            settling::check_owners(&apps, &surroundings.present, &mut findings);
        }
        findings.waive(&environment.waivers);

        let part = environment.reference();
        let mut verdict = Verdict::of(findings, &part, &apps);
        verdict.keep(|other| other == part || self.selection.includes(other));
        verdict.environments = 1;
        verdict.apps = chosen_apps;
        if let Some(estate) = self.stage.renderer.estate() {
            verdict.pods = pods::judge(estate, environment, &verdict.findings);
            return verdict;
        }
        if environment.is_observed {
            verdict.soften();
        }
        verdict.absorb(self.unread_addons(cluster));
        verdict
    }

    /// What the API server holds needs no check that it would take it.
    fn is_live(&self) -> bool {
        self.stage.renderer.estate().is_some()
    }

    fn surroundings<'u>(
        &'u self,
        environment: &'u Environment,
        unit: &'u Unit,
        apps: &[Application],
    ) -> Surroundings<'u> {
        let cluster_policies = self.stage.platform[environment.cluster].cluster_policies();
        let mut surroundings = Surroundings {
            extent: extent_of(apps),
            cluster_policies: cluster_policies.map(Located::body).collect(),
            ..check::surroundings(&self.stage.compiler.zone, environment, unit)
        };
        if let Some(estate) = self.stage.renderer.estate() {
            surroundings.live_cluster = Some(estate.overview());
            // Not all of it is for an app to apply, and its pods have their sidecars already.
            surroundings.project = None;
            surroundings.sidecar = None;
        }
        surroundings
    }

    /// Warns of the add-ons whose CRDs an environment was judged without. One that is itself
    /// verified gets an error instead.
    fn unread_addons(&self, cluster: &Cluster) -> Verdict {
        let mut findings = Findings::default();
        for failure in &self.stage.apis(cluster).failures {
            findings.push(
                failure
                    .clone()
                    .in_doubt("so this add-on's CRDs are not known"),
            );
        }
        findings.waive(&cluster.waivers);
        let mut verdict = Verdict::of(findings, "", &[]);
        verdict.keep(|part| !self.selection.includes(part));
        verdict
    }

    fn platform(&self, cluster: &'a Cluster) -> Verdict {
        let chosen = Vec::from_iter(addons(cluster, self.selection));
        let judged = chosen
            .par_iter()
            .filter_map(|addon| self.addon(cluster, addon));
        let (applications, of_each): (Vec<Application>, Vec<Findings>) = judged.unzip();

        let mut findings = Findings::default();
        for of_addon in of_each {
            findings.absorb(of_addon);
        }
        settling::check_owners(&applications, &[], &mut findings);
        findings.waive(&cluster.waivers);

        let part = format!("platform/{}", cluster.name);
        let mut verdict = Verdict::of(findings, &part, &applications);
        verdict.addons = applications.len();
        verdict
    }

    fn addon(&self, cluster: &'a Cluster, addon: &'a Addon) -> Option<(Application<'a>, Findings)> {
        let application = self.stage.addon(cluster, addon);
        (self.on_progress)();
        let applications = [application?];

        // What overlays add to the cluster may be meant for an add-on.
        let [_guardrails, extras] = Cluster::BUILT_IN;
        let extras = self.stage.platform[cluster.index].below(Folder::Addon { name: extras });
        let zone_unit = self.stage.platform.last();
        let project = zone_unit.and_then(|unit| unit.find(kinds::APP_PROJECT, PLATFORM_PROJECT));
        let surroundings = Surroundings {
            extent: extent_of(&applications),
            holder: Holder::Addon(addon),
            present: extras
                .filter(|object| object.body["metadata"]["namespace"] == addon.namespace.value)
                .map(|object| object as _)
                .collect(),
            cluster: Some(cluster),
            project: project.map(Located::body),
            ..Surroundings::default()
        };
        let findings = self.judge(&applications, cluster, &surroundings);
        let [application] = applications;
        Some((application, findings))
    }

    /// What is found in the Applications of one namespace.
    fn judge(
        &self,
        applications: &[Application],
        cluster: &Cluster,
        surroundings: &Surroundings,
    ) -> Findings {
        let mut findings = Findings::default();
        for application in applications {
            findings.extend(application.failures.iter().cloned());
            findings.extend(application.findings.iter().cloned());
            if !self.is_live() {
                served::check(application, cluster, self.stage, &mut findings);
                settling::check_stability(application, &mut findings);
                unmatched::check(application, &mut findings);
            }
        }
        let objects = applications
            .iter()
            .flat_map(|application| &application.objects);
        findings.extend(rules::lint(objects, surroundings));
        findings
    }

    /// Other threads may wait for this, so it starts no parallel work, which could wait for them.
    fn network_of(&self, environment: &Environment) -> Arc<Network> {
        let unit = self.stage.compiler.enforced_environment(environment);
        let apps = environment.apps.iter();
        let apps: Vec<Application> = apps
            .filter_map(|app| self.stage.app(environment, &unit, app))
            .chain(self.stage.strays(environment, &unit))
            .collect();
        let surroundings = self.surroundings(environment, &unit, &apps);
        let objects = apps.iter().flat_map(|application| &application.objects);
        Arc::new(rules::network(objects, &surroundings))
    }
}

fn extent_of(applications: &[Application]) -> Extent {
    Extent::Namespace {
        has_gaps: applications
            .iter()
            .any(|application| !application.failures.is_empty()),
    }
}

impl Neighbours for OnCluster<'_> {
    fn network(&self, namespace: &str) -> Option<Arc<Network>> {
        let neighbour = self.verifier.neighbours.get(&(self.cluster, namespace))?;
        let work_out = || self.verifier.network_of(neighbour.environment);
        Some(Arc::clone(neighbour.network.get_or_init(work_out)))
    }
}
