//! What any `limits` keep from a project's own file: the names, groups and labels of others, the
//! build's variables and files, and the cluster's sealed secrets.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Limited;
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK, HELM_WEIGHT, SYNC_WAVE};
use crate::kube::names::MAX_LABEL;
use crate::kube::{Labels, Manifest, NAMESPACE_NAME, kinds};
use crate::text::{Finding, Findings, Span, Spanned, Text, code};
use crate::zone::model::{Environment, Origin, Peer, Zone};
use crate::zone::names::ADDON_NAMESPACE_SUFFIX;
use crate::zone::resolve::project_file::at_request;
use crate::zone::spec::{self, Settings};

code! {
    BEYOND_PROJECT {
        name: "beyond-project",
        severity: Error,
        waivable: false,
        finds: "Under `limits`, a project's own file names another's group or namespace, sets a label \
                that a network rule trusts, seals a variable or a file of the build, claims a \
                SopsSecret or a RoleBinding, gives a claim a wave, or deploys from the target.",
        why: "A team that owns its file must not reach other teams, the build or the platform with it.",
        example: "
            # zone.yaml
            limits: {}
            # zones/acme/projects/shop.yaml
            secrets: { loot: { keys: { token: { env: CI_JOB_TOKEN } } } }
        ",
        fix: "Remove it, or have the platform team write it in zone.yaml, under `projects.<name>`. Give \
              a secret's value to `zonegen secret set`.",
    }
}

impl Limited<'_> {
    /// `what` completes "the file cannot ...".
    pub(super) fn beyond(&self, what: &str, request: &Span) -> Finding {
        let message = format!("under `limits`, a project's own file cannot {what}");
        let hint = format!(
            "remove it, or have it written in {}, under `projects.{}`",
            self.zone.file(),
            self.name
        );
        let finding = at_request(BEYOND_PROJECT.finding(message), request);
        finding.also(self.span, "the limits").hint(hint)
    }
}

/// What belongs to the other projects, and to the platform.
pub struct Neighbours<'a> {
    zone: &'a spec::Zone,
    /// Each group that zone.yaml names, with the projects that it is for. One that the zone or a
    /// cluster has is for none in particular.
    groups: HashMap<&'a str, HashSet<&'a str>>,
    /// The rules that select namespaces by their labels, under each of those labels.
    trust: HashMap<(&'a str, &'a str), Vec<Trust<'a>>>,
}

struct Trust<'a> {
    labels: &'a Labels,
    /// The project whose own file has the rule. `None` for the platform.
    project: Option<&'a str>,
    span: Option<&'a Span>,
}

impl<'a> Neighbours<'a> {
    pub fn of(spec: &'a spec::Zone, zone: &'a Zone) -> Self {
        let mut neighbours = Self {
            zone: spec,
            groups: HashMap::new(),
            trust: HashMap::new(),
        };
        for cluster in &zone.clusters {
            let profile = &cluster.profile;
            let peers = profile.ingress_controller.iter().chain(&profile.monitoring);
            neighbours.add_trust(peers, None, None);
        }
        for environment in &zone.environments {
            neighbours.add_rules(environment);
        }

        for (name, project) in spec.projects.iter() {
            let levels = project
                .environments
                .iter()
                .map(|(_, level)| &level.settings);
            for group in levels.chain([&project.settings]).flat_map(groups_of) {
                if !spec.is_asked_by_project(&group.span) {
                    neighbours.groups.entry(group).or_default().insert(name);
                }
            }
        }
        let of_clusters = spec.clusters.iter().map(|(_, cluster)| &cluster.settings);
        for group in of_clusters.chain([&spec.settings]).flat_map(groups_of) {
            neighbours.groups.insert(group, HashSet::new());
        }
        neighbours
    }

    fn add_rules(&mut self, environment: &'a Environment) {
        let of_apps = environment.apps.iter().map(|app| &app.policy);
        for rule in environment
            .policies
            .iter()
            .chain(of_apps)
            .flat_map(|policy| &policy.rules)
        {
            let is_own = rule
                .span
                .as_ref()
                .is_some_and(|span| self.zone.is_asked_by_project(span));
            let project = is_own.then_some(environment.project.as_str());
            self.add_trust(&rule.peers, project, rule.span.as_ref());
        }
    }

    fn add_trust(
        &mut self,
        peers: impl IntoIterator<Item = &'a Peer>,
        project: Option<&'a str>,
        span: Option<&'a Span>,
    ) {
        for peer in peers {
            // No project can give its namespace another's name.
            if let Peer::Pods {
                namespaces: Some(labels),
                ..
            } = peer
                && !labels.contains_key(NAMESPACE_NAME)
            {
                for (key, value) in labels {
                    let trust = Trust {
                        labels,
                        project,
                        span,
                    };
                    self.trust.entry((key, value)).or_default().push(trust);
                }
            }
        }
    }

    pub fn check(&self, project: &Limited, findings: &mut Findings) {
        for group in project.settings().flat_map(groups_of) {
            // The platform team wrote a preset's groups for whoever uses it.
            if group.span.inclusion().is_none()
                && project.asks(&group.span)
                && let Some(owner) = self.other_owner(group, project.name)
            {
                let what = format!("name `{group}`, a group of {owner}");
                findings.push(project.beyond(&what, &group.span));
            }
        }
        for environment in project.environments {
            findings.extend(self.foreign_namespace(project, environment));
            self.check_labels(project, environment, findings);
            check_origins(project, environment, findings);
            check_claims(project, environment, findings);
        }
    }

