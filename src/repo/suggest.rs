//! Works out what the spec lacks, for `suggest`: it verifies, edits the spec in memory, and verifies
//! again, until no finding has a new remedy.

use super::edit::{ProjectFiles, Spot};
use crate::compile::Compiler;
use crate::review::rendered::{Renderer, Selection, Stage};
use crate::review::suggest::{self, Suggestion};
use crate::review::verify;
use crate::rules;
use crate::text::finding::Edit;
use crate::text::yaml::{self, Node};
use crate::text::{Error, Finding, Findings, Result};
use crate::zone::model::Zone;
use crate::zone::resolve::OVER_LIMIT;
use crate::zone::spec::SET_IN_BOTH_FILES;

/// One line can bring on another: a rule makes the other end's show, and a quota bounds the defaults.
const MOST_ROUNDS: usize = 6;

pub struct Advice<'a> {
    pub lines: Vec<Line>,
    /// What only a person can tell.
    pub guesses: Vec<String>,
    /// What `verify` finds even with these lines.
    pub left: Vec<Finding>,
    /// With the lines in them, or why one cannot be put there.
    pub files: Result<ProjectFiles<'a>>,
}

/// A suggestion, and where it goes.
pub struct Line {
    pub spot: Spot,
    pub suggestion: Suggestion,
}

pub struct Adviser<'a> {
    /// The spec that `compiler` was made from.
    pub files: ProjectFiles<'a>,
    pub compiler: &'a Compiler,
    pub renderer: &'a dyn Renderer,
    pub selection: &'a Selection,
}

/// The spec with some suggestions in it.
struct Draft<'a> {
    files: ProjectFiles<'a>,
    lines: Vec<Line>,
    /// For the lines that are not in the files.
    refusals: Vec<Finding>,
}

impl<'a> Adviser<'a> {
    pub fn advise(&self) -> Result<Advice<'a>> {
        let (mut suggestions, mut guesses) = self.first_look()?;
        let mut left = Vec::new();
        for _round in 0..MOST_ROUNDS {
            let compiler = self.load_within_limits(&mut suggestions, &mut guesses)?;
            let verdict = verify::verify(
                &Stage::new(&compiler, self.renderer)?,
                self.selection,
                &|| (),
            );
            let mut has_grown = false;
            for suggestion in suggest::remedies(&verdict) {
                has_grown |= suggest::add(&mut suggestions, suggestion);
            }
            guesses.extend(secrets_with_unknown_keys(&left, &verdict.findings));
            left = verdict.findings;
            if !has_grown {
                break;
            }
        }

        self.load_within_limits(&mut suggestions, &mut guesses)?;
        let all = suggestions.clone();
        suggestions.retain(|suggestion| self.is_called_for(suggestion, &all));
        let Draft {
            files,
            lines,
            refusals,
        } = self.draft(&suggestions)?;
        files.load().map_err(does_not_load)?;
        let files = if refusals.is_empty() {
            Ok(files)
        } else {
            Err(refusals.into())
        };
        Ok(Advice {
            lines,
            guesses,
            left,
            files,
        })
    }

    /// The zone with the suggestions in it. Those that a project's limits refuse become guesses.
    fn load_within_limits(
        &self,
        suggestions: &mut Vec<Suggestion>,
        guesses: &mut Vec<String>,
    ) -> Result<Compiler> {
        match self.draft(suggestions)?.files.load() {
            Err(fault) if refusal_by_limit(&fault).is_some() => {}
            other => return other.map_err(does_not_load),
        }

        for suggestion in std::mem::take(suggestions) {
            let remedy = &suggestion.remedy;
            let (Edit::Set(value) | Edit::Append(value)) = &remedy.edit;
            let (field, value) = (remedy.keys.join("."), yaml::emit_flow(value));
            let line = format!("{} needs {value} under `{field}`", remedy.environment);

            suggestions.push(suggestion);
            let fault = self.draft(suggestions)?.files.load().err();
            if let Some(refusal) = fault.as_ref().and_then(refusal_by_limit) {
                guesses.push(format!("{line}, but {}", refusal.message));
                suggestions.pop();
            }
        }
        self.draft(suggestions)?.files.load().map_err(does_not_load)
    }

    /// The selectors and the quotas to start from, and the guesses. It is an error if an app cannot be
    /// rendered, since each line depends on all of its namespace.
    fn first_look(&self) -> Result<(Vec<Suggestion>, Vec<String>)> {
        let zone = &self.compiler.zone;
        let stage = Stage::new(self.compiler, self.renderer)?;
        let (mut suggestions, mut guesses) = (Vec::new(), Vec::new());
        for environment in &zone.environments {
            if !self.selection.touches(&environment.reference()) {
                continue;
            }
            let unit = self.compiler.environment(environment)?;
            let apps = environment.apps.iter();
            let rendered = Vec::from_iter(
                apps.filter_map(|app| Some((app, stage.app(environment, &unit, app)?))),
            );

            let mut failures = Findings::default();
            for (_, application) in &rendered {
                failures.extend(application.failures.iter().cloned());
                if self.selection.includes(&application.part) {
                    guesses.extend(suggest::guesses(zone, environment, application));
                }
            }
            failures.waive(&environment.waivers);
            failures.checkpoint()?;
            suggestions.extend(suggest::basics(environment, &rendered));
        }
        Ok((suggestions, guesses))
    }

    /// An app that was not asked about gets a selector only if a rule needs it.
    fn is_called_for(&self, suggestion: &Suggestion, all: &[Suggestion]) -> bool {
        let (Some(app), Edit::Set(_)) = (suggestion.app(), &suggestion.remedy.edit) else {
            return true;
        };
        let environment = &suggestion.remedy.environment;
        self.selection.includes(&format!("{environment}/{app}"))
            || all.iter().any(|rule| rule.is_rule_for(environment, app))
    }

    fn draft(&self, suggestions: &[Suggestion]) -> Result<Draft<'a>> {
        let mut files = self.files.clone();
        // Each place is chosen by the files as the user left them.
        let placer = Placer {
            zone: &self.compiler.zone,
            spec: files.combined()?,
            suggestions,
        };
        let mut lines: Vec<Line> = Vec::new();
        for suggestion in suggestions {
            let spot = placer.spot_for(suggestion, &mut files)?;
            let is_there = |line: &Line| {
                line.spot == spot && line.suggestion.remedy.edit == suggestion.remedy.edit
            };
            if !lines.iter().any(is_there) {
                lines.push(Line {
                    spot,
                    suggestion: suggestion.clone(),
                });
            }
        }

        let mut refusals = Vec::new();
        for line in &lines {
            if let Err(refusal) = files.apply(&line.spot, &line.suggestion.remedy.edit) {
                refusals.extend(refusal.findings);
            }
        }
        Ok(Draft {
            files,
            lines,
            refusals,
        })
    }
}

