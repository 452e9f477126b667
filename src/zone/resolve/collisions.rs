//! Checks the names that zonegen makes from those in the spec, such as `<project>-<environment>`.
//!
//! None is ever truncated or numbered. One that is too long, reserved or taken is an error, which
//! points at the names that it is made of.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use crate::kube::NAMESPACE_NAME;
use crate::kube::names::MAX_LABEL;
use crate::text::{Findings, Span, Text, code};
use crate::zone::model::{Cluster, Environment, Peer, Zone};
use crate::zone::names::{
    ADDON_NAMESPACE_SUFFIX, BOOTSTRAP_CHART_CREDENTIAL, BOOTSTRAP_CREDENTIAL, CONSOLE_GUARDRAILS,
    CONSOLE_VAULT, PARENT_PROJECT, PLATFORM_PROJECT,
};

code! {
    pub NAME_COLLISION {
        name: "name-collision",
        severity: Error,
        waivable: false,
        finds: "Two parts of the spec would get the same namespace, Application, AppProject, \
                Secret, Helm release or server.",
        why: "Each would overwrite the other, or get the other's rights.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { dev: { namespace: shop-prod } } } }
        ",
        fix: "Rename one of them, or give it its own `namespace` or `releaseName`.",
    }
}

code! {
    pub RESERVED_NAME {
        name: "reserved-name",
        severity: Error,
        waivable: false,
        finds: "Something would get a name that Kubernetes, Argo CD, the console or zonegen uses \
                for itself.",
        why: "It would overwrite a part of the platform, or get that part's rights.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { dev: { namespace: kube-system } } } }
        ",
        fix: "Choose another name.",
    }
}

code! {
    DERIVED_NAME_TOO_LONG {
        name: "derived-name-too-long",
        severity: Error,
        waivable: false,
        finds: "The name of a namespace or an Application, which zonegen joins from names in the \
                spec, has more than 63 characters.",
        why: "That is the limit for a namespace, and for the labels that Argo CD puts an \
              Application's name in.",
        example: "
            # zone.yaml
            projects:
              customer-relationship-management:
                environments: { user-acceptance-testing: {} }
        ",
        fix: "Shorten one of the names that the message points at.",
    }
}

const SYSTEM_PREFIXES: [&str; 3] = ["kube-", "openshift-", "cattle-"];
const SYSTEM_NAMESPACES: [&str; 2] = ["default", "openshift"];

pub fn check(zone: &Zone, findings: &mut Findings) {
    let mut register = Register {
        holders: HashMap::new(),
        findings,
    };

    register.add_zone(zone);
    for cluster in &zone.clusters {
        register.add_cluster(cluster);
    }
    for environment in &zone.environments {
        register.add_environment(environment, zone.cluster_of(environment));
    }
}

/// A set of things whose names must differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Among<'a> {
    Applications,
    AppProjects,
    /// The Secrets in Argo CD's namespace.
    Secrets,
    Servers,
    Namespaces {
        cluster: &'a str,
    },
    HelmReleases {
        environment: &'a str,
    },
}

