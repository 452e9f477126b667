//! Chooses the version of an add-on's chart that a cluster gets, and checks that it can run there.

use super::INVALID_CATALOG;
use super::entry::{Entry, Metadata};
use crate::kube::Version;
use crate::text::{Finding, Spanned, Text, code};

code! {
    INCOMPATIBLE_KUBERNETES {
        name: "incompatible-kubernetes",
        severity: Error,
        waivable: false,
        finds: "The chart version of an add-on, or of Argo CD, does not support the cluster's \
                Kubernetes version.",
        why: "The chart may use APIs that the cluster does not serve.",
        example: r#"
            # zone.yaml
            clusters:
              main:
                kubernetes: "1.34"
                addons: { cert-manager: { version: v1.18.6 } }
        "#,
        fix: "Run `zonegen catalog update`, or pin a `version` that the hint lists.",
    }
}

code! {
    INCOMPATIBLE_ZONEGEN {
        name: "incompatible-zonegen",
        severity: Error,
        waivable: false,
        finds: "The catalogue says that an add-on's version needs an older or a newer zonegen.",
        why: "Its template may rely on something that this zonegen does not provide.",
        example: r#"
            # zone.yaml
            catalog: catalog
            clusters: { main: { addons: { widget: {} } } }
            # catalog/addons/widget/addon.yaml
            description: Makes widgets
            podSecurity: restricted
            versions: { 2.0.0: { zonegen: { min: "99" } } }
            select: { default: 2.0.0 }
        "#,
        fix: "Install a version of zonegen that the message names, or pin a `version` that the \
              hint lists.",
    }
}

const ZONEGEN_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The key of `select` that serves every Kubernetes version with no key of its own.
const DEFAULT: &str = "default";

pub struct Choice<'a> {
    pub version: String,
    /// Why this version, as `zonegen catalog list` says it.
    pub reason: String,
    pub metadata: &'a Metadata,
}

/// The line of an entry's `select` that applies to a cluster.
struct Selected<'a> {
    key: String,
    version: &'a Text,
}

impl Entry {
    /// The version that the spec pins, else the locked one, else the catalogue's own choice.
    ///
    /// A version that the entry does not list gets the metadata of the catalogue's choice, and is
    /// trusted to support the cluster.
    pub fn choose(
        &self,
        addon: &Text,
        kubernetes: &Spanned<Version>,
        pinned: Option<&Text>,
        locked: Option<&str>,
    ) -> Result<Choice<'_>, Finding> {
        let Some(selected) = self.selected_for(kubernetes) else {
            return Err(self.incompatible_kubernetes(addon, kubernetes));
        };
        let (version, reason) = match (pinned, locked) {
            (Some(pinned), _) => (pinned.value.clone(), format!("pinned at {}", pinned.span)),
            (None, Some(locked)) if locked != selected.version.value => {
                let reason = format!("locked; the catalogue has {}", selected.version);
                (locked.to_owned(), reason)
            }
            (None, _) => (selected.version.value.clone(), selected.reason()),
        };

        let release = || addon.derive(format!("{addon} {version}"));
        let metadata = match self.versions.get(&version) {
            Some(listed) if listed.supports(kubernetes) => listed,
            Some(_) => return Err(self.incompatible_kubernetes(&release(), kubernetes)),
            None => self.metadata_of(&selected)?,
        };
        if !metadata.supports_this_zonegen() {
            return Err(self.incompatible_zonegen(&release(), metadata));
        }

