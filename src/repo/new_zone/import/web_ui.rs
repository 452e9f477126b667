//! Carries over the domain and the Ingress of Argo CD's web UI.

use serde_json::{Map, Value};

use super::CustomValues;
use crate::kube::Lenient;
use crate::repo::new_zone::{ArgoCd, Ingress};
use crate::text::yaml::Node;

const DOMAIN_POINTER: &str = "/global/domain";
const INGRESS_POINTER: &str = "/argo-cd/server/ingress";

// What cpin-external-cluster's wrapper chart fills in where the values say nothing.
const DEFAULT_CLASS: &str = "nginx";
const TLS_SECRET: &str = "argocd-server-tls";
const ISSUER_ANNOTATION: &str = "cert-manager.io/cluster-issuer";
const DEFAULT_ISSUER: &str = "letsencrypt-staging";

pub fn carry_over(values: &mut CustomValues, argocd: &mut ArgoCd) {
    let global_domain = values.take_text(DOMAIN_POINTER);
    let hostname = take_ingress_field(values, "hostname").unwrap_or_default();
    // `hosts` is taken only so that it gets no note: in older charts it repeats the domain.
    take_ingress_field(values, "hosts");
    argocd.domain = match hostname.text() {
        "" => global_domain,
        hostname => Some(hostname.to_owned()),
    };

    let ingress = take_ingress(values);
    let is_disabled = take_ingress_field(values, "enabled") == Some(Value::Bool(false));
    if argocd.domain.is_some() && !is_disabled {
        argocd.ingress = Some(ingress);
    }
}

fn take_ingress(values: &mut CustomValues) -> Ingress {
    let class = take_ingress_field(values, "ingressClassName").unwrap_or_default();
    // `tls` is a boolean in newer versions of the chart, and a list in older ones.
    let has_tls =
        take_ingress_field(values, "tls").is_none_or(|tls| tls == true || !tls.items().is_empty());
    let annotations = take_ingress_field(values, "annotations").unwrap_or_default();

    Ingress {
        class_name: Some(class.as_str().unwrap_or(DEFAULT_CLASS).to_owned()),
        tls_secret: if has_tls {
            Some(TLS_SECRET.to_owned())
        } else {
            None
        },
        annotations: Some(over_default_annotations(&annotations)),
    }
}

/// The `given` annotations laid over the default one. As in Helm, a null removes the default.
fn over_default_annotations(given: &Value) -> Map<String, Value> {
    let mut annotations = Map::new();
    annotations.insert(ISSUER_ANNOTATION.to_owned(), DEFAULT_ISSUER.into());
    for (key, value) in given.entries() {
        annotations.insert(key.clone(), value.clone());
    }
    annotations.retain(|_, value| !value.is_null());
    annotations
}

fn take_ingress_field(values: &mut CustomValues, name: &str) -> Option<Value> {
    values
        .take(&format!("{INGRESS_POINTER}/{name}"))
        .map(Node::to_value)
}