    /// Whose group it is, unless it is the project's own or no one's in particular.
    fn other_owner(&self, group: &str, project: &str) -> Option<String> {
        if let Some(holders) = self.groups.get(group) {
            if holders.contains(project) {
                return None;
            }
            let other = holders.iter().min()?;
            return Some(format!("project `{other}`"));
        }
        if self
            .zone
            .argocd
            .admin_groups
            .iter()
            .any(|admins| admins.value == group)
        {
            return Some("the platform".to_owned());
        }

        // `/shop-eu/developers` is named after `shop-eu`, and not after `shop`.
        let group = group.to_lowercase();
        let named = self.projects_named_in(&group);
        let names_own = named.contains(&project);
        let mut others = named.into_iter().filter(|other| *other != project);
        let other = others.find(|other| !names_own || other.contains(project))?;
        Some(format!("project `{other}`"))
    }

    /// The projects whose names stand in the text as whole words.
    fn projects_named_in<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let separators = text.match_indices(|letter: char| !letter.is_ascii_alphanumeric());
        let (mut starts, mut ends) = (vec![0], Vec::new());
        for (at, separator) in separators {
            ends.push(at);
            starts.push(at + separator.len());
        }
        ends.push(text.len());

        // A project's name is a DNS label, so no longer run of words can be one.
        let mut named = Vec::new();
        for (word, &start) in starts.iter().enumerate() {
            let ends = ends[word..]
                .iter()
                .take_while(|&&end| end - start <= MAX_LABEL);
            let names = ends.map(|&end| &text[start..end]);
            named.extend(names.filter(|name| self.zone.projects.get(name).is_some()));
        }
        named
    }

    /// The admission policies take a namespace that starts with `<project>-` to be that project's.
    fn foreign_namespace(&self, project: &Limited, environment: &Environment) -> Option<Finding> {
        let namespace = &environment.namespace;
        if !project.asks(&namespace.span) {
            return None;
        }
        let starts = namespace.match_indices('-').map(|(at, _)| &namespace[..at]);
        let mut longer = starts.filter(|start| start.len() > project.name.len());
        let owner = match longer.find(|start| self.zone.projects.get(start).is_some()) {
            Some(other) => format!("project `{other}`'s"),
            None if namespace.ends_with(ADDON_NAMESPACE_SUFFIX) => "the platform's".to_owned(),
            None => return None,
        };
        let what = format!("take the namespace {namespace}, which is named like {owner}");
        Some(project.beyond(&what, &namespace.span))
    }

    fn check_labels(&self, project: &Limited, environment: &Environment, findings: &mut Findings) {
        // A key with a domain may be one that zonegen or the cluster adds.
        let may_have = |(key, wanted): (&String, &String)| match environment.labels.get(key) {
            Some(value) => value.value == *wanted,
            None => key.contains('/'),
        };
        let lets_it_in = |trust: &&Trust| {
            trust.project != Some(project.name) && trust.labels.iter().all(may_have)
        };

        for (key, value) in &environment.labels {
            let rules = self.trust.get(&(key.as_str(), value.as_str()));
            if project.asks(&value.span)
                && let Some(trust) = rules.into_iter().flatten().find(lets_it_in)
            {
                let what = format!("set `{key}: {value}`, which another's network rule trusts");
                let finding = project.beyond(&what, &value.span);
                findings.push(match trust.span {
                    Some(rule) => finding.also(rule, "this rule"),
                    None => finding,
                });
            }
        }
    }
}

fn groups_of(level: &Settings) -> impl Iterator<Item = &Text> {
    let groups = &level.groups;
    groups.read_write.iter().chain(&groups.read_only).flatten()
}

fn check_origins(project: &Limited, environment: &Environment, findings: &mut Findings) {
    for origin in environment
        .secrets
        .iter()
        .flat_map(|secret| secret.keys.values())
    {
        if matches!(origin.value, Origin::Env(_) | Origin::File(_)) && project.asks(&origin.span) {
            let finding = project.beyond("seal a variable or a file of the build", &origin.span);
            findings
                .push(finding.hint("write `manual`, and give the value to `zonegen secret set`"));
        }
    }
}

fn check_claims(project: &Limited, environment: &Environment, findings: &mut Findings) {
    for claim in environment.apps.iter().flat_map(|app| &app.claims) {
        if project.asks(&claim.span)
            && let Some(what) = overreach(claim, environment)
        {
            findings.push(project.beyond(what, &claim.span));
        }
    }
}

/// What a claim does that a project's file cannot.
fn overreach(claim: &Spanned<Value>, environment: &Environment) -> Option<&'static str> {
    if claim.is_in_any_group(kinds::SOPS_SECRET) && !environment.allow_sops_secrets {
        return Some("claim a SopsSecret, which could be a copy of any team's");
    }
    // The platform team wrote a preset's claims.
    if claim.span.inclusion().is_some() {
        return None;
    }
    if claim.is_in_any_group(kinds::ROLE_BINDING) {
        return Some("claim a RoleBinding, which could give anyone any right in its namespace");
    }

    // Argo CD takes no new commit for the namespace while it waits for a wave or a hook.
    let is_awaited = [SYNC_WAVE, HELM_WEIGHT, ARGO_HOOK, HELM_HOOK]
        .iter()
        .any(|key| !claim.annotation(key).is_empty());
    is_awaited
        .then_some("give a claim a wave or a hook, which could hold up its namespace's policies")
}
