//! The order in which objects were created, as the API server's audit log has it.

use std::fs;

use serde_json::Value;

use crate::json::text;
use crate::lab::Lab;

/// Objects in the order of their creation, each as `networkpolicies/default-deny`.
#[derive(Debug)]
pub struct Creations(Vec<String>);

impl Lab {
    /// What the API server has created in `namespace` so far, the Namespace itself included.
    pub fn creations(&self, namespace: &str) -> Creations {
        let mut created = Vec::new();
        for line in fs::read_to_string(self.audit_log()).unwrap().lines() {
            // The last line may be half written.
            let Ok(event) = serde_json::from_str::<Value>(line) else {
                continue;
            };
            let object = &event["objectRef"];
            if is_creation(&event) && belongs_to(object, namespace) {
                let resource = text(&object["resource"]);
                created.push(format!("{resource}/{}", text(&object["name"])));
            }
        }
        Creations(created)
    }
}

fn is_creation(event: &Value) -> bool {
    let is_dry_run = text(&event["requestURI"]).contains("dryRun");
    event["responseStatus"]["code"] == 201 && !is_dry_run
}

fn belongs_to(object: &Value, namespace: &str) -> bool {
    let is_the_namespace = object["resource"] == "namespaces" && object["name"] == namespace;
    is_the_namespace || object["namespace"] == namespace
}

impl Creations {
    /// How many times an object was created.
    pub fn count(&self, object: &str) -> usize {
        self.0.iter().filter(|created| *created == object).count()
    }

    /// The creations that came after an earlier reading of the same namespace.
    pub fn since(mut self, earlier: &Self) -> Self {
        Self(self.0.split_off(earlier.0.len()))
    }

    /// Asserts that each object of a step was first created after all those of the step before.
    #[track_caller]
    pub fn assert_order(&self, steps: &[&[&str]]) {
        for pair in steps.windows(2) {
            for earlier in pair[0] {
                for later in pair[1] {
                    assert!(
                        self.first_position(earlier) < self.first_position(later),
                        "{earlier} must precede {later} in {self:#?}"
                    );
                }
            }
        }
    }

    #[track_caller]
    fn first_position(&self, object: &str) -> usize {
        let position = self.0.iter().position(|created| created == object);
        position.unwrap_or_else(|| panic!("no {object} in {self:#?}"))
    }
}
