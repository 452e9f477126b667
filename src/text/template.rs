//! Tera templates that make YAML. They see their context and nothing else: no file, variable, clock or secret.

use std::cell::Cell;
use std::io::{self, Write};

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::Value;
use tera::{ErrorKind, Kwargs, State, Tera, TeraResult};

use crate::text::yaml::{self, Node};
use crate::text::{Context, Finding, Result, Source, Span, error};

const MAX_OUTPUT_MIB: usize = 8;
const MAX_RANGE_STEPS: u64 = 1_000_000;

static BARE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{-? *([A-Za-z0-9_.]+) *-?\}\}").ok());

thread_local! {
    /// The steps that `range` has handed out in this thread's current rendering.
    static RANGE_STEPS: Cell<u64> = const { Cell::new(0) };
}

pub struct Template {
    tera: Tera,
    source: Arc<Source>,
    name: String,
    /// Each variable that is printed with no filter.
    bare: Vec<(String, Span)>,
}

impl Template {
    pub fn new(source: Source) -> Result<Self> {
        let source = Arc::new(source);
        let name = Span::new(&source, 0..0).file().to_owned();
        let found = BARE
            .iter()
            .flat_map(|bare| bare.captures_iter(source.text()))
            .filter_map(|found| found.get(1));
        let bare = found
            .map(|path| (path.as_str().to_owned(), Span::new(&source, path.range())))
            .collect();
        let mut template = Self {
            tera: Tera::default(),
            source,
            name,
            bare,
        };
        template.tera.autoescape_on(Vec::<&str>::new());
        template.tera.register_filter("yaml", yaml_filter);
        template.tera.register_filter("quote", quote_filter);
        template
            .tera
            .register_filter("base64", |text: &str, _: Kwargs, _: &State| {
                BASE64_STANDARD.encode(text)
            });
        template.tera.register_function("range", bounded_range);
        let added = template
            .tera
            .add_raw_template(&template.name, template.source.text());
        added.map_err(|fault| template.explain(&fault))?;
        Ok(template)
    }

    /// The documents that the template makes. Their positions are in the rendered text.
    pub fn render(&self, context: &Value) -> Result<Vec<Node>> {
        let context = tera::Context::from_serialize(context)
            .context(|| format!("cannot render {}", self.name))?;
        let mut output = Bounded(Vec::new());
        RANGE_STEPS.set(0);
        self.tera
            .render_to(&self.name, &context, &mut output)
            .map_err(|fault| self.explain(&fault))?;
        yaml::parse(Source::decode(
            format!("{} (as rendered)", self.name),
            output.0,
        )?)
    }

    /// As [`Self::render`], for users' templates: a bare `{{ name }}` may not put YAML syntax into the output.
    pub fn render_strictly(&self, context: &Value) -> Result<Vec<Node>> {
        for (path, span) in &self.bare {
            let text = path
                .split('.')
                .fold(context, |value, key| &value[key])
                .as_str()
                .unwrap_or_default();
            if text.contains(['\n', '"', '\'', '{', '}', '[', ']', ',', '\\'])
                || [": ", " #"].iter().any(|mark| text.contains(mark))
                || text.starts_with(['&', '*', '!', '|', '>', '#'])
            {
                let hint = format!("write `{{{{ {path} | yaml }}}}`, or `| safe` if that is meant");
                return Err(error(format!(
                    "`{path}` holds text that YAML would take for syntax"
                ))
                .at(span)
                .hint(hint)
                .into());
            }
        }
        self.render(context)
    }

    fn explain(&self, fault: &tera::Error) -> Finding {
        match fault.kind() {
            ErrorKind::SyntaxError(report) => error(report.message())
                .at(&Span::new(&self.source, report.span().range.clone()))
                .hint("braces meant for Argo CD or Helm go between {% raw %} and {% endraw %}"),
            ErrorKind::RenderingError(report) => error(report.message())
                .at(&Span::new(&self.source, report.span().range.clone()))
                .hint("correct the template, or the values that it is given"),
            ErrorKind::Io(_) => error(format!(
                "this template makes more than {MAX_OUTPUT_MIB} MiB"
            ))
            .at(&Span::new(&self.source, 0..0))
            .hint("check its loops"),
            _ => self.explain_text(&fault.to_string()),
        }
    }

    /// Tera gives an unknown function, filter or file only as finished text, with `--> NAME:LINE:COLUMN` in it.
    fn explain_text(&self, report: &str) -> Finding {
        let line = report
            .split_once(&format!("--> {}:", self.name))
            .and_then(|it| it.1.split(':').next()?.parse().ok());
        let before = self
            .source
            .text()
            .split_inclusive('\n')
            .take(line.unwrap_or(1_usize).saturating_sub(1));
        let start = before.map(str::len).sum();
        let end = start
            + self.source.text()[start..]
                .lines()
                .next()
                .map_or(0, str::len);
        error(report.lines().next().unwrap_or_default().trim_start_matches("error: "))
            .at(&Span::new(&self.source, start..end))
            .hint("a template has Tera's filters, `yaml`, `quote` and `base64`, and no file, variable or clock")
    }
}

/// Any value as one line of YAML.
fn yaml_filter(value: &tera::Value, _: Kwargs, _: &State) -> TeraResult<String> {
    if value.is_undefined() {
        return Err(tera::Error::message("this value is not defined"));
    }
    serde_json::to_value(value)
        .map(|value| yaml::emit_inline(&value))
        .map_err(tera::Error::message)
}

/// A scalar as a YAML string, for labels and other places that take nothing else.
fn quote_filter(value: &tera::Value, arguments: Kwargs, state: &State) -> TeraResult<String> {
    let line = yaml_filter(value, arguments, state)?;
    Ok(if line.starts_with('"') {
        line
    } else {
        yaml::emit_inline(&line.into())
    })
}

/// Tera's `range`, with one budget for a whole rendering so that nested loops end too.
fn bounded_range(arguments: Kwargs, _: &State) -> TeraResult<Vec<i64>> {
    let (start, end) = (
        arguments.get::<i64>("start")?.unwrap_or(0),
        arguments.must_get::<i64>("end")?,
    );
    let step = arguments.get::<usize>("step_by")?.unwrap_or(1).max(1);
    let steps = end.saturating_sub(start).max(0).unsigned_abs() / step as u64;
    RANGE_STEPS.set(RANGE_STEPS.get().saturating_add(steps));
    if RANGE_STEPS.get() > MAX_RANGE_STEPS {
        return Err(tera::Error::message(format!(
            "`range` is limited to {MAX_RANGE_STEPS} steps in all"
        )));
    }
    Ok((start..end).step_by(step).collect())
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_MIB << 20 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
