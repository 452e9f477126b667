//! `zonegen catalog`.

use super::{ZoneChoice, output};
use crate::compile::Compiler;
use crate::repo::catalog_update::{self, Outcome, VersionChange};
use crate::repo::workspace::Workspace;
use crate::review::mirrors;
use crate::text::yaml::{Map, emit_inline};
use crate::text::{Result, error, table};
use crate::zone::catalog::{self, Catalog, Declaration, Lock};
use crate::zone::model::{Console, Zone};
use crate::zone::names::ADDON_NAMESPACE_SUFFIX;

/// List the add-ons, update their versions, or export their catalogue
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen catalog list
  zonegen catalog update cert-manager")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what each cluster gets and why, or one add-on's options, versions and uninstall steps
    #[command(after_help = "\
Examples:
  zonegen catalog list
  zonegen catalog list grafana
  zonegen catalog list --mirror")]
    List {
        /// The add-on to describe
        addon: Option<String>,
        /// List the charts, git sources and images that an air gap must mirror
        #[arg(long, conflicts_with = "addon")]
        mirror: bool,
    },
    /// Move addons.lock to the catalogue's versions
    #[command(after_help = "\
Examples:
  zonegen catalog update
  zonegen catalog update cert-manager edge/falco")]
    Update {
        /// Only these, each as ADDON, CLUSTER/ADDON or argocd
        addons: Vec<String>,
    },
    /// Print the catalogue as one data.json, which a zone can load with `catalog:`
    #[command(after_help = "Examples:\n  zonegen catalog export > data.json")]
    Export,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let choice = &args.zone;
    match &args.command {
        Command::List { addon, mirror } => match addon {
            Some(addon) => describe(workspace, choice, addon),
            None if *mirror => output::print(mirror_table(&choice.load(workspace)?.zone)),
            None => list(workspace, choice),
        },
        Command::Update { addons } => update(workspace, choice, addons),
        Command::Export => export(workspace, choice),
    }
}

fn list(workspace: &Workspace, choice: &ZoneChoice) -> Result<()> {
    let Some(compiler) = load_if_any(workspace, choice)? else {
        return output::print(catalog_table(&Catalog::built_in())?);
    };
    let installed = installed_table(&compiler.zone);
    let available = catalog_table(&compiler.catalog)?;
    output::print(format!("{installed}\n{available}"))
}

fn describe(workspace: &Workspace, choice: &ZoneChoice, addon: &str) -> Result<()> {
    if choice.zone.is_some() {
        choice.name(workspace)?;
    }
    // A zone that does not load falls back on the built-in catalogue, since people look an add-on
    // up just when they have got its options wrong.
    let catalog = match choice.load(workspace) {
        Ok(compiler) => compiler.catalog,
        Err(_) => Catalog::built_in(),
    };
    if !catalog.addon_names().any(|known| known == addon) {
        let unknown = error(format!("the catalogue has no add-on `{addon}`"));
        return Err(unknown.suggest(addon, catalog.addon_names()).into());
    }
    output::print(addon_page(&catalog, addon)?)
}

fn update(workspace: &Workspace, choice: &ZoneChoice, addons: &[String]) -> Result<()> {
    let zone = choice.name(workspace)?;
    let Outcome::Written(changes) = catalog_update::update(workspace, &zone, addons)? else {
        let up_to_date = format!("{zone}: every version already matches the catalogue\n");
        return output::print(up_to_date);
    };

    for VersionChange { key, old, new } in changes {
        let old = old.as_deref().unwrap_or("none");
        output::print(format!("{key}: {old} -> {new}\n"))?;
    }
    let lock = Lock::path(&zone);
    let next_step = format!("Review it with `zonegen diff`, and commit {lock}.");
    output::note(&next_step);
    Ok(())
}

fn export(workspace: &Workspace, choice: &ZoneChoice) -> Result<()> {
    let catalog = match load_if_any(workspace, choice)? {
        Some(compiler) => compiler.catalog,
        None => Catalog::built_in(),
    };
    output::print_json(&catalog.export())
}

