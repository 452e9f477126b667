//! Whether Argo CD can find a chart in a Helm repository or a registry, and fetch what it depends
//! on. Apps and add-ons both name such charts.

use super::values;
use crate::text::{Finding, Findings, Span, Text, code};
use crate::zone::model::Location;
use crate::zone::spec::{self, CredentialType};

code! {
    UNRESOLVABLE_CHART {
        name: "unresolvable-chart",
        severity: Error,
        waivable: true,
        finds: "A `chart` has a branch for its version, or its `repo` is an IP address with a port \
                and no scheme.",
        why: "Argo CD cannot fetch the chart, so the Application never syncs.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  web: { source: { repo: https://charts.example.com, chart: web, revision: main } }
        ",
        fix: "Give a version such as `1.2.3` or `1.x`, or use `path` for a chart in git. Start a \
              registry's address with `oci://`, or give Argo CD a repository Secret with \
              `enableOCI` and waive this.",
    }
}

code! {
    AMBIGUOUS_CHART_MIRROR {
        name: "ambiguous-chart-mirror",
        severity: Warning,
        waivable: true,
        finds: "A mirror sends a chart to an `oci://` URL that ends in the chart's name.",
        why: "Such a URL is taken for the chart's own. If it is that of the folder around the \
              chart, Argo CD does not find it.",
        example: "
            # zone.yaml
            mirrors: { 'https://kyverno.github.io/kyverno': 'oci://harbor.example.com/kyverno' }
            clusters: { main: { addons: { kyverno: {} } } }
        ",
        fix: "If the chart is inside that folder, add its name to the mirror's URL once more. \
              Otherwise waive this.",
    }
}

code! {
    CREDENTIAL_NOT_FOR_CHARTS {
        name: "credential-not-for-charts",
        severity: Warning,
        waivable: true,
        finds: "One of a chart's `dependencies` is covered only by a credential whose `type` is \
                `git`, which is the default, or whose `url` starts with `oci://`.",
        why: "Argo CD lends neither to a chart's dependency, so a private repository \
              answers 401.",
        example: "
            # zone.yaml
            argocd:
              credentials: { nexus: { url: https://nexus.example.com/, token: manual } }
            projects:
              shop: { apps: { api: { source: { dependencies: [https://nexus.example.com/c] } } } }
        ",
        fix: "Give the credential `type: helm`. For a registry, give it `type: oci` and a `url` \
              with no scheme.",
    }
}

/// `chart` is where Argo CD is sent, and `upstream` its repository before mirrors.
pub fn check_repo(chart: Location, upstream: &str, span: &Span, findings: &mut Findings) {
    let Location { repo, name, .. } = chart;
    if is_address_with_port(repo) {
        let message = "Argo CD does not take an address with a port for a registry";
        let hint = format!("write it as `oci://{repo}`");
        findings.push(refusal(message, span).hint(hint));
    }
    if chart.is_named_by_url() && repo != upstream {
        findings.push(
            AMBIGUOUS_CHART_MIRROR
                .finding(format!("`{repo}` is taken for the chart {name} itself"))
                .at(span)
                .hint(format!(
                    "if the chart is at `{repo}/{name}`, write that in `mirrors`"
                )),
        );
    }
}

pub fn check_version(chart: Location, version: &Text, findings: &mut Findings) {
    // Under `oci://`, any tag will do.
    if !chart.has_oci_scheme() && !is_version_range(version) && !version.starts_with("sha256:") {
        let hint = "write one such as `1.2.3` or `1.x`; for a chart in git, use `path` for `chart`";
        findings.push(refusal("this is not a chart's version", &version.span).hint(hint));
    }
}

fn refusal(message: &str, span: &Span) -> Finding {
    UNRESOLVABLE_CHART.finding(message).at(span)
}

/// The URLs that an AppProject must allow for a chart's `dependencies`. Argo CD lends a credential
/// only if the credential's own URL is among them.
pub fn dependency_repos(
    argocd: &spec::ArgoCd,
    dependencies: &[Text],
    findings: &mut Findings,
) -> Vec<Text> {
    let mut repos = Vec::new();
    for dependency in dependencies {
        values::check_repo(dependency, findings);
        // Argo CD knows a dependency's registry, and so its credential, without the scheme.
        let url = without_oci_scheme(dependency);
        repos.push(dependency.derive(url.to_owned()));

        let all = argocd.credentials.iter().map(|(_, credential)| credential);
        let (lent, withheld): (Vec<_>, Vec<_>) = all
            .filter(|credential| url.starts_with(without_oci_scheme(&credential.url)))
            .partition(|credential| is_lent_to_dependencies(credential));
        repos.extend(lent.iter().map(|credential| credential.url.clone()));

        if let ([], Some(credential)) = (&lent[..], withheld.first()) {
            let hint = if url == dependency.value {
                "give it `type: helm`"
            } else {
                "add a credential with `type: oci` whose `url` has no `oci://`"
            };
            findings.push(
                CREDENTIAL_NOT_FOR_CHARTS
                    .finding("Argo CD will fetch this dependency without signing in")
                    .at(&dependency.span)
                    .also(&credential.url.span, "it does not lend this credential")
                    .hint(hint),
            );
        }
    }
    repos
}

fn is_lent_to_dependencies(credential: &spec::Credential) -> bool {
    let is_for_charts = matches!(
        credential.r#type,
        Some(CredentialType::Helm | CredentialType::Oci)
    );
    is_for_charts && !credential.url.starts_with("oci://")
}

fn without_oci_scheme(url: &str) -> &str {
    url.strip_prefix("oci://").unwrap_or(url)
}

/// Argo CD knows a registry by a URL that parses and has no host. Go reads the `host` of
/// `host:5000` as a scheme, but cannot read `192.0.2.5:5000` at all.
fn is_address_with_port(repo: &str) -> bool {
    let server = repo.split('/').next().unwrap_or_default();
    server.starts_with(|first: char| first.is_ascii_digit()) && server.contains(':')
}

/// Whether the text is a version, or a range of them such as `>=1.2 <2 || 3.x`.
fn is_version_range(text: &str) -> bool {
    text.split([' ', ',', '|']).all(|term| {
        let version = term.trim_start_matches(['=', '!', '<', '>', '~', '^', 'v']);
        let release = version.split(['-', '+', '_']).next().unwrap_or_default();
        release.split('.').all(|number| {
            ["x", "X", "*"].contains(&number) || number.bytes().all(|byte| byte.is_ascii_digit())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_version_from_a_branch_or_a_commit() {
        for range in [
            "1.2.3",
            "v1.2",
            "1.x",
            "*",
            "~1.2.0-rc.1",
            ">= 1.2, <2",
            "1 - 2 || ^3",
        ] {
            assert!(is_version_range(range), "{range}");
        }
        for name in ["main", "HEAD", "latest", "release-1.2", "1a2b3c4"] {
            assert!(!is_version_range(name), "{name}");
        }
    }
}