/// Who has a name.
#[derive(Clone, Copy)]
enum Holder<'a> {
    /// Whatever the spec declares there.
    Spec(&'a Span),
    /// A part of the platform, as messages call it.
    Platform(&'static str),
}

/// The names that are taken so far.
struct Register<'a> {
    holders: HashMap<(Among<'a>, String), Holder<'a>>,
    findings: &'a mut Findings,
}

impl<'a> Register<'a> {
    fn add_zone(&mut self, zone: &'a Zone) {
        for name in [
            PLATFORM_PROJECT,
            PARENT_PROJECT,
            CONSOLE_GUARDRAILS,
            CONSOLE_VAULT,
        ] {
            self.reserve(Among::AppProjects, name, "zonegen itself");
        }
        self.reserve(Among::Applications, CONSOLE_VAULT, "zonegen itself");
        for among in [Among::Applications, Among::AppProjects] {
            self.take(among, zone.root_application_name(), &zone.name, &[]);
        }

        let namespaces = Among::namespaces_of(zone.argocd_cluster());
        self.reserve(namespaces, zone.argocd.namespace.as_str(), "Argo CD");
        for name in [
            "argocd-secret",
            "argocd-redis",
            BOOTSTRAP_CREDENTIAL,
            BOOTSTRAP_CHART_CREDENTIAL,
        ] {
            self.reserve(Among::Secrets, name, "Argo CD's installation");
        }
        for secret in &zone.argocd.secrets {
            self.take(Among::Secrets, secret.name.value.clone(), &secret.name, &[]);
        }
    }

    fn add_cluster(&mut self, cluster: &'a Cluster) {
        self.take(Among::Servers, cluster.server.clone(), &cluster.name, &[]);
        for built_in in Cluster::BUILT_IN {
            let application = cluster.application_name(built_in);
            self.take(Among::Applications, application, &cluster.name, &[]);
        }
        for addon in &cluster.addons {
            let application = cluster.application_name(&addon.name);
            self.take(
                Among::Applications,
                application,
                &addon.name,
                &[&cluster.name],
            );
            // `kube-state-metrics-cpin` starts like a system's namespace, and is none.
            if addon.namespace.ends_with(ADDON_NAMESPACE_SUFFIX) {
                let namespace = &addon.namespace;
                self.take(
                    Among::namespaces_of(cluster),
                    namespace.to_string(),
                    namespace,
                    &[],
                );
            } else {
                self.take_namespace(cluster, &addon.namespace, &[]);
            }
        }

        // Network rules trust the namespaces of DNS, ingress and monitoring by name. They are
        // reserved, since an environment in one of them would get that trust.
        let profile = &cluster.profile;
        let dns = profile.dns.iter().flat_map(|rule| &rule.peers);
        let peers = dns
            .chain(&profile.ingress_controller)
            .chain(&profile.monitoring);
        for namespace in peers.filter_map(namespace_of) {
            let holder = "the cluster's DNS, ingress or monitoring";
            self.reserve(Among::namespaces_of(cluster), namespace, holder);
        }
    }

    fn add_environment(&mut self, environment: &'a Environment, cluster: &'a Cluster) {
        let (project, name) = (&environment.project, &environment.name);
        self.take_namespace(cluster, &environment.namespace, &[project]);

        let other_parts = [project, &cluster.name];
        for app_project in [
            environment.id.clone(),
            environment.namespace_application_name(),
        ] {
            self.take(Among::AppProjects, app_project, name, &other_parts);
        }
        for suffix in ["parent", "namespace"] {
            let application = environment.application_name(suffix);
            self.take(Among::Applications, application, name, &other_parts);
        }
        self.reserve(
            Among::Applications,
            environment.application_name("root"),
            "the console",
        );

        let other_parts = [project, &cluster.name, name];
        let releases = Among::HelmReleases {
            environment: &environment.id,
        };
        for app in &environment.apps {
            let application = environment.application_name(&app.name);
            self.take(Among::Applications, application, &app.name, &other_parts);
            if let Some(release) = &app.source.release {
                self.take(releases, release.value.clone(), release, &[]);
            }
        }
    }

    fn take_namespace(&mut self, cluster: &'a Cluster, name: &'a Text, other_parts: &[&Text]) {
        let is_system = SYSTEM_NAMESPACES.contains(&name.as_str())
            || SYSTEM_PREFIXES.iter().any(|start| name.starts_with(start));
        if is_system {
            self.findings.push(
                RESERVED_NAME
                    .finding(format!("the namespace `{name}` is reserved for the system"))
                    .at(&name.span)
                    .hint("set another `namespace`"),
            );
            return;
        }
        self.take(
            Among::namespaces_of(cluster),
            name.value.clone(),
            name,
            other_parts,
        );
    }

    /// Keeps a name for a part of the platform, unless it is taken already.
    fn reserve(&mut self, among: Among<'a>, name: impl Into<String>, holder: &'static str) {
        self.holders
            .entry((among, name.into()))
            .or_insert(Holder::Platform(holder));
    }

    /// Takes `name` for `owner`. `other_parts` are the other names in the spec that it is made of.
    ///
    /// Several names come from one owner, so only its first fault is reported.
    fn take(&mut self, among: Among<'a>, name: String, owner: &'a Text, other_parts: &[&Text]) {
        self.check_length(among, &name, owner, other_parts);

        let taken = match self.holders.entry((among, name)) {
            Entry::Occupied(taken) => taken,
            Entry::Vacant(free) => {
                free.insert(Holder::Spec(&owner.span));
                return;
            }
        };
        let (_, name) = taken.key();
        let collision = match *taken.get() {
            Holder::Spec(first) => NAME_COLLISION
                .finding(format!("the {among} `{name}` would be used twice"))
                .at(&owner.span)
                .also(first, "also used here")
                .hint("change one of them"),
            Holder::Platform(holder) => RESERVED_NAME
                .finding(format!("the {among} `{name}` is reserved for {holder}"))
                .at(&owner.span)
                .hint("choose another name"),
        };
        self.findings.push_root_cause(collision);
    }

    fn check_length(&mut self, among: Among, name: &str, owner: &Text, other_parts: &[&Text]) {
        // Argo CD puts an Application's name in labels.
        let is_limited = matches!(among, Among::Applications | Among::Namespaces { .. });
        let length = name.len();
        if !is_limited || length <= MAX_LABEL {
            return;
        }

        let message =
            format!("the {among} `{name}` has {length} characters, and the limit is {MAX_LABEL}");
        let mut too_long = DERIVED_NAME_TOO_LONG
            .finding(message)
            .at(&owner.span)
            .hint("shorten one of these names");
        for part in other_parts {
            too_long = too_long.also(&part.span, "part of the name");
        }
        self.findings.push_root_cause(too_long);
    }
}

/// The namespace that a peer selects by name.
fn namespace_of(peer: &Peer) -> Option<&String> {
    match peer {
        Peer::Pods { namespaces, .. } => namespaces.as_ref()?.get(NAMESPACE_NAME),
        _ => None,
    }
}

impl<'a> Among<'a> {
    fn namespaces_of(cluster: &'a Cluster) -> Self {
        Self::Namespaces {
            cluster: &cluster.name,
        }
    }
}

/// What messages call one of the set.
impl fmt::Display for Among<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Applications => "Application",
            Self::AppProjects => "AppProject",
            Self::Secrets => "Secret",
            Self::Servers => "server",
            Self::Namespaces { .. } => "namespace",
            Self::HelmReleases { .. } => "Helm release",
        })
    }
}
