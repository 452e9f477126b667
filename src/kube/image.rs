//! The parts of an image reference: `registry.example.com:5000/shop/api:1.0@sha256:...`.

use wildmatch::WildMatch;

const DOCKER_HUB: &str = "docker.io";

pub struct Image<'a> {
    pub registry: &'a str,
    pub repository: String,
    /// `:tag`, `@digest`, both or neither.
    pub version: &'a str,
}

impl<'a> Image<'a> {
    /// Fills in Docker Hub as a container runtime does.
    pub fn parse(reference: &'a str) -> Self {
        let (name, version) = reference.split_at(version_start(reference));
        let (registry, repository) = match name.split_once('/') {
            Some((host, path)) if is_registry(host) => (host, path.to_owned()),
            Some(_) => (DOCKER_HUB, name.to_owned()),
            None => (DOCKER_HUB, format!("library/{name}")),
        };
        Self {
            registry,
            repository,
            version,
        }
    }

    /// The registry and the repository, with no version.
    pub fn name(&self) -> String {
        format!("{}/{}", self.registry, self.repository)
    }

    /// The tag without its colon. Empty if the reference has no tag.
    pub fn tag(&self) -> &'a str {
        let tag = without_digest(self.version);
        tag.strip_prefix(':').unwrap_or_default()
    }

    /// Whether the same reference could run other code tomorrow by design.
    pub fn is_floating(&self) -> bool {
        matches!(self.version, "" | ":latest")
    }

    /// Whether a kubelet would try the login of `server`, a key of a Docker config's `auths`.
    pub fn is_covered_by_login(&self, server: &str) -> bool {
        let server = server.split_once("://").map_or(server, |(_, rest)| rest);
        let (host, path) = server.split_once('/').unwrap_or((server, ""));
        let path = path.trim_start_matches("v1/").trim_start_matches("v2/");
        let host = host
            .strip_prefix("index.")
            .filter(|hub| *hub == DOCKER_HUB)
            .unwrap_or(host);
        WildMatch::new(host).matches(self.registry) && self.repository.starts_with(path)
    }
}

/// A colon starts the tag only after the last slash. An earlier one starts the registry's port.
fn version_start(reference: &str) -> usize {
    let tagged = without_digest(reference);
    let last_part = tagged.rfind('/').map_or(0, |slash| slash + 1);
    match tagged[last_part..].find(':') {
        Some(colon) => last_part + colon,
        None => tagged.len(),
    }
}

fn without_digest(text: &str) -> &str {
    text.split_once('@').map_or(text, |(before, _)| before)
}

/// Whether the first part of a name is a host. If not, it is an account on Docker Hub.
fn is_registry(first_part: &str) -> bool {
    first_part.contains(['.', ':']) || first_part == "localhost"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::random;

    #[test]
    fn a_login_covers_images_as_the_kubelet_has_it() {
        for (server, image, is_covered) in [
            ("harbor.test", "harbor.test/shop/api:1", true),
            ("https://harbor.test/", "harbor.test/shop/api:1", true),
            ("harbor.test/shop", "harbor.test/shop/api:1", true),
            ("*.harbor.test", "eu.harbor.test/api:1", true),
            ("https://index.docker.io/v1/", "redis:8", true),
            ("harbor.test/blog", "harbor.test/shop/api:1", false),
            ("harbor.test", "harbor.test:5000/api:1", false),
            ("harbor.test", "redis:8", false),
        ] {
            let found = Image::parse(image).is_covered_by_login(server);
            assert_eq!(found, is_covered, "{server} {image}");
        }
    }

    #[test]
    fn a_name_with_no_registry_is_on_docker_hub() {
        assert_eq!(Image::parse("redis:7").name(), "docker.io/library/redis");
        assert_eq!(Image::parse("shop/api").name(), "docker.io/shop/api");
    }

    #[test]
    fn a_reference_comes_apart_as_it_was_put_together() {
        for mut rng in random::cases() {
            let registry = random::pick(&mut rng, &["ghcr.io", "localhost", "mirror:5000"]);
            let repository = random::pick(&mut rng, &["api", "shop/api", "a/b.c/d"]);
            let tag = random::pick(&mut rng, &["", ":1.0", ":latest"]);
            let digest = random::pick(&mut rng, &["", "@sha256:0a1b"]);
            let reference = format!("{registry}/{repository}{tag}{digest}");

            let image = Image::parse(&reference);
            assert_eq!(image.registry, registry, "{reference}");
            assert_eq!(image.repository, repository, "{reference}");
            assert_eq!(image.tag(), tag.trim_start_matches(':'), "{reference}");

            let is_pinned = tag == ":1.0" || !digest.is_empty();
            assert_eq!(image.is_floating(), !is_pinned, "{reference}");
        }
    }

    #[test]
    fn the_full_form_of_any_text_names_the_same_image() {
        for mut rng in random::cases() {
            let reference = random::text(&mut rng, 8, &["a", "é", ".", "/", ":", "@"]);
            let image = Image::parse(&reference);

            let full = image.name() + image.version;
            let again = Image::parse(&full);
            assert_eq!(again.name(), image.name(), "{reference}");
            assert_eq!(again.version, image.version, "{reference}");
        }
    }
}
