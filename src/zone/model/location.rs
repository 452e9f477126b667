//! Where a chart or a folder is, in the words of an Application's source.

use serde_json::{Value, json};

const OCI: &str = "oci://";

/// A folder of a git repository, or a chart of a Helm repository or of a registry.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub repo: &'a str,
    /// The folder, or the chart.
    pub name: &'a str,
    pub is_chart: bool,
}

impl Location<'_> {
    /// Under `oci://` Argo CD ignores `chart`, and takes the URL for the chart's own.
    pub fn repo_url(self) -> String {
        if self.is_below_registry_url() {
            format!("{}/{}", self.repo.trim_end_matches('/'), self.name)
        } else {
            self.repo.to_owned()
        }
    }

    /// The field of the source that goes with [`Self::repo_url`].
    pub fn field(self) -> &'static str {
        if self.is_chart && !self.is_below_registry_url() {
            "chart"
        } else {
            "path"
        }
    }

    pub fn to_source(self, revision: &str) -> Value {
        let name = if self.is_below_registry_url() {
            "."
        } else {
            self.name
        };
        json!({"repoURL": self.repo_url(), "targetRevision": revision, self.field(): name})
    }

    pub fn has_oci_scheme(self) -> bool {
        self.repo.starts_with(OCI)
    }

    /// Whether it is a chart whose URL is `oci://host/charts/api` already, and not `oci://host/charts`.
    pub fn is_named_by_url(self) -> bool {
        let last_part = self.repo.trim_end_matches('/').rsplit('/').next();
        self.is_chart && self.has_oci_scheme() && last_part == Some(self.name)
    }

    fn is_below_registry_url(self) -> bool {
        self.is_chart && self.has_oci_scheme() && !self.is_named_by_url()
    }
}
