//! How Argo CD knows a private forge: by its SSH host key, or by the CA of its certificate.

use std::collections::HashSet;

use serde_json::Value;
use wildmatch::WildMatch;

use crate::kube::{Lenient, slot};
use crate::text::{Finding, Findings, GitServer, Span, Text, code, meant_lines, pointer};
use crate::zone::model::{Chart, GivenValue, Zone};
use crate::zone::resolve::{names, values};
use crate::zone::spec;

code! {
    UNKNOWN_SSH_HOST {
        name: "unknown-ssh-host",
        severity: Warning,
        waivable: true,
        finds: "A repository is reached over SSH, and Argo CD is given no key for its host.",
        why: "Argo CD checks host keys strictly, so it cannot fetch the repository.",
        example: "
            # zone.yaml
            target: { repo: 'git@forge.example.com:infra/acme.git' }
        ",
        fix: "Add the lines that `ssh-keyscan HOST` prints to `argocd.knownHosts`, once you have \
              checked their fingerprints, and run `zonegen bootstrap`.",
    }
}

/// The hosts whose keys come with Argo CD's chart.
const BUILT_IN_HOSTS: [&str; 6] = [
    "[ssh.github.com]:443",
    "bitbucket.org",
    "github.com",
    "gitlab.com",
    "ssh.dev.azure.com",
    "vs-ssh.visualstudio.com",
];

/// Puts `knownHosts` and `certificates` among the chart's values, beside any that `values` gives.
pub fn add_to(chart: &mut Chart, spec: &spec::ArgoCd, findings: &mut Findings) {
    let mut known_hosts = tidied(chart.values["configs"]["ssh"]["extraHosts"].text());
    for lines in &spec.known_hosts {
        check_host_keys(lines, findings);
        known_hosts += &tidied(lines);
    }
    if let Some(first) = spec.known_hosts.first() {
        set(
            chart,
            &["configs", "ssh", "extraHosts"],
            known_hosts,
            &first.span,
        );
    }

    for (host, certificate) in spec.certificates.iter() {
        check_certificate(host, certificate, findings);
        let path = ["configs", "tls", "certificates", host];
        set(chart, &path, tidied(certificate), &certificate.span);
    }
}

/// Without the spaces and blank lines that pasting adds.
fn tidied(text: &str) -> String {
    meant_lines(text).flat_map(|line| [line, "\n"]).collect()
}

fn set(chart: &mut Chart, path: &[&str], text: String, span: &Span) {
    *slot(&mut chart.values, path) = text.into();
    chart.given_values.push(GivenValue {
        pointer: path
            .iter()
            .fold(String::new(), |at, key| pointer::child(&at, key)),
        span: span.clone(),
        is_through_template: false,
    });
}

fn check_host_keys(lines: &Text, findings: &mut Findings) {
    let mut keys = meant_lines(lines).peekable();
    if keys.peek().is_none() || keys.any(|line| hosts_of(line).is_none()) {
        let hint = "write `HOST ssh-ed25519 AAAA...`, as `ssh-keyscan HOST` prints it";
        findings.push(refusal_of(lines, "a host key").hint(hint));
    }
}

fn check_certificate(host: &Text, certificate: &Text, findings: &mut Findings) {
    // Argo CD looks a certificate up by the host's name alone, with no port.
    names::check_dns_subdomain("host", host, findings);

    let has_line = |wanted| meant_lines(certificate).any(|line| line == wanted);
    if !has_line("-----BEGIN CERTIFICATE-----") || !has_line("-----END CERTIFICATE-----") {
        let hint = "paste the CA's certificate after a `|`, so that it keeps its lines";
        findings.push(refusal_of(certificate, "a PEM certificate").hint(hint));
    }
}

/// The text is concealed, since it may be a private key.
fn refusal_of(text: &Text, expected: &str) -> Finding {
    text.span.conceal();
    values::INVALID_SETTING
        .finding(format!("this is not {expected}"))
        .at(&text.span)
}

