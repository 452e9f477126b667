//! `zonegen adopt`.

use std::collections::BTreeMap;

use serde_json::json;

use super::{ZoneChoice, output};
use crate::cluster::{Kubectl, LiveCluster};
use crate::kube::names::is_dns_label;
use crate::repo::adopt::{self, Adoption};
use crate::repo::edit::ProjectFiles;
use crate::repo::inputs;
use crate::repo::workspace::Workspace;
use crate::review::adopt::{Subject, may_have_applications};
use crate::text::{Error, Findings, Result, Severity, count, error, quoted, redact, yaml};
use crate::zone::model::{Cluster, Zone};

/// Draft an observed environment from a live namespace; the cluster is only read
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen adopt shop/prod --namespace shop --context prod
  zonegen adopt shop/prod --namespace shop --context edge --cluster edge --argocd-context hub
  zonegen adopt shop/prod --namespace shop --dry-run")]
pub struct Args {
    /// The environment to declare, as PROJECT/ENV
    what: String,
    /// The namespace to read [default: PROJECT-ENV]
    #[arg(long, short)]
    namespace: Option<String>,
    /// The context of your kubeconfig [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// The zone's cluster that the context leads to; needed where there are several
    #[arg(long)]
    cluster: Option<String>,
    /// The context of the Argo CD that deploys to the namespace now, if that runs elsewhere
    #[arg(long, value_name = "CONTEXT")]
    argocd_context: Option<String>,
    /// Print the draft, and change no file
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let _lock = args.zone.lock(workspace)?;
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;
    let spec = inputs::read_spec(workspace, &zone.name, &mut Findings::default())?;

    let (project, name, namespace) = args.names(zone)?;
    let cluster = args.cluster(zone)?;
    let connect = |context| LiveCluster::connect(Kubectl { context });
    let live_cluster = connect(args.context.as_deref())?;
    let listing = live_cluster.list(&namespace)?;
    let live = live_cluster.remember(&namespace, listing.clone());
    let applications = match args.argocd_context.as_deref() {
        Some(context) => connect(Some(context))?.applications()?,
        None if may_have_applications(&live) => live_cluster.applications()?,
        None => Vec::new(),
    };

    let subject = Subject {
        zone,
        project,
        name,
        cluster,
        inherited: spec.projects.get(project),
        listing: &listing,
        live: &live,
        applications: &applications,
    };
    let files = ProjectFiles::new(workspace, zone);
    let mut adoption = adopt::adopt(&files, &subject, &live_cluster).map_err(blame_on_draft)?;
    adoption
        .draft
        .gaps
        .extend(live_cluster.doubt().map(|doubt| doubt.message));

    output::print(describe(&adoption, project, name))?;
    if args.dry_run {
        output::note("To put this into the spec, leave out --dry-run.");
        return Ok(());
    }
    adoption.files.write()?.keep();
    output::note(&format!(
        "Declared {project}/{name} as observed. Read it, push it, and run `zonegen verify`, \
         and then with --live, before you remove its `stage`."
    ));
    Ok(())
}

fn blame_on_draft(mut fault: Error) -> Error {
    // The draft may have been incomplete, and its warnings would mislead.
    fault
        .findings
        .retain(|finding| finding.severity == Severity::Error);
    fault.noting("that is with the draft in the spec; no file was changed")
}

impl Args {
    /// Those of the project, the environment and the namespace.
    fn names(&self, zone: &Zone) -> Result<(&str, &str, String)> {
        let Some((project, name)) = self.what.trim_end_matches('/').split_once('/') else {
            let half = error("this names no environment");
            return Err(half.hint("write PROJECT/ENV, such as shop/prod").into());
        };
        let namespace = self
            .namespace
            .clone()
            .unwrap_or(format!("{project}-{name}"));
        if ![project, name, &namespace].into_iter().all(is_dns_label) {
            let hint = "the project, the environment and the namespace have only a-z, 0-9 and `-`";
            return Err(error("invalid name").hint(hint).into());
        }
        if let Ok(declared) = zone.environment_named(&format!("{project}/{name}")) {
            return Err(error(format!("{project}/{name} is declared already"))
                .at(&declared.name.span)
                .hint("choose another name, or remove it first; `verify --live` judges it as it is")
                .into());
        }
        Ok((project, name, namespace))
    }

    fn cluster<'a>(&self, zone: &'a Zone) -> Result<&'a Cluster> {
        match (&self.cluster, &zone.clusters[..]) {
            (Some(name), _) => zone.cluster_named(name),
            (None, [only]) => Ok(only),
            (None, all) => {
                let names = quoted(all.iter().map(|cluster| &cluster.name));
                let hint =
                    format!("say which the context leads to, with --cluster: one of {names}");
                Err(error("the zone has several clusters").hint(hint).into())
            }
        }
    }
}

/// The draft as YAML, with all else in comments.
fn describe(adoption: &Adoption, project: &str, name: &str) -> String {
    let draft = &adoption.draft;
    let mut text = String::new();
    yaml::emit(
        &mut text,
        &json!({"projects": {project: {"environments": {name: draft.fields}}}}),
    );

    let mut tally: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for finding in &adoption.findings {
        let weight = match finding.severity {
            Severity::Error => "error",
            _ => "warning",
        };
        *tally.entry((weight, finding.code.name)).or_default() += 1;
    }
    let findings = Vec::from_iter(
        (tally.into_iter())
            .map(|((weight, code), times)| format!("{code}: {}", count(times, weight))),
    );
    for (heading, items) in [
        ("Not worked out:", &draft.gaps),
        ("To take it over:", &draft.handovers),
        ("`zonegen verify --live` still finds:", &findings),
    ] {
        if !items.is_empty() {
            text += &format!("\n# {heading}\n");
        }
        for item in items {
            for (position, line) in redact(item).lines().enumerate() {
                let margin = if position == 0 { "- " } else { "    " };
                text += &yaml::comment(&format!("{margin}{line}"));
                text.push('\n');
            }
        }
    }
    text
}
