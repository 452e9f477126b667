//! For an air gap: one table of prefixes rewrites chart repositories, git sources and images.

use std::cmp::Reverse;

use super::values;
use crate::kube::Image;
use crate::text::yaml::Map;
use crate::text::{Findings, Text};
use crate::zone::model::MirroredImage;

/// The longest prefix first.
pub struct Mirrors(Vec<Mirror>);

/// Neither field ends with a `/`.
struct Mirror {
    prefix: String,
    replacement: String,
}

impl Mirrors {
    pub fn new(spec: &Map<Text>, findings: &mut Findings) -> Self {
        let mut mirrors = Vec::new();
        for (prefix, replacement) in spec.iter() {
            values::check_repo(replacement, findings);
            mirrors.push(Mirror {
                prefix: prefix.trim_end_matches('/').to_owned(),
                replacement: replacement.trim_end_matches('/').to_owned(),
            });
        }
        mirrors.sort_by_key(|mirror| Reverse(mirror.prefix.len()));
        Self(mirrors)
    }

    /// Replaces the longest prefix that ends where a part of the path does.
    pub fn url(&self, url: &str) -> String {
        for mirror in &self.0 {
            if let Some(rest) = url.strip_prefix(&mirror.prefix)
                && (rest.is_empty() || rest.starts_with('/') || rest == ".git")
            {
                return format!("{}{rest}", mirror.replacement);
            }
        }
        url.to_owned()
    }

    /// Prefixes match an image's full name, such as `docker.io/library/redis` for `redis`.
    /// An image that no mirror covers stays as it was written.
    pub fn image(&self, reference: &str) -> String {
        let image = Image::parse(reference);
        let name = image.name();
        let mirrored = self.url(&name);
        if mirrored == name {
            return reference.to_owned();
        }
        format!("{mirrored}{}", image.version)
    }

    /// An image under both its names.
    pub fn mirrored_image(&self, reference: &str) -> MirroredImage {
        MirroredImage {
            upstream: reference.to_owned(),
            pulled: self.image(reference),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zone::spec::from_yaml;

    fn mirrors(yaml: &str) -> Mirrors {
        let mut findings = Findings::default();
        let mirrors = Mirrors::new(&from_yaml(yaml), &mut findings);
        assert!(!findings.has_errors());
        mirrors
    }

    #[test]
    fn the_longest_prefix_wins() {
        let mirrors = mirrors("{quay.io: all.test/quay, quay.io/cilium/: own.test/}");

        assert_eq!(mirrors.url("quay.io/cilium/agent"), "own.test/agent");
        assert_eq!(mirrors.url("quay.io/minio"), "all.test/quay/minio");
    }

    #[test]
    fn a_prefix_matches_only_whole_parts_of_the_path() {
        let mirrors = mirrors("https://git.test/shop: https://near.test/shop");

        for rest in ["", ".git", "/api.git"] {
            let mirrored = mirrors.url(&format!("https://git.test/shop{rest}"));
            assert_eq!(mirrored, format!("https://near.test/shop{rest}"));
        }
        let other = "https://git.test/shopping.git";
        assert_eq!(mirrors.url(other), other);
    }

    #[test]
    fn a_short_image_name_is_written_out_only_if_it_is_mirrored() {
        let docker = mirrors("docker.io: near.test/hub");
        let quay = mirrors("quay.io: near.test/quay");

        assert_eq!(docker.image("redis:8"), "near.test/hub/library/redis:8");
        assert_eq!(quay.image("redis:8"), "redis:8");
    }

    #[test]
    fn any_image_keeps_its_version_and_the_path_below_the_longest_prefix() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut parts = vec!["far.test"];
            for _ in 0..random.usize(1..5) {
                parts.push(random.choice(["a", "ab", "b"]).unwrap());
            }
            let version = random.choice(["", ":1.0", ":1@sha256:ab"]).unwrap();

            // Every prefix up to `longest` parts has a mirror, named after its length.
            let longest = random.usize(1..=parts.len());
            let mut table = String::new();
            for length in 1..=longest {
                table += &format!("{}: near{length}.test\n", parts[..length].join("/"));
            }

            let mut expected = format!("near{longest}.test");
            for part in &parts[longest..] {
                expected += &format!("/{part}");
            }
            let image = parts.join("/") + version;
            assert_eq!(mirrors(&table).image(&image), expected + version, "{table}");
        }
    }
}
