//! Where the value of a secret's key comes from.
//!
//! People type the secret itself in these fields by mistake, so findings conceal a faulty
//! `env` or `value`.

use std::ops::RangeInclusive;
use std::path::{Component, Path};

use crate::text::{Findings, Spanned, Text};
use crate::zone::model::Origin;
use crate::zone::resolve::project_file::{ZONE_FILE_ONLY, at_request};
use crate::zone::spec::{self, INVALID_SECRET_ORIGIN};

const GENERATED_LENGTHS: RangeInclusive<u32> = 8..=4096;

pub fn resolve(zone: &spec::Zone, spec: &spec::Origin, findings: &mut Findings) -> Spanned<Origin> {
    // The word `manual` is the one origin that is not a map.
    let Some(given) = &spec.given else {
        return Spanned::new(Origin::Manual, &spec.span);
    };

    let origin = match (&given.generate, &given.env, &given.file, &given.value) {
        (Some(length), None, None, None) => generated(length, findings),
        (None, Some(name), None, None) => from_variable(name, findings),
        (None, None, Some(path), None) => from_file(zone, path, findings),
        (None, None, None, Some(text)) => Origin::Value(text.value.clone()),
        _ => {
            if let Some(text) = &given.value {
                text.span.conceal();
            }
            findings.push(
                INVALID_SECRET_ORIGIN
                    .finding("a key needs exactly one source for its value")
                    .at(&spec.span)
                    .hint("give one of `generate`, `env`, `file` and `value`"),
            );
            Origin::Manual
        }
    };
    Spanned::new(origin, &spec.span)
}

fn generated(length: &Spanned<u32>, findings: &mut Findings) -> Origin {
    if !GENERATED_LENGTHS.contains(&length.value) {
        findings.push(
            INVALID_SECRET_ORIGIN
                .finding("invalid length")
                .at(&length.span)
                .hint("generate 8 to 4096 characters; 32 is a good number"),
        );
    }
    Origin::Generate(length.value)
}

fn from_variable(name: &Text, findings: &mut Findings) -> Origin {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if name.is_empty() || !name.bytes().all(is_allowed) {
        name.span.conceal();
        findings.push(
            INVALID_SECRET_ORIGIN
                .finding("invalid variable name")
                .at(&name.span)
                .hint("give the variable's name, with no `$`"),
        );
    }
    Origin::Env(name.value.clone())
}

/// Only zone.yaml may name a file outside the repository. Otherwise a project could have the build
/// machine's files delivered to its pods.
fn from_file(zone: &spec::Zone, path: &Text, findings: &mut Findings) -> Origin {
    let is_inside_repository = Path::new(path.as_str())
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if !is_inside_repository && zone.is_asked_by_project(&path.span) {
        let outside =
            ZONE_FILE_ONLY.finding("only zone.yaml may seal a file from outside the repository");
        let hint = "use `manual` and `zonegen secret set --from-file`";
        findings.push(at_request(outside, &path.span).hint(hint));
    }
    Origin::File(path.value.clone())
}
