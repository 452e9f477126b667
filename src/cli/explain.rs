//! `zonegen explain`.

use std::collections::BTreeSet;

use super::{ZoneChoice, output};
use crate::compile::generate::{self};
use crate::compile::object::{Cause, Object, Role, Scope, Unit};
use crate::kube::Manifest;
use crate::repo::workspace::Workspace;
use crate::text::yaml::emit_inline;
use crate::text::{Result, error};
use crate::zone::model::Zone;

/// Stands for a kind, so that a chart's values can be asked for like an object.
const HELM_VALUES: &str = "HelmValues";

/// Say where an object or one of its fields came from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen explain Namespace/shop-prod
  zonegen explain ResourceQuota/quota /spec/hard/limits.cpu --env shop/prod
  zonegen explain HelmValues/cert-manager /webhook/tolerations")]
pub struct Args {
    /// The object, or HelmValues/RELEASE; every one of that kind and name is explained
    #[arg(value_name = "KIND/NAME")]
    object: String,
    /// A field, as a JSON pointer; a / inside a key is ~1
    pointer: Option<String>,
    /// Look only in this environment
    #[arg(long, value_name = "PROJECT/ENV")]
    env: Option<String>,
    /// Look only on this cluster
    #[arg(long, conflicts_with = "env")]
    cluster: Option<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    if args
        .pointer
        .as_ref()
        .is_some_and(|pointer| !pointer.starts_with('/'))
    {
        return Err(error("a pointer starts with `/`")
            .hint("write it as /spec/hard/limits.cpu")
            .into());
    }
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;
    let cluster = args
        .cluster
        .as_ref()
        .map(|name| zone.cluster_named(name).map(|it| it.index))
        .transpose()?;
    let kind = args.object.split('/').next().unwrap_or_default();
    let look = |unit: &Unit| {
        let is_wanted = cluster.is_none_or(|cluster| match unit.scope {
            Scope::Zone => zone.argocd.cluster == cluster,
            Scope::Cluster(it) => it.index == cluster,
            Scope::Environment(it) => it.cluster == cluster,
        });
        if is_wanted {
            search(zone, unit, kind, args)
        } else {
            Vec::new()
        }
    };
    let found = match &args.env {
        Some(reference) => look(&compiler.environment(zone.environment_named(reference)?)?),
        None => compiler
            .platform()?
            .iter()
            .map(look)
            .chain(compiler.map_environments(|_, unit| look(unit))?)
            .flatten()
            .collect(),
    };
    let (mut shown, mut others, mut lacks_field) = (Vec::new(), BTreeSet::new(), false);
    for found in found {
        match found {
            Found::Explained(text) => shown.push(text),
            Found::WithoutField => lacks_field = true,
            Found::Other(title) => drop(others.insert(title)),
        }
    }
    if !shown.is_empty() {
        return output::print(shown.join("\n"));
    }
    let missing = error(format!("zonegen makes no {}", args.object));
    let refusal = match &args.pointer {
        Some(pointer) if lacks_field => error(format!("{} has no {pointer}", args.object))
            .hint("a `/` inside a key is written `~1`"),
        _ if others.is_empty() => missing.hint(
            "write KIND/NAME, as in Namespace/shop-dev; what charts render is not known here",
        ),
        _ => missing.suggest(&args.object, others),
    };
    Err(refusal.into())
}

/// An object of the kind that was asked for.
enum Found {
    Explained(String),
    WithoutField,
    /// It has another name.
    Other(String),
}

fn search(zone: &Zone, unit: &Unit, kind: &str, args: &Args) -> Vec<Found> {
    let is_values = kind.eq_ignore_ascii_case(HELM_VALUES);
    let values = if is_values {
        generate::helm_values(zone, unit.scope)
    } else {
        Vec::new()
    };
    let values = values
        .iter()
        .map(|(release, object)| (format!("{HELM_VALUES}/{release}"), object));
    let objects = unit
        .objects
        .iter()
        .filter(|object| object.body.kind().eq_ignore_ascii_case(kind));
    let judge = |(title, object): (String, &Object)| {
        if !title.eq_ignore_ascii_case(&args.object) {
            return Found::Other(title);
        }
        explain(zone, unit, &title, object, args.pointer.as_deref())
            .map_or(Found::WithoutField, Found::Explained)
    };
    let deleted = unit
        .deleted
        .iter()
        .filter(|it| it.id.to_string().eq_ignore_ascii_case(&args.object));
    let deleted = deleted.map(|crate::compile::object::Deleted { id: title, patch }| {
        let by = step("deleted by", &Cause::Overlay(patch.clone()));
        Found::Explained(format!(
            "{title} is left out of {}/{}\n{by}\n",
            zone.target.path, unit.folder
        ))
    });
    let objects = objects
        .map(|object| (object.body.title(), object))
        .chain(values)
        .map(judge);
    objects
        .chain(deleted)
        .chain(made_by_a_set(zone, unit, &args.object).map(Found::Explained))
        .collect()
}

/// An Application that is in no file: Argo CD makes it from a set's template and a file of parameters.
fn made_by_a_set(zone: &Zone, unit: &Unit, wanted: &str) -> Option<String> {
    let made = unit
        .set_applications()
        .find(|it| format!("Application/{}", it.name).eq_ignore_ascii_case(wanted))?;
    Some(format!(
        "Application/{} is made by ApplicationSet/{} from {}/{}{}\n",
        made.name, made.set, zone.target.path, unit.folder, made.file
    ))
}

/// `None` if the field is not there and never was.
fn explain(
    zone: &Zone,
    unit: &Unit,
    title: &str,
    object: &Object,
    pointer: Option<&str>,
) -> Option<String> {
    let mut lines = vec![format!(
        "{title} in {}/{}{}",
        zone.target.path, unit.folder, object.file
    )];
    match &object.role {
        Role::Sealed(reference) => lines.push(format!(
            "  a copy of {}",
            crate::repo::secrets::path(&zone.name, reference)
        )),
        Role::HookCopy(originals) => {
            lines.push(format!("  the hook copy of {}", originals.join(", ")))
        }
        Role::Generated | Role::Given => {}
    }
    let Some(pointer) = pointer else {
        lines.push(step("made by", object.origin("")));
        lines.extend(
            object
                .marks()
                .map(|(at, cause)| step(&format!("{at} {}", verb(cause)), cause)),
        );
        return Some(lines.join("\n") + "\n");
    };
    let changes: Vec<_> = object.overlay_marks(pointer).collect();
    let value = object
        .body
        .pointer(pointer)
        .map(emit_inline)
        .or_else(|| changes.first().map(|_| "(removed)".to_owned()))?;
    lines.push(format!("  {pointer} = {value}"));
    lines.push(step("made by", object.origin(pointer)));
    lines.extend(
        changes
            .into_iter()
            .map(|(at, cause)| step(&format!("{at} {}", verb(cause)), cause)),
    );
    Some(lines.join("\n") + "\n")
}

fn verb(cause: &Cause) -> &'static str {
    if matches!(cause, Cause::Overlay(_)) {
        "changed by"
    } else {
        "set by"
    }
}

fn step(what: &str, cause: &Cause) -> String {
    let excerpt = cause
        .span()
        .and_then(|span| span.excerpt())
        .map(|(line, _)| format!("\n      {}", line.trim()));
    format!("  {what} {cause}{}", excerpt.unwrap_or_default())
}
