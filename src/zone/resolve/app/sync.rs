//! Argo CD's own settings of an app: `syncOptions` and `ignoreDifferences`.

use serde_json::{Value, json};

use crate::kube::application::FAIL_ON_SHARED;
use crate::text::{Finding, Findings, Spanned, Text, code};
use crate::zone::resolve::layers::Layers;
use crate::zone::resolve::values::INVALID_SETTING;
use crate::zone::spec::{self, IgnoredDifference};

code! {
    REFUSED_SYNC_OPTION {
        name: "refused-sync-option",
        severity: Error,
        waivable: false,
        finds: "`syncOptions` has an option that lowers one of zonegen's guards, or one that Argo CD \
                does not know.",
        why: "It could take over or delete what is not the app's. An unknown one would do nothing, \
              and Argo CD would not say so.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { syncOptions: [Replace=true] } } } }
        ",
        fix: "Remove or correct it. An option that one object needs can be an annotation of that \
              object.",
    }
}

const ALLOWED: [&str; 15] = [
    "ApplyOutOfSyncOnly=false",
    "ApplyOutOfSyncOnly=true",
    "ClientSideApplyMigration=false",
    "ClientSideApplyMigration=true",
    "PruneLast=false",
    "PruneLast=true",
    "PrunePropagationPolicy=background",
    "PrunePropagationPolicy=foreground",
    "PrunePropagationPolicy=orphan",
    "RespectIgnoreDifferences=false",
    "RespectIgnoreDifferences=true",
    "ServerSideApply=false",
    "ServerSideApply=true",
    "SkipDryRunOnMissingResource=false",
    "SkipDryRunOnMissingResource=true",
];

/// These say what holds anyway, and are not written.
const IMPLIED: [&str; 5] = [
    "CreateNamespace=false",
    FAIL_ON_SHARED,
    "Force=false",
    "Replace=false",
    "Validate=true",
];

/// Each with what it would do.
const REFUSED: [(&str, &str); 9] = [
    (
        "CreateNamespace=true",
        "make the namespace without its Pod Security level or its policies",
    ),
    (
        "Delete=confirm",
        "hold up the environment's removal until someone confirms it",
    ),
    (
        "Delete=false",
        "leave the app's objects running, unmanaged, once it is removed",
    ),
    (
        "FailOnSharedResource=false",
        "let the app take over the namespace's policies",
    ),
    (
        "Force=true",
        "delete and recreate objects, volume claims included",
    ),
    (
        "Prune=confirm",
        "hang each sync that prunes, until someone confirms it",
    ),
    (
        "Prune=false",
        "leave the app out of sync for good once an object leaves its source",
    ),
    (
        "Replace=true",
        "overwrite what controllers have set, and fail on volume claims",
    ),
    ("Validate=false", "drop misspelt fields in silence"),
];

/// The nearest level's, which replace the others.
pub fn options(layers: &Layers<spec::App>, findings: &mut Findings) -> Vec<Text> {
    let mut options: Vec<Text> = Vec::new();
    for option in layers.nearest_list(|level| &level.sync_options) {
        if IMPLIED.contains(&option.as_str()) {
            continue;
        }
        if !ALLOWED.contains(&option.as_str()) {
            findings.push(refusal(option));
        } else if let Some(earlier) = options
            .iter()
            .find(|earlier| name_of(earlier) == name_of(option))
        {
            let twice = INVALID_SETTING.finding(format!("`{}` is given twice", name_of(option)));
            findings.push(
                twice
                    .at(&option.span)
                    .also(&earlier.span, "")
                    .hint("keep one"),
            );
        } else {
            options.push(option.clone());
        }
    }
    options
}

fn name_of(option: &str) -> &str {
    option.split_once('=').map_or(option, |(name, _)| name)
}

fn refusal(option: &Text) -> Finding {
    match REFUSED.iter().find(|(refused, _)| *refused == option.value) {
        Some((_, harm)) => REFUSED_SYNC_OPTION
            .finding(format!("`{option}` would {harm}"))
            .at(&option.span)
            .hint("remove it"),
        None => REFUSED_SYNC_OPTION
            .finding(format!("unknown sync option `{}`", option.escape_debug()))
            .at(&option.span)
            .suggest(option, ALLOWED),
    }
}

/// The project's, then the environment's.
pub fn ignored_differences(
    layers: &Layers<spec::App>,
    findings: &mut Findings,
) -> Vec<Spanned<Value>> {
    let mut entries = Vec::new();
    for ignored in layers.iter().flat_map(|level| &level.ignore_differences) {
        findings.ok_or_report(check_fields(ignored));
        entries.push(ignored.derive(to_value(ignored)));
    }
    entries
}

fn check_fields(ignored: &Spanned<IgnoredDifference>) -> Result<(), Finding> {
    if lists_of(ignored).iter().all(|(_, list)| list.is_empty()) {
        return Err(INVALID_SETTING
            .finding("this names no field to ignore")
            .at(&ignored.span)
            .hint("add `jsonPointers`, `jqPathExpressions` or `managedFieldsManagers`"));
    }
    match ignored
        .json_pointers
        .iter()
        .find(|pointer| !pointer.starts_with('/'))
    {
        Some(pointer) => Err(INVALID_SETTING
            .finding("this is not a JSON pointer")
            .at(&pointer.span)
            .hint("write it as `/spec/replicas`")),
        None => Ok(()),
    }
}

fn lists_of(ignored: &IgnoredDifference) -> [(&str, &[Text]); 3] {
    [
        ("jsonPointers", &ignored.json_pointers),
        ("jqPathExpressions", &ignored.jq_path_expressions),
        ("managedFieldsManagers", &ignored.managed_fields_managers),
    ]
}

/// Argo CD drops an empty field, and the parent would then be out of sync for good.
fn to_value(ignored: &IgnoredDifference) -> Value {
    let texts = [
        ("group", ignored.group.as_ref()),
        ("kind", Some(&ignored.kind)),
        ("name", ignored.name.as_ref()),
        ("namespace", ignored.namespace.as_ref()),
    ];

    let mut entry = json!({});
    for (field, text) in texts {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            entry[field] = text.as_str().into();
        }
    }
    for (field, list) in lists_of(ignored) {
        if !list.is_empty() {
            entry[field] = list.iter().map(|item| item.as_str()).collect();
        }
    }
    entry
}
