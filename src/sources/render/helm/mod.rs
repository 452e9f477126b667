//! A Helm chart, by `helm template` with Argo CD's flags.
//!
//! | File           | Job |
//! |----------------|-----|
//! | `chart`        | Reads a chart, with its subcharts |
//! | `dependencies` | Adds the subcharts that it lacks |
//! | `values`       | Finds the value files and the parameters |
//! | `vocabulary`   | Tells which values a chart does not know |
//! | `stability`    | Tells which fields differ at each render |

mod chart;
mod dependencies;
mod stability;
mod values;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use self::chart::Chart;
use self::values::Values;
use self::vocabulary::Vocabulary;
use super::{Job, Place, manifests};
use crate::kube::{Lenient, Manifest};
use crate::review::rendered::{RenderedObject, Rendering};
use crate::sources::Pinning;
use crate::sources::memo::Memo;
use crate::sources::programs::{Tool, render_with};
use crate::text::credentials::redact_values_of;
use crate::text::{Error, Result, Source, error};

/// Linux limits one argument to 128 KiB, which a cluster with a thousand CRDs would pass.
const API_VERSIONS_PER_FLAG: usize = 200;

/// The charts that were made ready in this run, by their folders.
#[derive(Default)]
pub struct Charts(Memo<PathBuf, Result<Arc<Ready>>>);

/// A chart with all its subcharts in place.
struct Ready {
    folder: PathBuf,
    chart: Chart,
    vocabulary: Vocabulary,
    pinning: Pinning,
    /// A schema on the network that Helm will download.
    remote_schema: Option<String>,
}

/// One call of `helm template`.
struct Call<'a> {
    job: &'a Job<'a>,
    ready: &'a Ready,
    settings: &'a Value,
    values: Values,
}

pub(super) fn render(job: &Job, place: &Place, settings: &Value) -> Result<Rendering> {
    if !place.on_disk().join("Chart.yaml").is_file() {
        let missing = error(format!("`{}` has no Chart.yaml", place.folder.display()));
        let hint = "correct the source's `path`, or set its `type` to `kustomize` or `directory`";
        return Err(missing.hint(hint).into());
    }
    job.using(Tool::Helm)?;
    let ready = job
        .charts
        .0
        .get(place.on_disk(), || prepare(job, place).map(Arc::new))?;
    job.depends_on(ready.pinning);
    if let Some(url) = &ready.remote_schema
        && settings["skipSchemaValidation"] != true
    {
        job.fetcher.require_network(url)?;
    }

    let call = Call {
        job,
        ready: &ready,
        settings,
        values: Values::resolve(job, place, settings)?,
    };
    let mut objects = call.run()?;
    stability::mark_unstable_fields(&call, &mut objects)?;
    Ok(Rendering {
        objects,
        chart_version: Some(ready.chart.version.clone()),
        undefined_values: ready
            .vocabulary
            .undefined_values(&ready.chart, &call.values),
    })
}

/// Refuses a chart whose schema would have Helm read a file of this machine.
pub(super) fn require_confined(folder: &Path) -> Result<()> {
    let chart = Chart::load(folder, &mut Vocabulary::default())?;
    chart.remote_schema().map(drop)
}

fn prepare(job: &Job, place: &Place) -> Result<Ready> {
    let mut folder = place.on_disk();
    let mut vocabulary = Vocabulary::default();
    let mut chart = Chart::load(&folder, &mut vocabulary)?;
    let mut pinning = Pinning::Pinned;
    if chart.lacks_a_dependency() {
        let completed = dependencies::complete(job.fetcher, place, &chart)?;
        (folder, pinning) = (completed.folder, completed.pinning);
        chart = Chart::load(&folder, &mut vocabulary)?;
    }
    Ok(Ready {
        remote_schema: chart.remote_schema()?,
        folder,
        chart,
        vocabulary,
        pinning,
    })
}

impl Call<'_> {
    fn run(&self) -> Result<Vec<RenderedObject>> {
        let mut command = self.job.fetcher.programs.for_rendering(Tool::Helm);
        command.arg("template").arg(&self.ready.folder);
        command.args(self.flags()?).args(self.values.flags());

        let what = self.job.request.application.name();
        let output = render_with(Tool::Helm, command, &self.values.inline, what)
            .map_err(|fault| self.without_credentials(fault))?;
        manifests::read(Source::new("the output of Helm", output), template_above)
    }

    /// A schema or a template may quote the value that it refuses.
    fn without_credentials(&self, mut fault: Error) -> Error {
        let given = self
            .values
            .documents()
            .into_iter()
            .map(|(_, values)| values);
        let values = Value::from_iter(given.chain([self.ready.chart.defaults.clone()]));
        for finding in &mut fault.findings {
            finding.message = redact_values_of(&values, &finding.message);
        }
        fault
    }

    fn flags(&self) -> Result<Vec<String>> {
        let (settings, request) = (self.settings, self.job.request);
        let given_or = |field: &str, default| match settings[field].text() {
            "" => default,
            given => given,
        };
        // Helm takes the name for a template, and there it may read the environment.
        let release = given_or("releaseName", request.application.name());
        if release.contains("{{") {
            return Err(error("the release's name is a template")
                .hint("give it a plain name")
                .into());
        }

        let mut flags = vec![
            format!("--name-template={release}"),
            format!(
                "--namespace={}",
                given_or("namespace", self.job.namespace())
            ),
            format!("--kube-version={}", self.job.kube_version(settings)),
        ];
        for some in self
            .job
            .api_versions(settings)
            .chunks(API_VERSIONS_PER_FLAG)
        {
            flags.push(format!("--api-versions={}", some.join(",")));
        }

        if settings["skipCrds"] != true {
            flags.push("--include-crds".to_owned());
        }
        if settings["skipSchemaValidation"] == true {
            flags.push("--skip-schema-validation".to_owned());
        }
        if settings["skipTests"] == true {
            flags.push("--skip-tests".to_owned());
        }
        Ok(flags)
    }
}

/// Helm names each template in a comment above what it gave.
fn template_above(output: &str, offset: usize) -> String {
    let (_, from_name) = output[..offset]
        .rsplit_once("---\n# Source: ")
        .unwrap_or(("", "the chart"));
    from_name.lines().next().unwrap_or_default().to_owned()
}
