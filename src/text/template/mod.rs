//! Tera templates that make YAML. They see their context and nothing else: no file, variable,
//! clock or secret.
//!
//! Two things are added to Tera: [`limits`] on what a template may use, and a check by [`masking`]
//! that the text which it prints stays text. Both work through the calls that [`instrument`] adds.

mod fault;
mod filters;
mod instrument;
mod limits;
mod masking;
mod tags;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tera::Tera;

use self::instrument::Instrumented;
use self::limits::BoundedOutput;
use self::masking::{Masking, Trace};
use crate::text::credentials::redact_values_of;
use crate::text::yaml::{self, Node};
use crate::text::{Context, Finding, Result, Source, Span, code};

code! {
    UNQUOTED_VARIABLE {
        name: "unquoted-variable",
        severity: Error,
        waivable: false,
        finds: "A template prints text that YAML would not read as that text in that place, such \
                as a line break, a quote, ` #`, `: ` or `null`.",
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

pub struct Template {
    tera: Tera,
    source: Arc<Source>,
    instrumented: Instrumented,
    /// The limit that a rendering has passed. The build fails, so no other environment spends the
    /// time to reach it again.
    exceeded: OnceLock<Finding>,
}

struct Rendering {
    documents: Result<Vec<Node>>,
    trace: Trace,
}

impl Template {
    pub fn new(source: Source) -> Result<Self> {
        let source = Arc::new(source);

        // The text is first read as it was typed, for Tera to report any mistake in it.
        let as_typed = Instrumented::default();
        compile(&source, &as_typed)?;

        let instrumented = Instrumented::new(source.text());
        Ok(Self {
            tera: compile(&source, &instrumented)?,
            source,
            instrumented,
            exceeded: OnceLock::new(),
        })
    }

    /// The documents that the template makes. Their positions are in the rendered text.
    pub fn render(&self, context: &Value) -> Result<Vec<Node>> {
        let masked_prints = self.render_with(Masking::Prints, context);
        if !masked_prints.trace.has_effect {
            return masked_prints.documents;
        }
        let real = self.render_with(Masking::Off, context);
        if masked_prints.agrees_with(&real) {
            return real.documents;
        }

        // Some text was read as syntax. That is as it should be if the text is the template's own.
        let context = masking::mask_context(context);
        let render =
            |unmasked_print| self.render_with(Masking::Context { unmasked_print }, &context);
        let masked_context = render(None);
        let is_broken_anyway = [&real, &masked_prints, &masked_context]
            .iter()
            .all(|rendering| rendering.documents.is_err());
        if is_broken_anyway || masked_context.agrees_with(&real) {
            return real.documents;
        }
        self.require_within_limits()?;

        let mut suspects = masked_context.trace.prints.iter().copied();
        let culprit = suspects.find(|&print| !masked_context.agrees_with(&render(Some(print))));
        let culprit = culprit.or(masked_prints.trace.prints.first().copied());
        Err(self.unquoted(culprit.unwrap_or(0)).into())
    }

    fn render_with(&self, masking: Masking, context: &Value) -> Rendering {
        let (documents, trace) = masking::with(masking, || self.documents(context));
        Rendering { documents, trace }
    }

    fn documents(&self, values: &Value) -> Result<Vec<Node>> {
        self.require_within_limits()?;
        let name = self.source.name();
        let context =
            tera::Context::from_serialize(values).context(|| format!("cannot render {name}"))?;

        let mut output = BoundedOutput::default();
        limits::reset();
        if let Err(fault) = self.tera.render_to(name, &context, &mut output) {
            let mut finding = fault::finding(&fault, &self.source, &self.instrumented);
            finding.message = redact_values_of(values, &finding.message);
            if limits::is_exceeded() {
                self.exceeded.get_or_init(|| finding.clone());
            }
            return Err(finding.into());
        }

        let rendered = Source::decode(format!("{name} (as rendered)"), output.into_bytes())?;
        yaml::parse(rendered.rendered_from(&self.source))
    }

    fn require_within_limits(&self) -> Result<()> {
        match self.exceeded.get() {
            Some(finding) => Err(finding.clone().into()),
            None => Ok(()),
        }
    }

    fn unquoted(&self, print: usize) -> Finding {
        let range = self.instrumented.prints.get(print).cloned();
        let span = Span::new(&self.source, range.unwrap_or_default());
        let expression = span.text();

        let hint = if expression.ends_with("yaml") || expression.ends_with("quote") {
            "remove the quotes around it: the filter adds its own\n\
             to put other text before it, write `{{ (\"text \" ~ value) | yaml }}`"
                .to_owned()
        } else if expression.contains(' ') {
            format!("write `{{{{ ({expression}) | yaml }}}}`, or `| safe` if that is meant")
        } else {
            format!("write `{{{{ {expression} | yaml }}}}`, or `| safe` if that is meant")
        };
        UNQUOTED_VARIABLE
            .finding(format!(
                "`{expression}` holds text that YAML would take for syntax"
            ))
            .at(&span)
            .hint(hint)
    }
}

impl Rendering {
    fn agrees_with(&self, real: &Self) -> bool {
        match (&self.documents, &real.documents) {
            (Ok(masked), Ok(real)) => masking::are_same(masked, real),
            _ => false,
        }
    }
}

fn compile(source: &Arc<Source>, changes: &Instrumented) -> Result<Tera, Finding> {
    let mut tera = Tera::default();
    // Turns escaping off, since Tera's is for HTML.
    tera.autoescape_on(Vec::<&str>::new());
    filters::register(&mut tera);
    limits::register(&mut tera, &changes.filters);
    tera.add_raw_template(source.name(), &changes.apply_to(source.text()))
        .map_err(|fault| fault::finding(&fault, source, changes))?;
    Ok(tera)
}
