//! Add-ons: an entry of the catalogue rendered for one cluster, or a chart that the spec declares
//! itself.
//!
//! It takes two passes. The first makes a [`Draft`] of each add-on, with its charts. The second
//! adds the rest, because an add-on's network rules can depend on another add-on.

mod guards;
pub mod helm_values;
pub mod inputs;
mod policies;
mod provided;
pub mod render;
mod scheduling;
mod sidecar;

use serde_json::json;

use self::inputs::Inputs;
use self::render::Request;
use super::layers::Layers;
use super::secret::{self, Destination, Secrets};
use super::{Context, chart, names, values};
use crate::kube::Level;
use crate::text::yaml::{Decode, Node};
use crate::text::{Findings, Text, code};
use crate::zone::catalog::{self, Entry, Lock, Rendered};
use crate::zone::model::{Addon, AddonResource, Chart, Cluster, Mesh, Owner, Release};
use crate::zone::names::{ADDON_NAMESPACE_SUFFIX, ADDON_POLICY_PREFIX};
use crate::zone::spec;

code! {
    UNKNOWN_ADDON {
        name: "unknown-addon",
        severity: Error,
        waivable: false,
        finds: "`addons` names an add-on that is not in the catalogue and has no `repo`.",
        why: "zonegen does not know which chart to install.",
        example: "
            # zone.yaml
            clusters: { main: { addons: { graphana: {} } } }
        ",
        fix: "Use a name from `zonegen catalog list`, or declare the chart with `repo`, \
              `version`, and `chart` or `path`.",
    }
}

