//! `retired`: consent to deletions, for what the spec no longer declares.

use super::values::INVALID_SETTING;
use crate::text::{Finding, Findings, Span, Text, code, is_within};
use crate::zone::model::{Retired, Zone};
use crate::zone::spec;

code! {
    pub RETIRED_BUT_DECLARED {
        name: "retired-but-declared",
        severity: Error,
        waivable: false,
        finds: "`retired` names something that the spec still declares.",
        why: "The consent would lie in wait, and let a later slip delete it unasked.",
        example: "
            # zone.yaml
            retired: { shop/dev: { reason: Merged into staging } }
        ",
        fix: "Remove its declaration in the same change, or remove the entry. A move to another \
              cluster or namespace needs `--allow-delete`.",
    }
}

/// Each holds something in every zone.
const ALWAYS_DECLARED: [&str; 3] = ["all", "argocd", "platform"];

/// `zone` has all but its entries.
pub fn resolve(spec: &spec::Zone, zone: &Zone, findings: &mut Findings) -> Vec<Retired> {
    if spec.retired.is_empty() {
        return Vec::new();
    }
    let declared = declared_names(spec, zone);

    let mut entries = Vec::new();
    for (name, entry) in spec.retired.iter() {
        let name = name.derive(name.trim_end_matches('/').to_owned());
        findings.ok_or_report(check_name(&name, &declared));
        if entry.reason.trim().is_empty() {
            let empty = INVALID_SETTING.finding("the reason is empty");
            findings.push(empty.at(&entry.reason.span).hint("say why it goes"));
        }
        if let Some(keep) = &entry.keep {
            findings.ok_or_report(check_can_be_kept(&name, &keep.span));
        }
        entries.push(Retired {
            name,
            reason: entry.reason.clone(),
            keeps_workloads: entry.keep.is_some(),
        });
    }
    findings.extend(
        entries
            .iter()
            .filter_map(|entry| contradiction(entry, &entries)),
    );
    entries
}

/// The error for an entry that deletes a part of what another keeps.
fn contradiction(entry: &Retired, entries: &[Retired]) -> Option<Finding> {
    if entry.keeps_workloads {
        return None;
    }
    let mut keeping = entries.iter().filter(|other| other.keeps_workloads);
    let whole = &keeping
        .find(|other| is_within(&entry.name, &other.name))?
        .name;
    let message = format!(
        "{} would be deleted, and all of {whole} is kept",
        entry.name
    );
    let finding = INVALID_SETTING.finding(message).at(&entry.name.span);
    Some(
        finding
            .also(&whole.span, "kept here")
            .hint("give each environment an entry of its own"),
    )
}

/// The name that would consent to the deletion of each thing in the spec, and where that stands.
fn declared_names<'a>(spec: &'a spec::Zone, zone: &'a Zone) -> Vec<(String, &'a Span)> {
    let mut names = Vec::new();
    for environment in &zone.environments {
        let reference = environment.reference();
        names.push((reference.clone(), &environment.name.span));
        for copy in environment
            .secrets
            .iter()
            .filter(|secret| secret.is_shared())
        {
            names.push((format!("{reference}/{}", copy.name), &copy.name.span));
        }
        for app in &environment.apps {
            names.push((environment.app_reference(app), &app.name.span));
        }
    }
    for cluster in &zone.clusters {
        names.push((format!("platform/{}", cluster.name), &cluster.name.span));
        for addon in &cluster.addons {
            names.push((cluster.addon_reference(addon), &addon.name.span));
        }
    }
    for secret in zone.secrets() {
        names.push((secret.reference.to_string(), &secret.name.span));
    }
    if let Some(console) = &spec.console {
        names.push(("console".to_owned(), &console.span));
    }
    names
}

fn check_name(name: &Text, declared: &[(String, &Span)]) -> Result<(), Finding> {
    let is_step = |step: &str| !step.is_empty() && !step.contains(['*', ' ', '\\']);
    if !name.split('/').all(is_step) || ALWAYS_DECLARED.contains(&name.as_str()) {
        return Err(INVALID_SETTING
            .finding(format!("`{}` cannot be retired", name.escape_debug()))
            .at(&name.span)
            .hint(
                "name one thing that goes, such as `shop`, `shop/dev` or `platform/main/falco`",
            ));
    }

    match declared.iter().find(|(known, _)| is_within(known, name)) {
        Some((known, span)) => Err(RETIRED_BUT_DECLARED
            .finding(format!("{name} is retired, and {known} is still declared"))
            .at(&name.span)
            .also(span, "declared here")
            .hint(match span.inclusion() {
                Some(by) => format!(
                    "it comes from {}: at {}, use one without it",
                    by.what,
                    span.asked_at()
                ),
                None => "remove one of the two".to_owned(),
            })),
        None => Ok(()),
    }
}

fn check_can_be_kept(name: &str, keep: &Span) -> Result<(), Finding> {
    let steps = Vec::from_iter(name.split('/'));
    let hint = match steps[..] {
        ["platform", ..] => "remove `keep`: a removed add-on keeps running anyway",
        ["all" | "argocd" | "console", ..] => "remove `keep`",
        [_] | [_, _] => return Ok(()),
        _ => "let go of the whole environment, since its network and its secrets are shared",
    };
    Err(INVALID_SETTING
        .finding("only a project or an environment can keep its workloads")
        .at(keep)
        .hint(hint))
}
