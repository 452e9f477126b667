//! The final objects of an environment or of a cluster's add-ons, whoever wrote them.

use serde_json::Value;

use crate::compile::object::Object;
use crate::kube::annotations::{is_hook, is_never_applied};
use crate::kube::{WHOLE_OBJECT, app_project};
use crate::review::rendered::Application;
use crate::rules::Located;

/// An object that Argo CD would apply, and where it comes from.
pub struct Deployed<'a> {
    pub body: &'a Value,
    pub origin: Origin<'a>,
}

pub enum Origin<'a> {
    Built(&'a Object),
    /// An app or an add-on ships it, in this template.
    Shipped {
        part: &'a str,
        template: &'a str,
    },
}

/// What zonegen builds, then what the `rendered` sources ship and their AppProject does not refuse.
pub fn gather<'a>(
    built: impl Iterator<Item = &'a Object>,
    rendered: &'a [Application],
    project: &Value,
) -> Vec<Deployed<'a>> {
    let mut deployed = Vec::new();
    for object in built {
        deployed.push(Deployed {
            body: &object.body,
            origin: Origin::Built(object),
        });
    }
    for object in rendered.iter().flat_map(|application| &application.objects) {
        if let Some(template) = object.template()
            && app_project::refuses_object(project, object.body()).is_none()
        {
            let part = object.part();
            deployed.push(Deployed {
                body: object.body(),
                origin: Origin::Shipped { part, template },
            });
        }
    }
    deployed.retain(|object| is_applied(object.body));
    deployed
}

pub fn is_applied(object: &Value) -> bool {
    !(is_hook(object) && is_never_applied(object))
}

impl Deployed<'_> {
    /// Where it is written.
    pub fn line(&self) -> String {
        match self.origin {
            Origin::Built(object) => object.cause(WHOLE_OBJECT).to_string(),
            Origin::Shipped { part, template } => format!("{template} of {part}"),
        }
    }
}
