//! Asks for the Applications of a zone's apps and add-ons, each with what its cluster serves.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::application::{Application, Order};
use super::applied::SourceInSpec;
use super::{Capabilities, Renderer};
use crate::compile::Compiler;
use crate::compile::unit::{Scope, Unit};
use crate::kube::schema::{Crds, Schemas};
use crate::kube::{Lenient, kinds};
use crate::rules::Located;
use crate::text::{Finding, Result};
use crate::zone::catalog::Catalog;
use crate::zone::model::{Addon, App, Cluster, Environment};

pub struct Stage<'a> {
    pub compiler: &'a Compiler,
    pub renderer: &'a dyn Renderer,
    /// Each cluster's unit, then the zone's own.
    pub platform: Vec<Unit<'a>>,
    /// For each cluster, worked out on first use.
    apis: Vec<OnceLock<Apis>>,
}

/// What a cluster serves once its add-ons are installed.
pub struct Apis {
    pub schemas: Schemas,
    pub capabilities: Capabilities,
    /// Why some add-on's CRDs are not known.
    pub failures: Vec<Finding>,
}

impl<'a> Stage<'a> {
    pub fn new(compiler: &'a Compiler, renderer: &'a dyn Renderer) -> Result<Self> {
        Ok(Self {
            compiler,
            renderer,
            platform: compiler.platform()?,
            apis: compiler
                .zone
                .clusters
                .iter()
                .map(|_cluster| OnceLock::new())
                .collect(),
        })
    }

    /// `unit` is the environment's. `None` if an overlay has deleted the app's Application.
    pub fn app<'u>(
        &'u self,
        environment: &'u Environment,
        unit: &'u Unit<'u>,
        app: &'u App,
    ) -> Option<Application<'u>> {
        if let Some(estate) = self.renderer.estate() {
            return Some(self.running(estate, environment, unit, Some(app)));
        }
        let zone = &self.compiler.zone;
        let application =
            unit.find(kinds::APPLICATION, &environment.application_name(&app.name))?;
        let apis = self.apis(zone.cluster_of(environment));
        let source = &app.source;
        let order = Order {
            body: application.body.clone(),
            in_spec: vec![SourceInSpec {
                part: environment.app_reference(app),
                app: Some(app),
                span: &source.location.span,
                values: source.values.as_ref().map_or(&Value::Null, |values| values),
                given_values: &source.given_values,
            }],
            address: vec![&source.repo.span, &source.revision.span],
            unit,
            target: &zone.target,
            schemas: &apis.schemas,
            capabilities: &apis.capabilities,
        };
        Some(order.render(self.renderer))
    }

    /// What runs in a live namespace, and belongs to no app.
    pub fn strays<'u>(&self, environment: &'u Environment, unit: &Unit) -> Option<Application<'u>> {
        Some(self.running(self.renderer.estate()?, environment, unit, None))
    }

    /// `None` if overlays have deleted all that it has.
    pub fn addon(&self, cluster: &Cluster, addon: &'a Addon) -> Option<Application<'_>> {
        self.addon_on(self.apis(cluster), cluster, addon)
    }

    pub fn apis(&self, cluster: &Cluster) -> &Apis {
        self.apis[cluster.index].get_or_init(|| self.learn_apis(cluster))
    }

    /// zonegen knows the CRDs of its own catalogue. Any other add-on is rendered to learn its CRDs.
    fn learn_apis(&self, cluster: &Cluster) -> Apis {
        let cluster = &self.compiler.zone.clusters[cluster.index];
        let mut schemas = self.compiler.schemas(Scope::Cluster(cluster)).clone();
        let known = self.apis_of(cluster, schemas.clone());

        let mut failures = Vec::new();
        for addon in &cluster.addons {
            let is_known = !addon.has_own_chart && Catalog::has_built_in(&addon.name);
            if !is_known && let Some(rendered) = self.addon_on(&known, cluster, addon) {
                schemas.apply(Arc::new(Crds::among(
                    rendered.objects.iter().map(Located::body),
                )));
                failures.extend(rendered.failures);
            }
        }
        Apis {
            failures,
            ..self.apis_of(cluster, schemas)
        }
    }

    fn apis_of(&self, cluster: &Cluster, schemas: Schemas) -> Apis {
        let mut api_versions = schemas.api_versions();
        for kind in &cluster.profile.apis {
            api_versions.extend(kind.rsplit_once('/').map(|(version, _)| version.to_owned()));
            api_versions.insert(kind.clone());
        }
        let settings = &self.compiler.zone.argocd.chart.values["configs"]["cm"];
        let options = settings["kustomize.buildOptions"].text();
        let capabilities = Capabilities {
            kubernetes: cluster.kubernetes.release(),
            api_versions: Vec::from_iter(api_versions),
            lets_kustomize_run_helm: options.contains("--enable-helm"),
            lets_kustomize_read_anywhere: options.contains("LoadRestrictionsNone"),
        };
        Apis {
            schemas,
            capabilities,
            failures: Vec::new(),
        }
    }

    fn addon_on(
        &self,
        apis: &Apis,
        cluster: &Cluster,
        addon: &'a Addon,
    ) -> Option<Application<'_>> {
        let unit = &self.platform[cluster.index];
        let parameters = unit
            .addons()
            .find(|listed| listed.addon == addon.name.value)?;
        let in_spec = |values, given_values| SourceInSpec {
            part: cluster.addon_reference(addon),
            app: None,
            span: &addon.name.span,
            values,
            given_values,
        };
        let charts = addon.charts.iter();
        let order = Order {
            body: parameters.to_application(),
            in_spec: charts
                .map(|chart| in_spec(&chart.values, &chart.given_values))
                .chain([in_spec(&Value::Null, &[])])
                .collect(),
            address: vec![&addon.name.span],
            unit,
            target: &self.compiler.zone.target,
            schemas: &apis.schemas,
            capabilities: &apis.capabilities,
        };
        Some(order.render(self.renderer))
    }
}