        Ok(Choice {
            version,
            reason,
            metadata,
        })
    }

    /// The image that is written first for this version.
    pub fn main_image(&self, version: &str) -> Option<&str> {
        let images = self.versions.get(version)?.images.iter();
        let (_, image) = images.min_by_key(|(name, _)| name.span.range().start)?;
        Some(image)
    }

    /// The version for clusters that `select` does not single out.
    pub fn default_version(&self) -> Option<&str> {
        Some(self.select.get(DEFAULT)?.as_str())
    }

    fn selected_for(&self, kubernetes: &Version) -> Option<Selected<'_>> {
        let narrowest_first = [kubernetes.to_string(), kubernetes.short(), DEFAULT.into()];
        narrowest_first.into_iter().find_map(|key| {
            let version = self.select.get(&key)?;
            Some(Selected { key, version })
        })
    }

    fn metadata_of(&self, selected: &Selected) -> Result<&Metadata, Finding> {
        let version = selected.version;
        self.versions.get(version).ok_or_else(|| {
            let message = format!("the catalogue selects version {version} but does not list it");
            INVALID_CATALOG.finding(message).at(&version.span)
        })
    }

    fn versions_for_this_zonegen(&self) -> impl Iterator<Item = &(Text, Metadata)> {
        self.versions
            .iter()
            .filter(|(_, metadata)| metadata.supports_this_zonegen())
    }

    /// `release` is the add-on's name, with its version if one was chosen.
    fn incompatible_kubernetes(&self, release: &Text, kubernetes: &Spanned<Version>) -> Finding {
        let mut compatible = Vec::new();
        let mut incompatible = Vec::new();
        for (version, metadata) in self.versions_for_this_zonegen() {
            let description = format!("{version} on Kubernetes {}", metadata.kubernetes);
            if metadata.supports(kubernetes) {
                compatible.push(description);
            } else {
                incompatible.push(description);
            }
        }

        let hint = if compatible.is_empty() {
            let versions = incompatible.join("; ");
            format!("no version in the catalogue supports it. The catalogue has {versions}")
        } else {
            let versions = compatible.join("; ");
            format!("these work: {versions}. Run `zonegen catalog update`, or pin a `version`")
        };
        let message = format!("{release} does not support Kubernetes {kubernetes}");
        INCOMPATIBLE_KUBERNETES
            .finding(message)
            .at(&release.span)
            .also(&kubernetes.span, "the cluster's version")
            .hint(hint)
    }

    fn incompatible_zonegen(&self, release: &Text, metadata: &Metadata) -> Finding {
        let compatible: Vec<&str> = self
            .versions_for_this_zonegen()
            .map(|(version, _)| version.as_str())
            .collect();

        let needed = &metadata.zonegen;
        let message = format!("{release} needs zonegen {needed}, and this is {ZONEGEN_VERSION}");
        let mut hint = "install a matching zonegen".to_owned();
        if !compatible.is_empty() {
            hint += &format!(", or pin `version` to one of [{}]", compatible.join(", "));
        }
        INCOMPATIBLE_ZONEGEN
            .finding(message)
            .at(&release.span)
            .hint(hint)
    }
}

impl Metadata {
    fn supports(&self, kubernetes: &Version) -> bool {
        self.kubernetes.contain(&kubernetes.to_string())
    }

    fn supports_this_zonegen(&self) -> bool {
        self.zonegen.contain(ZONEGEN_VERSION)
    }
}

