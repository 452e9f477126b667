//! What an Application runs. Only names, images and ports are read, so no secret can come along.

use serde::Serialize;
use serde_json::Value;

use super::deployed::is_applied;
use crate::kube::pods::Pods;
use crate::kube::{Image, Lenient, Manifest, Port, kinds};
use crate::review::rendered::Application;
use crate::rules::Located;
use crate::text::redact;

/// The fields of `spec` in which an operator's object usually names the image of its pods.
const OPERATORS_IMAGE_FIELDS: [&str; 2] = ["image", "imageName"];

/// Istio's injector replaces this with a real image.
const INJECTED_IMAGE: &str = "auto";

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
        Self {
            complete: application.failures.is_empty(),
            ..Self::partial(application.objects.iter().map(Located::body))
        }
    }

    /// The Application has only these objects.
    pub fn whole<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        Self {
            complete: true,
            ..Self::partial(objects)
        }
    }

    /// The Application also has sources that were not read.
    pub fn partial<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        let mut contents = Self::default();
        for object in objects.filter(|object| is_applied(object)) {
            if object.is(kinds::SERVICE) {
                contents.services.push(Service::of(object));
            } else if let Some(pod) = kinds::pod_of(object) {
                contents.workloads.push(Workload::with_pod(object, pod));
            } else {
                contents.workloads.extend(Workload::of_operator(object));
            }
        }
        contents
    }
}

impl Workload {
    fn with_pod(object: &Value, pod: &Value) -> Self {
        let run = kinds::containers_of(pod).map(|container| &container["image"]);
        let volumes = pod["spec"]["volumes"].items().iter();
        let mounted = volumes.map(|volume| &volume["image"]["reference"]);
        let pods = Pods::from_template(object, pod);
        Self {
            name: object.title(),
            images: images_among(run.chain(mounted)),
            ports: pods.port_numbers().map(ToString::to_string).collect(),
        }
    }

    /// `None` unless the object names an image, as a database's or a Prometheus's may.
    fn of_operator(object: &Value) -> Option<Self> {
        let fields = OPERATORS_IMAGE_FIELDS.map(|field| &object["spec"][field]);
        let images = images_among(fields.into_iter());
        if images.is_empty() {
            return None;
        }
        Some(Self {
            name: object.title(),
            images,
            ports: Vec::new(),
        })
    }
}

/// Each image once.
fn images_among<'a>(fields: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let mut images = Vec::new();
    for reference in fields.filter_map(Value::as_str) {
        let image = in_full(&redact(reference));
        if !reference.is_empty() && !images.contains(&image) {
            images.push(image);
        }
    }
    images
}

/// `docker.io/library/redis:8` for `redis:8`, so that a search for either finds it.
fn in_full(reference: &str) -> String {
    if reference == INJECTED_IMAGE {
        return reference.to_owned();
    }
    let image = Image::parse(reference);
    image.name() + image.version
}

impl Service {
    fn of(object: &Value) -> Self {
        let mut ports = Vec::new();
        for listed in object["spec"]["ports"].items() {
            if let Some(port) = Port::of(&listed["port"], &listed["protocol"]) {
                ports.push(match listed["nodePort"].as_u64() {
                    Some(on_nodes) => format!("{port} ({on_nodes} on each node)"),
                    None => port.to_string(),
                });
            }
        }
        let r#type = object["spec"]["type"].as_str().unwrap_or("ClusterIP");
        Self {
            name: object.title(),
            r#type: r#type.to_owned(),
            ports,
        }
    }
}
