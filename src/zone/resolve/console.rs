//! The Cloud Pi Native console, and what its charts need that the zone may lack.

use super::{Context, values};
use crate::text::{Findings, RepositoryId, code};
use crate::zone::model::{Cluster, Console, Target, Zone};

code! {
    CONSOLE_LACKS_VAULT {
        name: "console-lacks-vault",
        severity: Warning,
        waivable: true,
        finds: "The zone has a `console`, and one of its clusters has no `vso` add-on, or one with \
                no `address`.",
        why: "Every environment of the console holds a VaultAuth. It does not sync without the \
              operator, and gets no secret without Vault's address, unless the console gives one.",
        example: "
            # zone.yaml
            console: {}
        ",
        fix: "Add `vso: {options: {address: URL}}` to the cluster's `addons`. Waive this if the \
              operator is installed in another way, or the console does not deploy there.",
    }
}

code! {
    CONSOLE_CHARTS_MIRRORED {
        name: "console-charts-mirrored",
        severity: Warning,
        waivable: true,
        finds: "The console's charts come from a mirror.",
        why: "The chart dso-env has GitHub's URL written into it as the source of dso-ns, so in an \
              air gap no namespace of the console is made.",
        example: "
            # zone.yaml
            console: {}
            mirrors: { 'https://github.com/cloud-pi-native': 'https://git.example.com/mirror' }
        ",
        fix: "In the mirror, replace that URL in application-env.yaml and project-env.yaml of \
              charts/dso-env/templates, at each tag that the console uses. Then waive this.",
    }
}

pub fn resolve(context: &Context, target: &Target, findings: &mut Findings) -> Option<Console> {
    let console = context.spec.console.as_ref()?;
    for url in console.repo.iter().chain(&console.charts) {
        values::check_repo(url, findings);
    }

    let repo = match &console.repo {
        Some(repo) => repo.clone(),
        None => console.derive(target.repo.value.clone()),
    };
    let revision = if repo.value == target.repo.value {
        target.branch.clone()
    } else {
        "HEAD".to_owned()
    };
    let charts = match &console.charts {
        Some(charts) => charts.as_str(),
        None => Console::UPSTREAM_CHARTS,
    };
    Some(Console {
        repo,
        revision,
        charts: context.mirrors.url(charts),
        close_egress: console.close_egress.unwrap_or(false),
    })
}

pub fn warn_of_unmet_needs(zone: &Zone, findings: &mut Findings) {
    let Some(console) = &zone.console else {
        return;
    };
    if RepositoryId::of(&console.charts) != RepositoryId::of(Console::UPSTREAM_CHARTS) {
        findings.push(
            CONSOLE_CHARTS_MIRRORED
                .finding("the console's chart dso-env fetches dso-ns from GitHub, mirror or not")
                .at(&console.repo.span)
                .hint(Console::MIRROR_ADVICE),
        );
    }

    for cluster in &zone.clusters {
        let Some(lack) = lack_of_vault(cluster) else {
            continue;
        };
        let finding = CONSOLE_LACKS_VAULT
            .finding(format!(
                "the console needs {lack} on cluster `{}`",
                cluster.name
            ))
            .at(&cluster.name.span)
            .hint("give its `addons` `vso: {options: {address: URL}}`");
        if !finding.is_waived_by(&cluster.waivers) {
            findings.push(finding);
        }
    }
}

fn lack_of_vault(cluster: &Cluster) -> Option<&'static str> {
    let Some(chart) = cluster.addon("vso").and_then(|vso| vso.charts.first()) else {
        return Some("the Vault Secrets Operator");
    };
    let has_address = chart.values["defaultVaultConnection"]["enabled"] == true;
    (!has_address).then_some("Vault's address")
}
