//! Pins one environment's apps to the very commits or chart versions that another runs.

use serde_json::Value;

use super::edit::{ProjectFiles, Spot};
use super::workspace::Workspace;
use crate::compile::Compiler;
use crate::kube::application::rendered_sources;
use crate::kube::{Lenient, kinds};
use crate::text::finding::Edit;
use crate::text::{Findings, RepositoryId, Result, error};
use crate::zone::model::{App, Environment};
use crate::zone::spec::SourceType;

pub struct Promotion<'a> {
    pub compiler: &'a Compiler,
    pub from: &'a Environment,
    pub to: &'a Environment,
    /// Empty for every app that both have.
    pub apps: &'a [String],
}

/// What becomes of one app.
pub struct Pin {
    pub app: String,
    pub old: String,
    pub new: String,
    /// What the other environment calls it, such as `main`.
    pub origin: String,
    pub spot: Spot,
}

impl<'a> Promotion<'a> {
    /// The pins, and the files with them in. `resolve` gives the exact revision of an Application's
    /// source.
    pub fn draft(
        &self,
        workspace: &'a Workspace,
        resolve: impl Fn(&Value) -> Result<String>,
    ) -> Result<(Vec<Pin>, ProjectFiles<'a>)> {
        if self.from.id == self.to.id {
            let same = error(format!(
                "{} cannot be promoted to itself",
                self.to.reference()
            ));
            return Err(same
                .hint("name the environment to read, then the one to change")
                .into());
        }
        let mut files = ProjectFiles::new(workspace, &self.compiler.zone);
        let mut pins = Vec::new();
        for (from, to) in self.pairs()? {
            let source = final_source(self.compiler, &self.from.reference(), &from.name)?;
            let keys = [
                "environments",
                &self.to.name,
                "apps",
                &to.name,
                "source",
                "revision",
            ];
            let pin = Pin {
                app: to.name.to_string(),
                old: to.source.revision.to_string(),
                new: resolve(&source)
                    .map_err(|fault| fault.blamed_on(&from.source.revision.span))?,
                origin: source["targetRevision"].text().to_owned(),
                spot: files.spot(&self.to.project, &keys)?,
            };
            // A revision that is only inherited would move with the project's, and with FROM's.
            files.apply(&pin.spot, &Edit::Set(pin.new.as_str().into()))?;
            pins.push(pin);
        }

        let edited = files
            .load()
            .map_err(|fault| fault.noting("no file was changed"))?;
        for pin in &pins {
            let reference = self.to.reference();
            if final_source(&edited, &reference, &pin.app)?["targetRevision"] != pin.new {
                let patched = error(format!(
                    "an overlay sets the revision of {reference}/{}",
                    pin.app
                ));
                return Err(patched.hint(format!("set it to {} there", pin.new)).into());
            }
        }
        Ok((pins, files))
    }

    /// Each app to promote, as either environment has it.
    fn pairs(&self) -> Result<Vec<(&App, &App)>> {
        let mut refusals = Findings::default();
        for environment in [self.from, self.to] {
            for name in self
                .apps
                .iter()
                .filter(|name| environment.app(name).is_none())
            {
                let known = environment.apps.iter().map(|app| app.name.as_str());
                let missing = error(format!("{} has no app `{name}`", environment.reference()));
                refusals.push(missing.suggest(name, known));
            }
        }

        let mut pairs = Vec::new();
        for to in &self.to.apps {
            let is_chosen = self.apps.is_empty() || self.apps.contains(&to.name);
            if is_chosen && let Some(from) = self.from.app(&to.name) {
                refusals.ok_or_report(require_shared_source(from, to));
                pairs.push((from, to));
            }
        }
        refusals.checkpoint()?;
        if pairs.is_empty() {
            let (from, to) = (self.from.reference(), self.to.reference());
            let apart = error(format!(
                "{from} and {to} share no source, since they have no app of the same name"
            ));
            return Err(apart.hint("name two environments of one project").into());
        }
        Ok(pairs)
    }
}

/// Kustomizations and folders are often kept side by side, one for each environment, and those count
/// as one source. Two charts do not.
fn require_shared_source(from: &App, to: &App) -> Result<()> {
    let (one, other) = (&from.source, &to.source);
    let is_chart = one.r#type == SourceType::Helm || other.r#type == SourceType::Helm;
    let (what, ones, others) =
        if RepositoryId::of(&one.upstream) != RepositoryId::of(&other.upstream) {
            ("repositories", &one.repo, &other.repo)
        } else if is_chart
            && (one.location.value != other.location.value || one.is_chart != other.is_chart)
        {
            ("charts", &one.location, &other.location)
        } else {
            return Ok(());
        };
    let message = format!(
        "the two do not share the source of app `{}`: their {what} differ",
        to.name
    );
    let apart = error(message)
        .at(&others.span)
        .also(&ones.span, "this one is promoted from");
    Err(apart
        .hint("give both the same source, or choose the other apps with --app")
        .into())
}

/// The app's source as Argo CD gets it, after mirrors and overlays.
fn final_source(compiler: &Compiler, environment: &str, app: &str) -> Result<Value> {
    let environment = compiler.zone.environment_named(environment)?;
    let unit = compiler.environment(environment)?;
    let application = unit.find(kinds::APPLICATION, &environment.application_name(app));
    let source = application.and_then(|application| rendered_sources(&application.body).next());
    source.cloned().ok_or_else(|| {
        let deleted = error(format!(
            "an overlay removes {}/{app}",
            environment.reference()
        ));
        deleted.hint("choose the other apps with --app").into()
    })
}
