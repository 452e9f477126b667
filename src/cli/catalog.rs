//! `zonegen catalog`.

use std::collections::BTreeSet;

use super::{ZoneChoice, output};
use crate::compile::Compiler;
use crate::kube::Image;
use crate::repo::inputs;
use crate::repo::workspace::Workspace;
use crate::text::yaml::{Map, emit_inline};
use crate::text::{Findings, Result, error};
use crate::zone::catalog::{Catalog, Declaration, Lock};
use crate::zone::model::{Chart, Release, Zone};

/// Add-ons, and the version that each cluster gets
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen catalog list\n  zonegen catalog update cert-manager")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what each cluster gets and why, or one add-on's options, versions and uninstall steps
    #[command(
        after_help = "Examples:\n  zonegen catalog list\n  zonegen catalog list grafana\n  zonegen catalog list --mirror"
    )]
    List {
        /// The add-on to describe
        addon: Option<String>,
        /// List the charts, git sources and images that an air gap must mirror
        #[arg(long, conflicts_with = "addon")]
        mirror: bool,
    },
    /// Move addons.lock to the catalogue's versions
    #[command(
        after_help = "Examples:\n  zonegen catalog update\n  zonegen catalog update cert-manager edge/falco"
    )]
    Update {
        /// Only these, each as ADDON, CLUSTER/ADDON or argocd
        addons: Vec<String>,
    },
    /// Print the catalogue as one data.json, which a zone can load with `catalog:`
    #[command(after_help = "Examples:\n  zonegen catalog export > data.json")]
    Export,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    // Outside a spec repository there is still the built-in catalogue to look at.
    let zone = || {
        (workspace.exists("zones") || args.zone.zone.is_some())
            .then(|| args.zone.load(workspace))
            .transpose()
    };
    // And its entries must be readable while the zone is in error, which is when they are needed.
    let catalog = || {
        args.zone
            .load(workspace)
            .map_or_else(|_| Catalog::built_in(), |compiler| compiler.catalog)
    };
    match &args.command {
        Command::Export => output::print(format!(
            "{:#}\n",
            zone()?
                .map_or_else(Catalog::built_in, |it| it.catalog)
                .export()
        )),
        Command::List {
            addon: Some(addon), ..
        } => output::print(describe(&catalog(), addon)?),
        Command::List { mirror: true, .. } => {
            output::print(mirrors(&args.zone.load(workspace)?.zone))
        }
        Command::List { .. } => {
            let zone = zone()?;
            let chosen = zone
                .as_ref()
                .map(|compiler| choices(&compiler.zone) + "\n")
                .unwrap_or_default();
            output::print(chosen + &entries(&zone.map_or_else(Catalog::built_in, |it| it.catalog))?)
        }
        Command::Update { addons } => update(
            workspace,
            &workspace.zone(args.zone.zone.as_deref())?,
            addons,
        ),
    }
}

/// Each cluster's name with each add-on's name, release and charts; Argo CD's first.
fn installed(
    zone: &Zone,
) -> impl Iterator<Item = (&crate::zone::model::Cluster, &str, &Release, &[Chart])> {
    let addons = zone.clusters.iter().flat_map(|cluster| {
        cluster
            .addons
            .iter()
            .map(move |it| (cluster, it.name.as_str(), &it.release, &it.charts[..]))
    });
    [(
        zone.argocd_cluster(),
        Lock::ARGOCD,
        &zone.argocd.release,
        std::slice::from_ref(&zone.argocd.chart),
    )]
    .into_iter()
    .chain(addons)
}

fn choices(zone: &Zone) -> String {
    let heading = ["CLUSTER", "KUBERNETES", "ADD-ON", "VERSION", "WHY"].map(str::to_owned);
    let rows = installed(zone).map(|(cluster, name, release, _)| {
        [
            cluster.name.to_string(),
            cluster.kubernetes.to_string(),
            name.to_owned(),
            release.version.clone(),
            release.reason.clone(),
        ]
    });
    output::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
}

fn entries(catalog: &Catalog) -> Result<String> {
    let mut rows = vec![["IN THE CATALOGUE", "DEFAULT", "WHAT IT IS"].map(str::to_owned)];
    for name in catalog.addon_names() {
        let entry = catalog.entry(&format!("addons/{name}"))?;
        rows.push([
            name.to_owned(),
            entry
                .select
                .get("default")
                .map(ToString::to_string)
                .unwrap_or_default(),
            entry.description,
        ]);
    }
    Ok(output::table(&rows))
}