code! {
    INVALID_ADDON {
        name: "invalid-addon",
        severity: Error,
        waivable: false,
        finds: "An add-on mixes the fields of a catalogue entry with those of a chart of its own, \
                does not say which chart it is, or gives values to a chart that it does not have.",
        why: "A part of what the spec says would be ignored.",
        example: "
            # zone.yaml
            clusters: { main: { addons: { widget: { repo: https://charts.example.com } } } }
        ",
        fix: "For a chart of your own give `repo`, `version`, and `chart` or `path`, with no \
              `options`. Key `chartValues` by the add-on's release names.",
    }
}

code! {
    MISSING_REQUIRED_ADDON {
        name: "missing-required-addon",
        severity: Error,
        waivable: false,
        finds: "An add-on needs another, which its cluster does not have.",
        why: "It would be installed and never work.",
        example: "
            # zone.yaml
            catalog: own
            clusters: { main: { addons: { widget: {} } } }
            # own/addons/widget/addon.yaml
            description: A widget that keeps its files in MinIO
            podSecurity: restricted
            requires: [minio]
        ",
        fix: "Add the add-on that the message names to the cluster's `addons`.",
    }
}

code! {
    ADDON_MAY_CLASH {
        name: "addon-may-clash",
        severity: Warning,
        waivable: true,
        finds: "The catalogue knows that an add-on, with these options, may clash with its cluster.",
        why: "zonegen cannot see the cluster, so it cannot tell whether the two do.",
        example: "
            # zone.yaml
            clusters: { main: { distribution: rke2, addons: { ingress-nginx: {} } } }
        ",
        fix: "Do as the warning says, or waive it if it does not apply to your cluster.",
    }
}

/// An add-on as the spec declares it.
#[derive(Clone, Copy)]
struct Declared<'a> {
    name: &'a Text,
    spec: &'a spec::Addon,
}

/// An add-on that has its version and its charts, and nothing else yet.
struct Draft<'a> {
    addon: Addon,
    spec: &'a spec::Addon,
    /// What the catalogue's template made. It is empty for a chart that the spec declares.
    rendered: Rendered,
}

/// Gives the cluster its add-ons. One that cannot be rendered is left out.
pub fn add_all(context: &Context, cluster: &mut Cluster, findings: &mut Findings) {
    let cluster_spec = context.spec_of(cluster);

    let mut drafts = Vec::new();
    for (name, spec) in cluster_spec.addons.iter() {
        if let Some(draft) = (Declared { name, spec }).draft(context, cluster, findings) {
            drafts.push(draft);
        }
    }

    provided::apply(&drafts, cluster_spec, &mut cluster.profile, findings);

    for draft in drafts {
        let addon = draft.finish(context, cluster, findings);
        cluster.addons.push(addon);
    }
}

impl<'a> Declared<'a> {
    fn draft(
        self,
        context: &Context,
        cluster: &Cluster,
        findings: &mut Findings,
    ) -> Option<Draft<'a>> {
        names::check_dns_label("add-on", self.name, findings);
        if let Some(namespace) = &self.spec.namespace {
            names::check_dns_label("namespace", namespace, findings);
        }

        let Some(repo) = &self.spec.repo else {
            return self.draft_from_catalog(context, cluster, findings);
        };
        Some(Draft {
            addon: self.with_own_chart(context, repo, findings),
            spec: self.spec,
            rendered: Rendered::absent(&self.name.span),
        })
    }

    fn with_own_chart(self, context: &Context, repo: &Text, findings: &mut Findings) -> Addon {
        let Self { name, spec } = self;
        let mut addon = self.empty_addon(None);

        values::check_repo(repo, findings);
        if let Some(options) = &spec.options {
            findings.push(
                INVALID_ADDON
                    .finding("only the catalogue's add-ons have options")
                    .at(&options.span)
                    .hint("use `values`"),
            );
        }
        let location = spec.chart.as_ref().xor(spec.path.as_ref());
        let (Some(version), Some(location)) = (&spec.version, location) else {
            let message = format!("add-on `{name}` does not say which chart it is");
            let hint =
                "give `repo` and `version`, with `chart` for a Helm repository or `path` for git";
            findings.push(INVALID_ADDON.finding(message).at(&name.span).hint(hint));
            return addon;
        };
        values::check_argument("version", version, findings);
        values::check_argument("chart", location, findings);

        // Two senses of "release": the add-on's version, and below, the name that Helm installs by.
        addon.release = Release {
            version: version.value.clone(),
            reason: format!("declared at {}", version.span),
            ..Release::default()
        };
        let chart = Chart {
            release: name.value.clone(),
            repo: context.mirrors.url(repo),
            upstream: repo.value.clone(),
            name: location.value.clone(),
            in_git: spec.path.is_some(),
            version: version.value.clone(),
            values: json!({}),
            given_values: Vec::new(),
        };
        if !chart.in_git {
            chart::check_version(chart.locate(), version, findings);
        }
        addon.charts.push(chart);
        addon
    }

    fn draft_from_catalog(
        self,
        context: &Context,
        cluster: &Cluster,
        findings: &mut Findings,
    ) -> Option<Draft<'a>> {
        let Self { name, spec } = self;
        let folder = format!("addons/{name}");
        let entry = self.find_entry(context, &folder, findings)?;
        self.check_requirements(&entry, context.spec_of(cluster), findings);

        // Faulty options stop this add-on here, since its template would only add more errors.
        // They have a collection of their own, so that errors elsewhere do not stop it.
        let no_options = Node::null(&name.span);
        let given_options = spec.options.as_ref().unwrap_or(&no_options);
        let mut faults = Findings::default();
        let options = catalog::resolve_options(&entry.options, given_options, &mut faults);
        findings.ok_or_report(faults.checkpoint())?;

        let mut addon = self.empty_addon(entry.namespace.as_deref());
        let request = Request {
            folder: &folder,
            entry: &entry,
            name,
            namespace: &addon.namespace,
            pinned_version: spec.version.as_ref(),
            lock_key: &Lock::key(&cluster.name, name),
            options,
            given_options: Some(given_options),
        };
        let installation = request.render(context, cluster, findings);
        let installation = findings.ok_or_report(installation)?;

        addon.pod_security = entry.pod_security;
        addon.release = installation.release;
        addon.charts = installation.charts;
        addon.folders = installation.folders;
        Some(Draft {
            addon,
            spec,
            rendered: installation.rendered,
        })
    }

    fn find_entry(self, context: &Context, folder: &str, findings: &mut Findings) -> Option<Entry> {
        let Self { name, spec } = self;
        let catalog = context.catalog;

        if !catalog.addon_names().any(|known| known == name.value) {
            let message =
                format!("the catalogue has no add-on `{name}`, and it has no `repo` of its own");
            let unknown = UNKNOWN_ADDON.finding(message).at(&name.span);
            findings.push(unknown.suggest(name, catalog.addon_names()));
            return None;
        }
        if let Some(location) = spec.chart.as_ref().or(spec.path.as_ref()) {
            findings.push(
                INVALID_ADDON
                    .finding("this needs a `repo`")
                    .at(&location.span)
                    .hint("add one, or remove this to use the catalogue"),
            );
        }
        findings.ok_or_report(catalog.entry(folder))
    }

    fn check_requirements(self, entry: &Entry, cluster: &spec::Cluster, findings: &mut Findings) {
        for needed in &entry.requires {
            if cluster.addons.get(needed).is_none() {
                findings.push(
                    MISSING_REQUIRED_ADDON
                        .finding(format!("{} needs the add-on {needed}", self.name))
                        .at(&self.name.span)
                        .hint(format!("add `{needed}: {{}}` to the cluster's `addons`")),
                );
            }
        }
    }

    /// The add-on with only its name and its namespace.
    fn empty_addon(self, catalog_namespace: Option<&str>) -> Addon {
        let Self { name, spec } = self;
        let namespace = match (&spec.namespace, catalog_namespace) {
            (Some(namespace), _) => namespace.clone(),
            (None, Some(namespace)) => name.derive(namespace.to_owned()),
            (None, None) => name.derive(format!("{name}{ADDON_NAMESPACE_SUFFIX}")),
        };

        Addon {
            name: name.clone(),
            namespace,
            has_own_chart: spec.repo.is_some(),
            pod_security: Level::Restricted,
            release: Release::default(),
            charts: Vec::new(),
            folders: Vec::new(),
            resources: Vec::new(),
            secrets: Vec::new(),
            external_secrets: Vec::new(),
            ignore_differences: Vec::new(),
            dependency_repos: Vec::new(),
            other_namespaces: Vec::new(),
            tenant_policies: Vec::new(),
            mesh: None,
            guards: None,
        }
    }
}