/// The hosts of a line of known_hosts, with commas between them. `None` if it is no such line.
fn hosts_of(line: &str) -> Option<&str> {
    let mut words = line
        .split_whitespace()
        .skip_while(|word| word.starts_with('@'));
    let (hosts, _algorithm, key) = (words.next()?, words.next()?, words.next()?);
    // Every key starts with the length of its algorithm's name, in four bytes.
    key.starts_with("AAAA").then_some(hosts)
}

/// Warns once of each host. The chart's final values count, so `argocd.values` may give a key too.
pub fn warn_of_unknown_hosts(zone: &Zone, findings: &mut Findings) {
    let ssh_values = &zone.argocd.chart.values["configs"]["ssh"];
    let (mut seen_repos, mut seen_hosts) = (HashSet::new(), HashSet::new());
    for (repo, span) in git_repos(zone) {
        if !seen_repos.insert(repo) {
            continue;
        }
        let Some(server) = GitServer::of(repo).filter(|server| server.uses_ssh) else {
            continue;
        };
        let host = as_in_known_hosts(&server.host);
        if !seen_hosts.insert(host.clone()) || is_known(&host, ssh_values) {
            continue;
        }

        let arguments = scan_arguments(&server.host);
        let hint = format!("add what `ssh-keyscan {arguments}` prints to `argocd.knownHosts`");
        let unknown = UNKNOWN_SSH_HOST.finding(format!("Argo CD has no host key for {host}"));
        findings.push(unknown.at(span).hint(hint));
    }
}

fn git_repos(zone: &Zone) -> Vec<(&str, &Span)> {
    let mut repos = vec![(zone.target.repo.as_str(), &zone.target.repo.span)];
    if let Some(console) = &zone.console {
        let urls = [console.repo.as_str(), &console.charts];
        repos.extend(urls.map(|url| (url, &console.repo.span)));
    }
    for addon in zone.clusters.iter().flat_map(|cluster| &cluster.addons) {
        let in_git = addon.charts.iter().filter(|chart| chart.in_git);
        repos.extend(in_git.map(|chart| (chart.repo.as_str(), &addon.name.span)));
        let folders = addon.folders.iter();
        repos.extend(folders.map(|folder| (folder.repo.as_str(), &addon.name.span)));
    }
    for app in zone
        .environments
        .iter()
        .flat_map(|environment| &environment.apps)
    {
        let source = &app.source;
        if !source.is_chart {
            repos.push((&source.repo, &source.repo.span));
        }
        if let Some(values) = &source.values_from {
            repos.push((&values.repo, &values.repo.span));
        }
    }
    repos
}

/// `host`, or `[host]:2222` on a port other than SSH's own.
fn as_in_known_hosts(host_and_port: &str) -> String {
    let host_and_port = host_and_port.to_lowercase();
    match host_and_port.rsplit_once(':') {
        None => host_and_port,
        Some((host, "22")) => host.to_owned(),
        Some((host, port)) => format!("[{host}]:{port}"),
    }
}

fn scan_arguments(host_and_port: &str) -> String {
    match host_and_port.rsplit_once(':') {
        Some((host, port)) => format!("-p {port} {host}"),
        None => host_and_port.to_owned(),
    }
}

fn is_known(host: &str, ssh_values: &Value) -> bool {
    let replaced = &ssh_values["knownHosts"];
    if replaced.is_null() && BUILT_IN_HOSTS.contains(&host) {
        return true;
    }
    let lines = meant_lines(replaced.text()).chain(meant_lines(ssh_values["extraHosts"].text()));
    let mut patterns = lines
        .filter_map(hosts_of)
        .flat_map(|hosts| hosts.split(','));
    // A hashed name may be any host's.
    patterns.any(|pattern| {
        pattern.starts_with('|') || WildMatch::new_case_insensitive(pattern).matches(host)
    })
}
