//! The order in which objects were created, and which were deleted, as the API server's audit log has it.

use std::fs;

use serde_json::Value;

use crate::json::text;
use crate::lab::Lab;

/// Objects in the order of their creation, each as `networkpolicies/default-deny`.
#[derive(Debug)]
pub struct Creations(Vec<String>);

/// An object, as the audit log names it.
#[derive(Debug)]
pub struct Reference {
    pub group: String,
    pub resource: String,
    pub namespace: String,
    pub name: String,
}

impl Lab {
    /// What the API server has created in `namespace` so far, the Namespace itself included.
    pub fn creations(&self, namespace: &str) -> Creations {
        let mut created = Vec::new();
        for event in self.audit_events() {
            let object = &event["objectRef"];
            if is_creation(&event) && belongs_to(object, namespace) {
                let resource = text(&object["resource"]);
                created.push(format!("{resource}/{}", text(&object["name"])));
            }
        }
        Creations(created)
    }

    /// What the API server has been asked to delete so far, in order.
    pub fn deletions(&self) -> Vec<Reference> {
        let mut deleted = Vec::new();
        for event in self.audit_events() {
            if event["verb"] == "delete"
                && event["responseStatus"]["code"] == 200
                && !is_dry_run(&event)
            {
                let field = |name| {
                    event["objectRef"][name]
                        .as_str()
                        .unwrap_or_default()
                        .to_owned()
                };
                deleted.push(Reference {
                    group: field("apiGroup"),
                    resource: field("resource"),
                    namespace: field("namespace"),
                    name: field("name"),
                });
            }
        }
        deleted
    }

    fn audit_events(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.audit_log()).unwrap();
        // The last line may be half written.
        let events = log
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok());
        events.collect()
    }
}

fn is_creation(event: &Value) -> bool {
    event["responseStatus"]["code"] == 201 && !is_dry_run(event)
}

fn is_dry_run(event: &Value) -> bool {
    text(&event["requestURI"]).contains("dryRun")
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