impl Draft<'_> {
    /// Adds the rest of what the template made, and lays what the spec says over it.
    fn finish(mut self, context: &Context, cluster: &Cluster, findings: &mut Findings) -> Addon {
        let inputs = self.inputs(context.spec_of(cluster));
        let repo_at = self.spec.repo.as_ref().unwrap_or(&self.addon.name);
        for chart in &mut self.addon.charts {
            chart.given_values = inputs.trace(&chart.values);
            if !chart.in_git {
                chart::check_repo(chart.locate(), &chart.upstream, &repo_at.span, findings);
            }
        }
        helm_values::merge_all(&mut self.addon, self.spec, findings);
        let secrets = self.secrets(context, cluster, findings);
        self.addon.secrets = secrets.sealed;
        self.addon.external_secrets = secrets.external;
        let Self {
            mut addon,
            spec,
            rendered,
        } = self;

        for warning in &rendered.warnings {
            let (message, remedy) = warning
                .rsplit_once("; ")
                .unwrap_or((warning, "look into it"));
            findings.push(
                ADDON_MAY_CLASH
                    .finding(message)
                    .at(&addon.name.span)
                    .hint(remedy),
            );
        }
        if let Some(level) = spec.pod_security.or(rendered.pod_security) {
            addon.pod_security = level;
        }
        for body in rendered.resources {
            addon.resources.push(AddonResource {
                given_values: inputs.trace(&body),
                body,
                span: None,
            });
        }
        for resource in &spec.resources {
            addon.resources.push(AddonResource {
                body: resource.value.clone(),
                span: Some(resource.span.clone()),
                given_values: Vec::new(),
            });
        }
        addon.ignore_differences = rendered.ignore_differences;
        addon.dependency_repos =
            chart::dependency_repos(&context.spec.argocd, &spec.dependencies, findings);
        addon.other_namespaces = rendered.other_namespaces;
        for namespace in &spec.other_namespaces {
            names::check_dns_label("namespace", namespace, findings);
            addon.other_namespaces.push(namespace.value.clone());
        }

        let policy_name = addon
            .name
            .derive(format!("{ADDON_POLICY_PREFIX}{}", addon.name));
        addon.tenant_policies =
            policies::resolve(cluster, &policy_name, &rendered.tenants, findings);
        if let Some(mesh) = &rendered.mesh {
            let policy_name = addon.name.derive("allow-mesh".to_owned());
            addon.mesh = Some(Mesh {
                namespace_labels: values::labels(&mesh.labels, findings),
                policies: policies::resolve(cluster, &policy_name, mesh, findings),
                sidecar: rendered
                    .sidecar
                    .zip(addon.charts.first_mut())
                    .map(|(given, chart)| sidecar::resolve(given, chart, findings)),
            });
        }
        addon.guards = rendered.guards.map(guards::resolve);
        addon
    }

    fn inputs(&self, cluster: &spec::Cluster) -> Inputs {
        let mut inputs = Inputs::of_scheduling(&cluster.scheduling);
        if let Some(options) = &self.spec.options {
            inputs.add_options("options", options);
        }
        inputs
    }

    fn secrets(&self, context: &Context, cluster: &Cluster, findings: &mut Findings) -> Secrets {
        let destination = Destination {
            context,
            recipients: &cluster.recipients,
            namespace: &self.addon.namespace,
            owner: Owner::Addon {
                cluster: &cluster.name,
                addon: &self.addon.name,
            },
        };

        let mut secrets = Secrets::default();
        for (name, layers) in Layers::by_name(&self.rendered.secrets, &self.spec.secrets) {
            if !layers.is_enabled() {
                if self.rendered.secrets.get(name).is_none() {
                    secret::refuse_undeclared(
                        name,
                        &layers,
                        self.rendered.secrets.names(),
                        findings,
                    );
                }
                continue;
            }
            // Findings must point into the spec, and not into a template's output. So a secret that
            // only the template declares takes the place of its add-on.
            let in_spec = self
                .spec
                .secrets
                .names()
                .find(|own| own.value == name.value);
            let declared_at = &in_spec.unwrap_or(&self.addon.name).span;
            let name = Text::new(name.value.clone(), declared_at);
            secrets.add(&destination, &name, &layers, findings);
        }
        secrets
    }
}