/// Chooses between a project and one of its environments, as the place for a line.
struct Placer<'a> {
    zone: &'a Zone,
    spec: Node,
    suggestions: &'a [Suggestion],
}

impl Placer<'_> {
    /// A line goes on the project if every environment that would inherit it there wants it.
    /// Otherwise it goes on its own environment, so that no other changes.
    fn spot_for(&self, suggestion: &Suggestion, files: &mut ProjectFiles) -> Result<Spot> {
        let own = self
            .zone
            .environment_named(&suggestion.remedy.environment)?;
        let keys = Vec::from_iter(suggestion.remedy.keys.iter().map(String::as_str));
        if self.suits_project(suggestion, &own.project, &keys) {
            return files.spot(&own.project, &keys);
        }
        files.spot(&own.project, &on_environment(&own.name, &keys))
    }

    fn suits_project(&self, suggestion: &Suggestion, project: &str, keys: &[&str]) -> bool {
        let project_has = |keys: &[&str]| self.spec.has(&[&["projects", project], keys].concat());
        let app = suggestion.app();
        if app.is_some_and(|app| !project_has(&["apps", app])) {
            return false;
        }

        for heir in &self.zone.environments {
            if heir.project.value != project || app.is_some_and(|app| heir.app(app).is_none()) {
                continue;
            }
            let overrides_it = matches!(suggestion.remedy.edit, Edit::Set(_))
                && project_has(&on_environment(&heir.name, keys));
            if overrides_it || !self.is_wanted_by(&heir.reference(), suggestion) {
                return false;
            }
        }
        true
    }

    fn is_wanted_by(&self, environment: &str, suggestion: &Suggestion) -> bool {
        let line = &suggestion.remedy;
        self.suggestions.iter().any(|other| {
            let other = &other.remedy;
            other.environment == environment && other.keys == line.keys && other.edit == line.edit
        })
    }
}

/// The keys of a project's field, as one of its environments would set it.
fn on_environment<'a>(name: &'a str, keys: &[&'a str]) -> Vec<&'a str> {
    [&["environments", name], keys].concat()
}

/// Once one pod's keys have declared a Secret, no finding says that another pod's are not known.
fn secrets_with_unknown_keys(before: &[Finding], after: &[Finding]) -> Vec<String> {
    let mut notes = Vec::new();
    for finding in before {
        let is_gone = after.iter().all(|later| later.message != finding.message);
        if *finding.code == rules::MISSING_SECRET && finding.remedies().is_empty() && is_gone {
            notes.push(format!(
                "{} yet; it may read more keys than those above",
                finding.message
            ));
        }
    }
    notes
}

fn refusal_by_limit(fault: &Error) -> Option<&Finding> {
    let is_of_a_limit =
        |finding: &&Finding| [&OVER_LIMIT, &SET_IN_BOTH_FILES].contains(&finding.code);
    fault.findings.iter().find(is_of_a_limit)
}

fn does_not_load(fault: Error) -> Error {
    fault.noting("that is with the suggested lines in the spec; no file was changed")
}