impl Selected<'_> {
    fn reason(&self) -> String {
        if self.key == DEFAULT {
            "the catalogue's default".to_owned()
        } else {
            format!("the catalogue's choice for Kubernetes {}", self.key)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Value, json};

    use super::*;
    use crate::text::yaml::{self, Decode};
    use crate::text::{Source, Span};

    /// What a cluster asks of an entry.
    #[derive(Debug, Default)]
    struct Request<'a> {
        kubernetes: &'a str,
        pinned: Option<&'a str>,
        locked: Option<&'a str>,
    }

    fn on(kubernetes: &str) -> Request<'_> {
        Request {
            kubernetes,
            ..Request::default()
        }
    }

    fn choose<'a>(entry: &'a Entry, request: &Request) -> Result<Choice<'a>, Finding> {
        let span = Span::new(&Arc::new(Source::new("zone.yaml", "")), 0..0);
        let addon = Text::new("widget".to_owned(), &span);
        let kubernetes = addon.derive(Version::parse(request.kubernetes).unwrap());
        let pinned = request.pinned.map(|pinned| addon.derive(pinned.to_owned()));
        entry.choose(&addon, &kubernetes, pinned.as_ref(), request.locked)
    }

    /// `VERSION: REASON`, or `CODE: MESSAGE`.
    fn outcome(entry: &Entry, request: &Request) -> String {
        match choose(entry, request) {
            Ok(choice) => format!("{}: {}", choice.version, choice.reason),
            Err(finding) => format!("{}: {}", finding.code.name, finding.message),
        }
    }

    fn entry(versions: Value, select: Value) -> Entry {
        let file = json!({
            "description": "Makes widgets",
            "podSecurity": "restricted",
            "versions": versions,
            "select": select,
        });
        let source = Source::new("addon.yaml", file.to_string());
        Entry::from_node(&yaml::parse_one(source).unwrap()).unwrap()
    }

    fn widget() -> Entry {
        let versions = json!({
            "v1": {"kubernetes": {"max": "1.31"}},
            "v2": {"kubernetes": {"min": "1.31", "max": "1.34"}, "template": "v2.yaml.tera"},
            "v3": {"zonegen": {"min": "99"}},
        });
        entry(
            versions,
            json!({"1.31": "v1", "1.31.9": "v2", "default": "v2"}),
        )
    }

    #[test]
    fn the_exact_version_comes_before_the_minor_and_the_minor_before_the_default() {
        assert_eq!(
            outcome(&widget(), &on("1.31.9")),
            "v2: the catalogue's choice for Kubernetes 1.31.9"
        );
        assert_eq!(
            outcome(&widget(), &on("1.31.8")),
            "v1: the catalogue's choice for Kubernetes 1.31"
        );
        assert_eq!(
            outcome(&widget(), &on("1.32")),
            "v2: the catalogue's default"
        );
    }

    #[test]
    fn a_pin_comes_before_the_lock_and_the_lock_before_the_catalogue() {
        let mut request = on("1.31");
        request.locked = Some("v2");
        assert_eq!(
            outcome(&widget(), &request),
            "v2: locked; the catalogue has v1"
        );

        request.pinned = Some("v1");
        assert_eq!(outcome(&widget(), &request), "v1: pinned at zone.yaml:1");
    }

    #[test]
    fn an_unlisted_version_borrows_the_metadata_of_the_catalogues_choice() {
        let widget = widget();
        let mut request = on("1.40");
        request.pinned = Some("v2.1");

        let choice = choose(&widget, &request).unwrap();
        assert_eq!(choice.version, "v2.1");
        assert_eq!(choice.metadata.template.as_deref(), Some("v2.yaml.tera"));
    }

    #[test]
    fn an_incompatible_version_is_refused_with_those_that_work() {
        let mut request = on("1.33");
        request.pinned = Some("v1");
        let finding = choose(&widget(), &request).err().unwrap();
        assert_eq!(
            finding.message,
            "widget v1 does not support Kubernetes 1.33"
        );
        let hint = finding.hint.unwrap();
        assert!(hint.starts_with("these work: v2 on Kubernetes 1.31 to 1.34. "));

        request.pinned = Some("v3");
        let finding = choose(&widget(), &request).err().unwrap();
        assert_eq!(finding.code, &INCOMPATIBLE_ZONEGEN);
        assert_eq!(
            finding.hint.unwrap(),
            "install a matching zonegen, or pin `version` to one of [v1, v2]"
        );
    }

    #[test]
    fn an_entry_must_select_a_version_and_list_it() {
        let entry = entry(json!({}), json!({"1.30": "v1"}));
        assert_eq!(
            outcome(&entry, &on("1.31")),
            "incompatible-kubernetes: widget does not support Kubernetes 1.31"
        );
        assert_eq!(
            outcome(&entry, &on("1.30")),
            "invalid-catalog: the catalogue selects version v1 but does not list it"
        );
    }

    #[test]
    fn the_wanted_version_is_chosen_if_it_supports_the_cluster_and_no_other_ever_is() {
        const VERSIONS: [&str; 3] = ["v1", "v2", "v3"];
        let pins = [None, None, Some("v1"), Some("v2"), Some("v3")];

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let minor = random.u32(28..36);
            let mut versions = json!({});
            let mut supporting = Vec::new();
            for version in VERSIONS {
                let (min, max) = (random.u32(28..33), random.u32(31..36));
                let bounds = json!({"min": format!("1.{min}"), "max": format!("1.{max}")});
                versions[version] = json!({"kubernetes": bounds});
                if (min..=max).contains(&minor) {
                    supporting.push(version);
                }
            }
            let default = random.choice(VERSIONS).unwrap();
            let entry = entry(versions, json!({"default": default}));
            let request = Request {
                kubernetes: &format!("1.{minor}"),
                pinned: random.choice(pins).unwrap(),
                locked: random.choice(pins).unwrap(),
            };

            let wanted = request.pinned.or(request.locked).unwrap_or(default);
            let expected = if supporting.contains(&wanted) {
                format!("{wanted}: ")
            } else {
                format!("incompatible-kubernetes: widget {wanted} ")
            };
            let outcome = outcome(&entry, &request);
            assert!(outcome.starts_with(&expected), "{request:?}: {outcome}");
        }
    }
}
