//! Tera templates that make YAML. They see their context and nothing else: no file, variable,
//! clock or secret.

mod filters;
mod limits;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;
use tera::{ErrorKind, Tera};

use self::limits::{BoundedOutput, MAX_OUTPUT_MIB};
use crate::text::yaml::{self, Node};
use crate::text::{Context, Finding, Result, Source, Span, Spanned, Text, code};

code! {
    INVALID_TEMPLATE {
        name: "invalid-template",
        severity: Error,
        waivable: false,
        finds: "A template has a syntax error, uses a variable, filter or function that does not \
                exist, or makes too much output.",
        why: "It cannot be rendered, so the build would lack its manifests.",
        example: "
            # zone.yaml
            overlays: [owner]
            # overlays/owner/overlay.yaml
            resources: [owner.yaml.tera]
            # overlays/owner/owner.yaml.tera
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: owner }
            data: { project: {{ projet.name | yaml }} }
        ",
        fix: "Correct the template, or set the variable under `vars`. Put braces that are meant \
              for Argo CD or Helm between `{% raw %}` and `{% endraw %}`.",
    }
}

code! {
    UNQUOTED_VARIABLE {
        name: "unquoted-variable",
        severity: Error,
        waivable: false,
        finds: "A template prints a variable with no filter, and its text holds YAML syntax such \
                as a line break, a quote or `: `.",
        why: "The text would change the shape of the manifest, so whoever sets the variable could \
              add fields or objects.",
        example: r#"
            # zone.yaml
            overlays: [owner]
            vars: { owner: "team: shop" }
            # overlays/owner/overlay.yaml
            resources: [owner.yaml.tera]
            # overlays/owner/owner.yaml.tera
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: owner }
            data:
              owner: {{ vars.owner }}
        "#,
        fix: "Write `{{ name | yaml }}`, or `{{ name | safe }}` if the text is meant as YAML.",
    }
}

/// Matches a variable that is printed with no filter, as in `{{ vars.name }}`, and captures its
/// path. It is never `None`: the pattern is fixed, and the tests run the example of
/// [`UNQUOTED_VARIABLE`], which needs it.
static UNFILTERED_VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{-? *([A-Za-z0-9_.]+) *-?\}\}").ok());

pub struct Template {
    tera: Tera,
    source: Arc<Source>,
    /// The dotted path of each variable that is printed with no filter.
    unfiltered: Vec<Text>,
}

impl Template {
    pub fn new(source: Source) -> Result<Self> {
        let source = Arc::new(source);

        let mut tera = Tera::default();
        // Turns escaping off, since Tera's is for HTML.
        tera.autoescape_on(Vec::<&str>::new());
        filters::register(&mut tera);
        tera.register_function("range", limits::range);
        tera.add_raw_template(source.name(), source.text())
            .map_err(|fault| finding_from_error(&fault, &source))?;

        Ok(Self {
            tera,
            unfiltered: unfiltered_variables(&source),
            source,
        })
    }

    /// The documents that the template makes. Their positions are in the rendered text.
    pub fn render(&self, context: &Value) -> Result<Vec<Node>> {
        let name = self.source.name();
        let context =
            tera::Context::from_serialize(context).context(|| format!("cannot render {name}"))?;

        let mut output = BoundedOutput::default();
        limits::reset_range_steps();
        self.tera
            .render_to(name, &context, &mut output)
            .map_err(|fault| finding_from_error(&fault, &self.source))?;

        let rendered = Source::decode(format!("{name} (as rendered)"), output.into_bytes())?;
        yaml::parse(rendered)
    }

    /// Renders a user's template. Unlike [`Self::render`], it refuses a variable that is printed
    /// with no filter and holds YAML syntax.
    pub fn render_strictly(&self, context: &Value) -> Result<Vec<Node>> {
        for path in &self.unfiltered {
            // A path that leads nowhere gives null. Tera reports that itself, if it is an error.
            let value = path.split('.').fold(context, |parent, key| &parent[key]);
            if value.as_str().is_some_and(holds_yaml_syntax) {
                let message = format!("`{path}` holds text that YAML would take for syntax");
                let hint = format!("write `{{{{ {path} | yaml }}}}`, or `| safe` if that is meant");
                let unquoted = UNQUOTED_VARIABLE.finding(message).at(&path.span);
                return Err(unquoted.hint(hint).into());
            }
        }
        self.render(context)
    }
}

fn unfiltered_variables(source: &Arc<Source>) -> Vec<Text> {
    let Some(pattern) = UNFILTERED_VARIABLE.as_ref() else {
        return Vec::new();
    };
    pattern
        .captures_iter(source.text())
        .filter_map(|captures| captures.get(1))
        .map(|path| Spanned::new(path.as_str().to_owned(), &Span::new(source, path.range())))
        .collect()
}

fn holds_yaml_syntax(text: &str) -> bool {
    text.starts_with(['&', '*', '!', '|', '>', '#'])
        || text.contains(['\n', '"', '\'', '{', '}', '[', ']', ',', '\\'])
        || text.contains(": ")
        || text.contains(" #")
}

/// Tera's error as a finding that points into the template.
fn finding_from_error(fault: &tera::Error, source: &Arc<Source>) -> Finding {
    match fault.kind() {
        ErrorKind::SyntaxError(report) => INVALID_TEMPLATE
            .finding(report.message())
            .at(&Span::new(source, report.span().range.clone()))
            .hint("braces meant for Argo CD or Helm go between {% raw %} and {% endraw %}"),
        ErrorKind::RenderingError(report) => INVALID_TEMPLATE
            .finding(report.message())
            .at(&Span::new(source, report.span().range.clone()))
            .hint("correct the template, or the values that it is given"),
        ErrorKind::Io(_) => {
            let message = format!("this template makes more than {MAX_OUTPUT_MIB} MiB");
            INVALID_TEMPLATE
                .finding(message)
                .at(&Span::new(source, 0..0))
                .hint("check its loops")
        }
        _ => finding_from_printed_error(&fault.to_string(), source),
    }
}

/// Makes a finding of Tera's printed `report`, at the line in its `--> NAME:LINE:COLUMN`, or else
/// at line 1. Tera gives the position of an unknown function, filter or file in no other way.
fn finding_from_printed_error(report: &str, source: &Arc<Source>) -> Finding {
    let headline = report.lines().next().unwrap_or_default();
    let line = reported_line(report, source.name()).unwrap_or(1);
    let hint = "a template has Tera's filters, `yaml`, `quote` and `base64`, \
                and no file, variable or clock";

    INVALID_TEMPLATE
        .finding(headline.trim_start_matches("error: "))
        .at(&Span::new(source, range_of_line(source.text(), line)))
        .hint(hint)
}

fn reported_line(report: &str, name: &str) -> Option<usize> {
    let (_, position) = report.split_once(&format!("--> {name}:"))?;
    position.split(':').next()?.parse().ok()
}

fn range_of_line(text: &str, line: usize) -> Range<usize> {
    let lines_before = text.split_inclusive('\n').take(line.saturating_sub(1));
    let start = lines_before.map(str::len).sum();
    let length = text[start..].lines().next().map_or(0, str::len);
    start..start + length
}