fn describe(catalog: &Catalog, name: &str) -> Result<String> {
    if !catalog.addon_names().any(|known| known == name) {
        return Err(error(format!("the catalogue has no add-on `{name}`"))
            .suggest(name, catalog.addon_names())
            .into());
    }
    let entry = catalog.entry(&format!("addons/{name}"))?;
    let namespace = entry
        .namespace
        .clone()
        .unwrap_or_else(|| format!("{name}-cpin"));
    let versions = entry
        .versions
        .iter()
        .map(|(version, it)| format!("  {version}, for Kubernetes {}\n", it.kubernetes.describe()));
    let mut options = vec![["OPTION", "TYPE", "DEFAULT", "WHAT IT DOES"].map(str::to_owned)];
    list_options(&entry.options, "", &mut options);
    Ok(format!(
        "{name}: {}\nNamespace {namespace}, at Pod Security level {}\n\nVersions:\n{}\n{}To uninstall it once it is out of the spec:\n  {}\n",
        entry.description,
        entry.pod_security,
        versions.collect::<String>(),
        if entry.options.is_empty() {
            String::new()
        } else {
            output::table(&options) + "\n"
        },
        catalog.uninstall_steps(name, &namespace).join("\n  "),
    ))
}

fn list_options(options: &Map<Declaration>, prefix: &str, rows: &mut Vec<[String; 4]>) {
    for (name, option) in options.iter() {
        let kind = if option.choices.is_empty() {
            option.r#type.to_string()
        } else {
            option.choices.join("|")
        };
        let default = option
            .default
            .as_ref()
            .map(|default| emit_inline(&default.to_value()));
        let default = if option.required == Some(true) {
            "(required)".to_owned()
        } else {
            default.unwrap_or_default()
        };
        rows.push([
            format!("{prefix}{name}"),
            kind,
            default,
            option.description.clone().unwrap_or_default(),
        ]);
        list_options(&option.fields, &format!("{prefix}{name}."), rows);
        option
            .items
            .iter()
            .for_each(|items| list_options(&items.0.fields, &format!("{prefix}{name}.*."), rows));
    }
}

fn mirrors(zone: &Zone) -> String {
    // In full, as `mirrors` matches it: `redis` is `docker.io/library/redis`.
    let image = |(upstream, pulled): (&String, &String)| {
        let upstream = Image::parse(upstream);
        (
            "image",
            format!("{}{}", upstream.name(), upstream.version),
            pulled.clone(),
        )
    };
    let mut rows = BTreeSet::new();
    for (_, _, release, charts) in installed(zone) {
        let chart = |it: &Chart| {
            (
                if it.in_git { "git" } else { "chart" },
                format!("{} {} {}", it.upstream, it.name, it.version),
                it.repo.clone(),
            )
        };
        rows.extend(charts.iter().map(chart));
        rows.extend(release.images.iter().map(image));
    }
    for app in zone
        .environments
        .iter()
        .flat_map(|environment| &environment.apps)
    {
        rows.insert((
            if app.source.is_chart { "chart" } else { "git" },
            app.source.upstream.clone(),
            app.source.repo.to_string(),
        ));
        rows.extend(
            app.migration
                .iter()
                .flat_map(|it| &it.images)
                .map(|it| image((&it.upstream, &it.pulled))),
        );
    }
    let heading = ["KIND", "UPSTREAM", "TAKEN FROM"].map(str::to_owned);
    let rows = rows
        .into_iter()
        .map(|(kind, upstream, mirror)| [kind.to_owned(), upstream, mirror]);
    output::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
}

fn update(workspace: &Workspace, zone: &str, only: &[String]) -> Result<()> {
    let _lock = workspace.lock(zone)?;
    let old = inputs::read_lock(workspace, zone)?;
    let names =
        |key: &str, wanted: &String| key == wanted || key.rsplit('/').next() == Some(wanted);
    let mut held = old.clone();
    held.versions
        .retain(|key, _| !only.is_empty() && !only.iter().any(|wanted| names(key, wanted)));
    let mut findings = Findings::default();
    let mut unlocked = inputs::read(workspace, zone, &mut findings)?;
    unlocked.lock = held;
    let new = Lock::of(&Compiler::new(unlocked, &mut findings)?.zone);
    if let Some(unknown) = only
        .iter()
        .find(|wanted| !new.versions.keys().any(|key| names(key, wanted)))
    {
        return Err(
            error(format!("no unpinned add-on `{unknown}` in zone {zone}"))
                .suggest(unknown, new.versions.keys())
                .into(),
        );
    }
    if new == old {
        return output::print(format!(
            "{zone}: every version is the catalogue's already\n"
        ));
    }
    workspace
        .write([(Lock::path(zone), Some(new.text().as_bytes()))])?
        .keep();
    let moved = new
        .versions
        .iter()
        .filter(|(key, version)| old.get(key) != Some(version));
    output::print(
        moved
            .map(|(key, version)| {
                format!("{key}: {} -> {version}\n", old.get(key).unwrap_or("none"))
            })
            .collect::<String>(),
    )?;
    output::note(&format!(
        "Review it with `zonegen diff`, and commit {}.",
        Lock::path(zone)
    ));
    Ok(())
}
