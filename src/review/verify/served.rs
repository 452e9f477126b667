//! Whether the cluster has each object's kind, and would take the object.

use serde_json::Value;

use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::annotations::is_never_applied;
use crate::kube::schema::Schemas;
use crate::kube::{Lenient, Manifest};
use crate::review::rendered::{Application, Stage};
use crate::rules::Located;
use crate::rules::server::{self, Server};
use crate::text::credentials::HIDDEN;
use crate::text::{Finding, Findings, code};
use crate::zone::catalog::Catalog;
use crate::zone::model::Cluster;

/// How the API groups end that clusters often have from their provider, or from a platform team's
/// own tools.
const OFTEN_THERE: [&str; 14] = [
    "autoscaling.k8s.io",
    "azure.com",
    "bitnami.com",
    "cattle.io",
    "external-secrets.io",
    "gateway.networking.k8s.io",
    "gke.io",
    "google.com",
    "googleapis.com",
    "k8s.aws",
    "monitoring.coreos.com",
    "openshift.io",
    "snapshot.storage.k8s.io",
    "traefik.io",
];

pub fn check(application: &Application, cluster: &Cluster, stage: &Stage, findings: &mut Findings) {
    let server = Server {
        schemas: &application.schemas,
        may_have_object: false,
    };
    for object in &application.objects {
        if is_never_applied(object.body()) {
            continue;
        }
        findings.extend(require_crd(object, server.schemas, cluster, stage));
        if object.is_built() {
            continue;
        }
        let mut of_object = Findings::default();
        server::check(object, server, &mut of_object);
        of_object.retain(|finding| !is_about_hidden_text(finding, object.body()));
        findings.absorb(of_object);
    }
}

/// For the claims and the overlays' objects of an environment, whose fields a build has checked.
pub fn check_own(unit: &Unit, cluster: &Cluster, stage: &Stage, findings: &mut Findings) {
    let schemas = &stage.apis(cluster).schemas;
    for object in unit.below(Folder::Namespace) {
        findings.extend(require_crd(object, schemas, cluster, stage));
    }
}

/// What stands for a secret need not have the form of one.
fn is_about_hidden_text(finding: &Finding, object: &Value) -> bool {
    let field = finding
        .subject
        .as_ref()
        .and_then(|subject| object.pointer(&subject.pointer));
    *finding.code == server::INVALID_OBJECT_FIELD
        && field.is_some_and(|field| field.text().contains(HIDDEN))
}

code! {
    MISSING_CRD {
        name: "missing-crd",
        severity: Error,
        waivable: true,
        finds: "An object's kind comes from no add-on, no overlay and no file of the zone's `crds/`. \
                For a kind that clusters often have from elsewhere, such as ServiceMonitor, this is a \
                warning until the zone has a `crds/`.",
        why: "Argo CD fails the whole sync for one object of a kind that the cluster lacks.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/queue.yaml
            { apiVersion: example.com/v1, kind: Queue, metadata: { name: orders } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Add the operator to the cluster's `addons`. If the cluster has it already, save its CRDs \
              with `zonegen cluster crds`.",
    }
}

fn require_crd(
    object: &dyn Located,
    schemas: &Schemas,
    cluster: &Cluster,
    stage: &Stage,
) -> Option<Finding> {
    let body = object.body();
    let group = body.group();
    let mut of_distribution = cluster.profile.apis.iter();
    if schemas.has_kind(body) || of_distribution.any(|kind| kind.split('/').next() == Some(group)) {
        return None;
    }

    let saving = "if it has it already, save its CRDs with `zonegen cluster crds`";
    let addon = Schemas::addon_for(body).filter(|addon| Catalog::has_built_in(addon));
    let hint = match addon {
        Some(addon) => format!("add `{addon}: {{}}` to the cluster's `addons`; {saving}"),
        None => format!("add its operator to the cluster's `addons`; {saving}"),
    };
    let mut finding = MISSING_CRD
        .finding(format!(
            "nothing installs the CRD of {} ({group}) on cluster `{}`",
            body.kind(),
            cluster.name
        ))
        .hint(hint);

    if !stage.apis(cluster).failures.is_empty() {
        finding = finding.in_doubt("unless an add-on that failed to render does");
    } else if !schemas.has_saved_crds() && OFTEN_THERE.iter().any(|end| group.ends_with(end)) {
        // One step mends this for every app, so it is said once, at the cluster.
        finding = finding
            .in_doubt("unless it comes with the cluster")
            .at(&cluster.name.span);
    }
    Some(object.locate("/apiVersion", finding))
}