/// Loads the chosen zone. `None` outside a spec repository, where the caller shows the built-in
/// catalogue.
fn load_if_any(workspace: &Workspace, choice: &ZoneChoice) -> Result<Option<Compiler>> {
    if choice.zone.is_none() && !workspace.exists("zones") {
        return Ok(None);
    }
    choice.load(workspace).map(Some)
}

fn installed_table(zone: &Zone) -> String {
    let mut rows = table_with(["CLUSTER", "KUBERNETES", "ADD-ON", "VERSION", "WHY"]);
    for addon in catalog::installed(zone) {
        rows.push([
            addon.cluster.name.to_string(),
            addon.cluster.kubernetes.to_string(),
            addon.name.to_owned(),
            addon.release.version.clone(),
            addon.release.reason.clone(),
        ]);
    }
    table(&rows)
}

fn catalog_table(catalog: &Catalog) -> Result<String> {
    let mut rows = table_with(["IN THE CATALOGUE", "DEFAULT", "WHAT IT IS"]);
    for name in catalog.addon_names() {
        let entry = catalog.addon(name)?;
        let version = entry.default_version().unwrap_or_default().to_owned();
        rows.push([name.to_owned(), version, entry.description]);
    }
    Ok(table(&rows))
}

fn mirror_table(zone: &Zone) -> String {
    let mut rows = table_with(["KIND", "UPSTREAM", "TAKEN FROM"]);
    for artifact in mirrors::artifacts(zone) {
        let kind = artifact.kind.to_string();
        rows.push([kind, artifact.upstream, artifact.taken_from]);
    }

    let mut page = table(&rows);
    if zone.console.is_some() {
        page += &format!("\nFor an air gap: {}.\n", Console::MIRROR_ADVICE);
    }
    page
}

fn addon_page(catalog: &Catalog, name: &str) -> Result<String> {
    let entry = catalog.addon(name)?;
    let namespace = entry
        .namespace
        .unwrap_or_else(|| format!("{name}{ADDON_NAMESPACE_SUFFIX}"));
    let level = entry.pod_security;
    let mut page = format!("{name}: {}\n", entry.description);
    page += &format!("Namespace {namespace}, at Pod Security level {level}\n");

    page += "\nVersions:\n";
    for (version, metadata) in entry.versions.iter() {
        page += &format!("  {version}, for Kubernetes {}\n", metadata.kubernetes);
    }

    if !entry.options.is_empty() {
        let mut rows = table_with(["OPTION", "TYPE", "DEFAULT", "WHAT IT DOES"]);
        add_option_rows(&mut rows, "", &entry.options);
        page += &format!("\n{}", table(&rows));
    }

    page += "\nTo uninstall it once it is out of the spec:\n";
    for step in catalog.uninstall_steps(name, &namespace) {
        page += &format!("  {step}\n");
    }
    Ok(page)
}

/// Adds a row for each option, followed by the options inside it: `issuers`, then
/// `issuers.*.email`.
fn add_option_rows(rows: &mut Vec<[String; 4]>, prefix: &str, options: &Map<Declaration>) {
    for (name, option) in options.iter() {
        let path = format!("{prefix}{name}");
        rows.push(option_row(&path, option));
        add_option_rows(rows, &format!("{path}."), &option.fields);
        if let Some(item) = option.item() {
            add_option_rows(rows, &format!("{path}.*."), &item.fields);
        }
    }
}

fn option_row(path: &str, option: &Declaration) -> [String; 4] {
    let accepts = if option.choices.is_empty() {
        option.r#type.to_string()
    } else {
        option.choices.join("|")
    };
    let default = if option.is_required() {
        "(required)".to_owned()
    } else if let Some(default) = &option.default {
        emit_inline(&default.to_value())
    } else {
        String::new()
    };
    let description = option.description.clone().unwrap_or_default();
    [path.to_owned(), accepts, default, description]
}

/// The rows of a table that has only its heading so far.
fn table_with<const N: usize>(heading: [&str; N]) -> Vec<[String; N]> {
    vec![heading.map(str::to_owned)]
}
