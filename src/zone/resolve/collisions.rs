//! Derived names. None is ever truncated: one that is too long, reserved or taken is an error naming its causes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::kube::NAMESPACE_NAME;
use crate::kube::names::MAX_LABEL;
use crate::text::{Findings, Span, Text, error};
use crate::zone::model::{Cluster, Environment, Peer, Zone};
use crate::zone::names::{CONSOLE_GUARDRAILS, CONSOLE_VAULT, PARENT_PROJECT, PLATFORM_PROJECT};

const SYSTEM_PREFIXES: [&str; 3] = ["kube-", "openshift-", "cattle-"];
const SYSTEM_NAMESPACES: [&str; 2] = ["default", "openshift"];

struct Names<'a> {
    /// By what is named, where, and the name: who took it, with the line if there is one.
    taken: HashMap<(&'static str, &'a str, String), (Option<&'a Span>, &'static str)>,
    findings: &'a mut Findings,
}

pub fn check(zone: &Zone, findings: &mut Findings) {
    let mut names = Names {
        taken: HashMap::new(),
        findings,
    };
    for fixed in [
        PLATFORM_PROJECT,
        PARENT_PROJECT,
        CONSOLE_GUARDRAILS,
        CONSOLE_VAULT,
    ] {
        names.reserve("AppProject", "", fixed.to_owned(), "zonegen itself");
    }
    names.reserve(
        "Application",
        "",
        CONSOLE_VAULT.to_owned(),
        "zonegen itself",
    );
    for kind in ["Application", "AppProject"] {
        names.claim(kind, "", zone.root_application(), &zone.name, &[]);
    }
    names.reserve(
        "namespace",
        &zone.argocd_cluster().name,
        zone.argocd.namespace.value.clone(),
        "Argo CD",
    );
    for fixed in [
        "argocd-secret",
        "argocd-redis",
        crate::zone::names::BOOTSTRAP_CREDENTIAL,
    ] {
        names.reserve("Secret", "", fixed.to_owned(), "Argo CD's installation");
    }
    zone.argocd
        .secrets
        .iter()
        .for_each(|it| names.claim("Secret", "", it.name.value.clone(), &it.name, &[]));
    zone.clusters
        .iter()
        .for_each(|cluster| names.cluster(cluster));
    zone.environments
        .iter()
        .for_each(|it| names.environment(zone, it));
}

impl<'a> Names<'a> {
    fn cluster(&mut self, cluster: &'a Cluster) {
        self.claim("server", "", cluster.server.clone(), &cluster.name, &[]);
        Cluster::BUILT_IN.iter().for_each(|it| {
            self.claim(
                "Application",
                "",
                cluster.application(it),
                &cluster.name,
                &[],
            )
        });
        for addon in &cluster.addons {
            self.claim(
                "Application",
                "",
                cluster.application(&addon.name),
                &addon.name,
                &[&cluster.name],
            );
            self.namespace(cluster, &addon.namespace, &[]);
        }
        // A tenant in one of these could pass for the peer.
        let profile = &cluster.profile;
        let dns = profile.dns.iter().flat_map(|rule| &rule.peers);
        for peer in dns
            .chain(&profile.ingress_controller)
            .chain(&profile.monitoring)
        {
            if let Peer::Pods {
                namespaces: Some(labels),
                ..
            } = peer
                && let Some(name) = labels.get(NAMESPACE_NAME)
            {
                self.reserve(
                    "namespace",
                    &cluster.name,
                    name.clone(),
                    "the cluster's DNS, ingress or monitoring",
                );
            }
        }
    }

    fn environment(&mut self, zone: &'a Zone, environment: &'a Environment) {
        let cluster = zone.cluster_of(environment);
        let (name, causes) = (&environment.name, [&environment.project, &cluster.name]);
        self.namespace(cluster, &environment.namespace, &causes[..1]);
        for project in [environment.id.clone(), environment.application("namespace")] {
            self.claim("AppProject", "", project, name, &causes);
        }
        for part in ["parent", "namespace"] {
            self.claim(
                "Application",
                "",
                environment.application(part),
                name,
                &causes,
            );
        }
        self.reserve(
            "Application",
            "",
            environment.application("root"),
            "the console",
        );
        for app in &environment.apps {
            self.claim(
                "Application",
                "",
                environment.application(&app.name),
                &app.name,
                &[causes[0], causes[1], name],
            );
            if let Some(release) = &app.source.release {
                self.claim(
                    "Helm release",
                    &environment.id,
                    release.value.clone(),
                    release,
                    &[],
                );
            }
        }
    }

    fn namespace(&mut self, cluster: &'a Cluster, name: &'a Text, causes: &[&Text]) {
        if SYSTEM_NAMESPACES.contains(&name.as_str())
            || SYSTEM_PREFIXES.iter().any(|it| name.starts_with(it))
        {
            let reserved =
                error(format!("the namespace `{name}` is reserved for the system")).at(&name.span);
            self.findings.push(reserved.hint("set another `namespace`"));
        } else {
            self.claim("namespace", &cluster.name, name.value.clone(), name, causes);
        }
    }

    fn reserve(&mut self, kind: &'static str, scope: &'a str, name: String, owner: &'static str) {
        self.taken
            .entry((kind, scope, name))
            .or_insert((None, owner));
    }

    /// Takes `name` for what `by` declares. `causes` are the other names that it is made of.
    fn claim(
        &mut self,
        kind: &'static str,
        scope: &'a str,
        name: String,
        by: &'a Text,
        causes: &[&Text],
    ) {
        // Argo CD puts an Application's name in labels.
        if matches!(kind, "Application" | "namespace") && name.len() > MAX_LABEL {
            let long = error(format!(
                "the {kind} `{name}` has {} characters, and the limit is {MAX_LABEL}",
                name.len()
            ));
            let long = causes.iter().fold(long.at(&by.span), |long, cause| {
                long.also(&cause.span, "part of the name")
            });
            self.findings
                .push_unreadable(long.hint("shorten one of these names"));
        }
        match self.taken.entry((kind, scope, name)) {
            Entry::Vacant(free) => drop(free.insert((Some(&by.span), ""))),
            Entry::Occupied(taken) => {
                let name = &taken.key().2;
                self.findings.push_unreadable(match *taken.get() {
                    (Some(first), _) => error(format!("two things would have the {kind} `{name}`"))
                        .at(&by.span)
                        .also(first, "this one has it too")
                        .hint("change one of them"),
                    (None, owner) => error(format!("the {kind} `{name}` is reserved for {owner}"))
                        .at(&by.span)
                        .hint("choose another name"),
                });
            }
        }
    }
}
