//! The repositories that a project's own file may deploy from. Argo CD reads them with the zone's
//! credentials, and `verify` with the build's.

use super::Limited;
use crate::kube::names::is_dns_subdomain;
use crate::text::{Finding, Findings, RepositoryId, Span, Text, is_within};
use crate::zone::model::{AppSource, Zone};
use crate::zone::resolve::values::INVALID_SETTING;

const PLACEHOLDER: &str = "{project}";

/// One repository that a source reads.
struct Request<'a> {
    /// Before mirrors.
    address: &'a str,
    /// After them.
    repo: &'a Text,
    /// The fields that lead to a folder of it.
    places: Vec<&'a Text>,
    revision: Option<&'a Text>,
}

pub fn check_prefix(prefix: &Text) -> Result<(), Finding> {
    let plain = prefix.replace(PLACEHOLDER, "x");
    let plain = plain.strip_suffix('*').unwrap_or(&plain);
    let address = Address::of(plain);
    // A wildcard in the host would match other people's domains.
    let has_open_host =
        prefix.ends_with('*') && !plain.ends_with(['/', ':']) && !address.name.contains('/');
    if plain.trim().is_empty() || plain.contains(['*', '{', '}']) || has_open_host {
        return Err(INVALID_SETTING
            .finding("this is not the start of a repository's URL")
            .at(&prefix.span)
            .hint(
                "write it as `https://git.example.com/{project}/`; only its path may end in `*`",
            ));
    }
    Ok(())
}

pub fn check(project: &Limited, zone: &Zone, findings: &mut Findings) {
    let console = zone.console.iter().map(|console| &console.repo);
    let of_platform: Vec<String> = (console.chain([&zone.target.repo]))
        .map(|repo| Address::of(repo).name)
        .collect();

    let apps = project
        .environments
        .iter()
        .flat_map(|environment| &environment.apps);
    for request in apps.flat_map(|app| requests(&app.source)) {
        let asked = |field: &&Text| project.asks(&field.span);
        let choice = [request.repo].into_iter().chain(request.places).find(asked);
        let addresses = [request.address, request.repo].map(Address::of);

        if addresses
            .iter()
            .any(|address| of_platform.contains(&address.name))
        {
            let what = "read the repository that holds every project's manifests";
            let choice = choice.or(request.revision.filter(asked));
            findings.extend(choice.map(|field| project.beyond(what, &field.span)));
        } else if let Some(field) = choice {
            findings.ok_or_report(check_address(project, request.address, &field.span));
        }
    }
}

fn check_address(project: &Limited, written: &str, span: &Span) -> Result<(), Finding> {
    // Git and servers resolve these, so the text would not tell where the address leads.
    let (_, without_scheme) = written.split_once("://").unwrap_or(("", written));
    let mut steps = without_scheme.trim_matches('/').split(['/', ':']).skip(1);
    if steps.any(|step| matches!(step, "" | "." | "..")) || written.contains(['%', '\\', '?', '#'])
    {
        return Err(project.beyond(
            "name a repository with `.`, `..`, `//`, `%`, `?` or `#`",
            span,
        ));
    }

    let address = Address::of(written);
    let Some(prefixes) = project.limits.nearest(|limits| &limits.repos) else {
        if address.is_local() {
            return Err(project.beyond("read the files of the build or of Argo CD", span));
        }
        return Ok(());
    };
    let is_listed = prefixes
        .iter()
        .any(|prefix| address.is_below(prefix, project.name));
    if !is_listed {
        let message = format!("project `{}` may not deploy from {written}", project.name);
        return Err(project.over_limit(message, span, &prefixes.span));
    }
    Ok(())
}

fn requests(source: &AppSource) -> Vec<Request<'_>> {
    let files = source.value_files.iter();
    let elsewhere = files
        .clone()
        .filter(|file| file.starts_with('/') || file.contains(".."));
    let mut requests = vec![Request {
        address: &source.upstream,
        repo: &source.repo,
        places: elsewhere.chain([&source.location]).collect(),
        revision: Some(&source.revision),
    }];

    if let Some(values) = &source.values_from {
        requests.push(Request {
            address: &values.upstream,
            repo: &values.repo,
            places: values.files.iter().collect(),
            revision: Some(&values.revision),
        });
    }
    let urls = files.filter(|file| file.contains("://"));
    for url in source.dependency_repos.iter().chain(urls) {
        requests.push(Request {
            address: url,
            repo: url,
            places: Vec::new(),
            revision: None,
        });
    }
    requests
}

/// Where a URL leads, by whatever protocol.
struct Address {
    /// `host/group/name`, or a local path, which starts with `/`.
    name: String,
}

impl Address {
    fn of(url: &str) -> Self {
        // An OCI registry is written with no scheme, as `host/path` or `host:port/path`.
        let first_step = url.split('/').next().unwrap_or_default();
        let (host, port) = first_step.split_once(':').unwrap_or((first_step, "443"));
        let is_registry =
            host.contains('.') && is_dns_subdomain(host) && port.parse::<u16>().is_ok();

        let scheme = if is_registry { "oci://" } else { "" };
        let url = format!("{scheme}{}", url.to_lowercase());
        let RepositoryId { host, path } = RepositoryId::of(&url);
        // git reads `file://host/path` from this machine, whatever the host.
        let host = if url.starts_with("file:") {
            ""
        } else {
            host.trim_end_matches('.')
        };
        Self {
            name: format!("{host}{}", path.trim_end_matches('/')),
        }
    }

    fn is_local(&self) -> bool {
        self.name.is_empty() || self.name.starts_with('/')
    }

    /// A prefix ends where a part of the path does, unless it ends in `*`.
    fn is_below(&self, prefix: &str, project: &str) -> bool {
        let prefix = Self::of(&prefix.replace(PLACEHOLDER, project)).name;
        match prefix.strip_suffix('*') {
            Some(start) => self.name.starts_with(start),
            None => is_within(&self.name, &prefix),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_covers_whole_parts_of_a_path_by_any_protocol() {
        for (prefix, url, is_covered) in [
            (
                "https://git.test/{project}",
                "https://git.test/shop/api.git",
                true,
            ),
            (
                "https://git.test/{project}/",
                "git@git.test:Shop/api.git",
                true,
            ),
            (
                "https://git.test/{project}",
                "https://git.test/shop-eu/api.git",
                false,
            ),
            (
                "https://git.test/{project}-*",
                "https://git.test/shop-eu/api.git",
                true,
            ),
            (
                "https://git.test/shop/*",
                "https://git.test/shop/api.git",
                true,
            ),
            (
                "https://git.test/shop/*",
                "https://git.test/shopping/api.git",
                false,
            ),
            (
                "https://git.test/shop/api.git",
                "https://git.test/shop/api",
                true,
            ),
            ("https://git.test", "https://git.test/blog/web.git", true),
            (
                "https://git.test",
                "https://git.test.example.com/blog/web.git",
                false,
            ),
            (
                "https://git.test",
                "https://git.test@other.test/blog/web.git",
                false,
            ),
            ("https://git.test", "file:///git.test/blog/web.git", false),
            (
                "oci://registry.test/charts",
                "registry.test/charts/shop",
                true,
            ),
            (
                "oci://registry.test:5000/charts",
                "registry.test:5000/charts/shop",
                true,
            ),
            ("file:///srv/git", "file:///srv/git/api.git", true),
        ] {
            assert_eq!(
                Address::of(url).is_below(prefix, "shop"),
                is_covered,
                "{url} below {prefix}"
            );
        }
    }
}
