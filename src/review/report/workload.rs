//! What an Application runs. Only names, images and ports are read, so no secret can come along.

use serde::Serialize;
use serde_json::Value;

use crate::kube::annotations::{is_hook, is_never_applied};
use crate::kube::pods::{Pods, ports_of_service};
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::rendered::Application;
use crate::rules::Located;
use crate::text::redact;

#[derive(Default, Serialize)]
pub struct Contents {
    /// Whether every source was read. If not, it may run more than is listed.
    complete: bool,
    workloads: Vec<Workload>,
    services: Vec<Service>,
}

#[derive(Serialize)]
struct Workload {
    /// As `Kind/name`.
    name: String,
    images: Vec<String>,
    ports: Vec<String>,
}

#[derive(Serialize)]
struct Service {
    name: String,
    r#type: String,
    ports: Vec<String>,
}

impl Contents {
    pub fn of_rendered(application: &Application) -> Self {
        let objects = application.objects.iter().map(Located::body);
        Self::new(objects, application.failures.is_empty())
    }

    pub fn new<'a>(objects: impl Iterator<Item = &'a Value>, complete: bool) -> Self {
        let mut contents = Self {
            complete,
            ..Self::default()
        };
        for object in objects.filter(|object| is_applied(object)) {
            if object.is(kinds::SERVICE) {
                contents.services.push(Service::of(object));
            } else {
                contents.workloads.extend(Workload::of(object));
            }
        }
        contents
    }
}

pub fn is_applied(object: &Value) -> bool {
    !(is_hook(object) && is_never_applied(object))
}

impl Workload {
    fn of(object: &Value) -> Option<Self> {
        let pod = kinds::pod_of(object)?;
        let mut images = Vec::new();
        for container in kinds::containers_of(pod) {
            let image = redact(container["image"].text());
            if !images.contains(&image) {
                images.push(image);
            }
        }
        let pods = Pods::from_template(object, pod);
        Some(Self {
            name: object.title(),
            images,
            ports: pods.port_numbers().map(ToString::to_string).collect(),
        })
    }
}

impl Service {
    fn of(object: &Value) -> Self {
        let r#type = object["spec"]["type"].as_str().unwrap_or("ClusterIP");
        Self {
            name: object.title(),
            r#type: r#type.to_owned(),
            ports: ports_of_service(object)
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    }
}
