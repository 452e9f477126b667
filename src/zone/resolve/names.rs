//! Checks of the names that users choose. `collisions` checks the names that are made from them.

use std::fmt;

use crate::kube::names::{is_dns_label, is_dns_subdomain};
use crate::text::{Finding, Findings, Text, code};
use crate::zone::spec;

code! {
    pub INVALID_NAME {
        name: "invalid-name",
        severity: Error,
        waivable: false,
        finds: "A name in the spec has characters, or a length, that Kubernetes, Helm or a file \
                system would refuse.",
        why: "Names go unchanged into the names of objects and files.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { Staging_2: {} } } }
        ",
        fix: "Use lower-case letters, digits and `-`, with a letter or digit at each end.",
    }
}

code! {
    INVALID_CONSOLE_NAME {
        name: "invalid-console-name",
        severity: Error,
        waivable: false,
        finds: "In a zone with `console`, a name breaks the Cloud Pi Native console's own rules.",
        why: "The console could not have a zone, cluster, project or environment of that name.",
        example: "
            # zone.yaml
            console: {}
            projects: { shop: { environments: { pre-prod: {} } } }
        ",
        fix: "Choose a name that follows the rule in the message.",
    }
}

/// The parts of a zone that the console names too.
#[derive(Clone, Copy)]
pub enum Part {
    Zone,
    Cluster,
    Project,
    Environment,
}

/// Checks a name by Kubernetes' rules and, if the zone has the console, by the console's.
pub fn check_part(zone: &spec::Zone, part: Part, name: &Text, findings: &mut Findings) {
    if !check_dns_label(part, name, findings) {
        return;
    }
    let Some(console) = &zone.console else {
        return;
    };

    let (lengths, allows_hyphens, rule) = match part {
        Part::Zone => (1..=10, true, "at most 10 characters"),
        Part::Cluster => (1..=50, true, "at most 50 characters"),
        Part::Project => (2..=20, false, "2 to 20 letters and digits"),
        Part::Environment => (2..=11, false, "2 to 11 letters and digits"),
    };
    if !lengths.contains(&name.len()) || (name.contains('-') && !allows_hyphens) {
        findings.push(
            INVALID_CONSOLE_NAME
                .finding(format!("the console would refuse the {part} name `{name}`"))
                .at(&name.span)
                .also(&console.span, "its rules apply")
                .hint(format!("use {rule}")),
        );
    }
}

/// Returns whether the name is valid. `what` is the thing that it names.
pub fn check_dns_label(what: impl fmt::Display, name: &Text, findings: &mut Findings) -> bool {
    let is_valid = is_dns_label(name);
    if !is_valid {
        let hint = "use up to 63 of a-z, 0-9 and `-`, with a letter or digit at each end";
        findings.push(invalid(what, name).hint(hint));
    }
    is_valid
}

pub fn check_dns_subdomain(what: &str, name: &Text, findings: &mut Findings) {
    if !is_dns_subdomain(name) {
        let hint = "use a-z, 0-9, `-` and `.`, with a letter or digit at each end";
        findings.push(invalid(what, name).hint(hint));
    }
}

fn invalid(what: impl fmt::Display, name: &Text) -> Finding {
    INVALID_NAME
        .finding(format!("invalid {what} name `{}`", name.escape_debug()))
        .at(&name.span)
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Zone => "zone",
            Self::Cluster => "cluster",
            Self::Project => "project",
            Self::Environment => "environment",
        })
    }
}
