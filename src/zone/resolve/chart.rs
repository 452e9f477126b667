//! Whether Argo CD can find a chart in a Helm repository or a registry. Apps and add-ons both name
//! such charts.

use crate::text::{Finding, Findings, Text, code};

code! {
    UNRESOLVABLE_CHART {
        name: "unresolvable-chart",
        severity: Error,
        waivable: true,
        finds: "A `chart` has a branch for its version, or its `repo` starts with `oci://` or is \
                an IP address with a port.",
        why: "Argo CD cannot fetch the chart, so the Application never syncs.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  web: { source: { repo: https://charts.example.com, chart: web, revision: main } }
        ",
        fix: "Give a version such as `1.2.3` or `1.x`, or use `path` for a chart in git. Name a \
              registry by its host, with no scheme. For an address, write `repo: \
              oci://ADDRESS/CHART` with `path: .`, or give Argo CD a repository Secret with \
              `enableOCI` and waive this.",
    }
}

/// `repo` is the one that Argo CD is given, after mirrors.
pub fn check_repo(repo: &Text, chart: &str, findings: &mut Findings) {
    let (message, hint) = if let Some(registry) = repo.strip_prefix("oci://") {
        (
            "Argo CD ignores `chart` in a repository that starts with `oci://`",
            if is_address_with_port(registry) {
                as_artifact(registry, chart)
            } else {
                format!("write the repository as `{registry}`")
            },
        )
    } else if is_address_with_port(repo) {
        (
            "Argo CD does not take an address with a port for a registry",
            as_artifact(repo, chart),
        )
    } else {
        return;
    };
    findings.push(refusal(message, repo).hint(hint));
}

pub fn check_version(version: &Text, findings: &mut Findings) {
    if !is_version_range(version) && !version.starts_with("sha256:") {
        let hint = "write one such as `1.2.3` or `1.x`; for a chart in git, use `path` for `chart`";
        findings.push(refusal("this is not a chart's version", version).hint(hint));
    }
}

fn refusal(message: &str, culprit: &Text) -> Finding {
    UNRESOLVABLE_CHART.finding(message).at(&culprit.span)
}

fn as_artifact(registry: &str, chart: &str) -> String {
    let registry = registry.trim_end_matches('/');
    format!("use a host name, or write `repo: oci://{registry}/{chart}` with `path: .`")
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
