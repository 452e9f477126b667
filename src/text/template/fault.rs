//! Turns Tera's errors into findings that point into the template.

use std::ops::Range;
use std::sync::Arc;

use tera::{ErrorKind, ReportError};

use super::instrument::Instrumented;
use super::limits::{self, MAX_OUTPUT_MIB};
use crate::text::{Finding, Source, Span, code};

code! {
    INVALID_TEMPLATE {
        name: "invalid-template",
        severity: Error,
        waivable: false,
        finds: "A template has a syntax error, uses a variable, filter or function that does not \
                exist, or passes a limit on its loops, values or output.",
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

/// `changes` are those that were made to the `source` before Tera read it.
pub fn finding(fault: &tera::Error, source: &Arc<Source>, changes: &Instrumented) -> Finding {
    let at_its_place = |report: &ReportError| {
        let Range { start, end } = report.span().range;
        let range = changes.original_position(start)..changes.original_position(end);
        let finding = INVALID_TEMPLATE.finding(report.message());
        finding.at(&Span::new(source, range))
    };

    match fault.kind() {
        ErrorKind::SyntaxError(report) => at_its_place(report)
            .hint("braces meant for Argo CD or Helm go between {% raw %} and {% endraw %}"),
        ErrorKind::RenderingError(report) if limits::is_exceeded() => {
            at_its_place(report).hint("check its loops")
        }
        ErrorKind::RenderingError(report) => {
            at_its_place(report).hint("correct the template, or the values that it is given")
        }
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
