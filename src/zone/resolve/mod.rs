//! Spec to model: fills in defaults, applies inheritance, and checks every value and reference.
//!
//! A fault is reported and replaced by a stand-in, so that one run finds the rest too.

mod addon;
mod app;
mod argocd;
mod claims;
mod cluster;
mod collisions;
mod environment;
mod links;
mod migration;
mod mirrors;
mod network;
mod secret;
mod settings;
mod values;

pub use values::is_group;

use self::mirrors::Mirrors;
use crate::sops::Recipient;
use crate::text::{Findings, Result, error};
use crate::zone::catalog::{Catalog, Lock};
use crate::zone::model::{Console, Target, Zone};
use crate::zone::spec;

const CONSOLE_CHARTS: &str = "https://github.com/cloud-pi-native/helm-charts.git";

/// What every part of the resolution may consult.
struct Context<'a> {
    spec: &'a spec::Zone,
    catalog: &'a Catalog,
    lock: &'a Lock,
    mirrors: Mirrors,
    admins: Vec<Recipient>,
    argocd_namespace: crate::text::Text,
}

pub fn resolve(
    spec: &spec::Zone,
    catalog: &Catalog,
    lock: &Lock,
    findings: &mut Findings,
) -> Result<Zone> {
    let argocd_namespace = spec
        .argocd
        .namespace
        .clone()
        .unwrap_or_else(|| spec.name.derive("argo-cpin".to_owned()));
    let (mirrors, admins) = (
        Mirrors::new(&spec.mirrors, findings),
        secret::recipients(&spec.admins, findings),
    );
    let context = Context {
        spec,
        catalog,
        lock,
        mirrors,
        admins,
        argocd_namespace,
    };
    context.check_name("zone", &spec.name, findings);
    let target = target(spec, findings);
    if spec.clusters.is_empty() {
        let hint = "add one under `clusters`, with its `kubernetes` version";
        findings.push(
            error("the zone has no cluster")
                .at(&spec.clusters.span)
                .hint(hint),
        );
        return Err(findings.take());
    }
    let home = argocd::home(spec, findings);
    let clusters = spec.clusters.iter().enumerate();
    let clusters = clusters.map(|(index, (name, it))| {
        cluster::resolve(&context, name, it, index, index == home, findings)
    });
    let clusters: Vec<_> = clusters.collect();
    let zone = Zone {
        name: spec.name.clone(),
        description: spec.description.clone(),
        argocd: argocd::resolve(&context, &clusters, home, findings),
        console: console(&context, &target, findings),
        environments: environment::resolve_all(&context, &clusters, findings),
        overlays: spec.settings.overlays.clone(),
        target,
        clusters,
    };
    secret::require_operators(&context, &zone, findings);
    collisions::check(&zone, findings);
    Ok(zone)
}

fn target(spec: &spec::Zone, findings: &mut Findings) -> Target {
    let spec::Target { repo, branch, path } = &spec.target;
    values::repo(repo, findings);
    let is_safe = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
    };
    if let Some(branch) = branch
        && !(is_safe(branch) && crate::text::is_branch_name(branch))
    {
        findings.push(
            error("invalid branch name")
                .at(&branch.span)
                .hint("use letters, digits and `-_./`"),
        );
    }
    let folder = path.as_ref().map_or_else(
        || format!("zone-{}", spec.name),
        |it| it.trim_end_matches('/').to_owned(),
    );
    if let Some(path) = path {
        if !is_safe(&folder)
            || folder
                .split('/')
                .any(|part| part.is_empty() || part.starts_with(['.', '-']))
        {
            let hint = "name a folder below the repository's root, with letters, digits and `-_./`";
            findings.push(error("invalid target path").at(&path.span).hint(hint));
        } else if spec.console.is_some()
            && !folder
                .split('/')
                .next()
                .unwrap_or_default()
                .contains(['-', '_'])
        {
            let hint = "put a `-` in the folder's name";
            findings.push(
                error("the console could give this folder to a project")
                    .at(&path.span)
                    .hint(hint),
            );
        }
    }
    Target {
        repo: repo.clone(),
        branch: branch.as_ref().map_or("main", |it| it.as_str()).to_owned(),
        path: folder,
    }
}

fn console(context: &Context, target: &Target, findings: &mut Findings) -> Option<Console> {
    let console = context.spec.console.as_ref()?;
    console
        .repo
        .iter()
        .chain(&console.charts)
        .for_each(|url| values::repo(url, findings));
    let repo = console
        .repo
        .clone()
        .unwrap_or_else(|| console.derive(target.repo.value.clone()));
    Some(Console {
        revision: if repo.value == target.repo.value {
            target.branch.clone()
        } else {
            "HEAD".to_owned()
        },
        charts: context.mirrors.url(
            console
                .charts
                .as_ref()
                .map_or(CONSOLE_CHARTS, |it| it.as_str()),
        ),
        close_egress: console.close_egress.unwrap_or(false),
        repo,
    })
}
