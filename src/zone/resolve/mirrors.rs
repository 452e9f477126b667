//! Air gap: one table of prefixes rewrites chart repositories, git sources and images.

use super::values;
use crate::kube::Image;
use crate::text::yaml::Map;
use crate::text::{Findings, Text};

pub struct Mirrors(Vec<(String, String)>);

impl Mirrors {
    pub fn new(spec: &Map<Text>, findings: &mut Findings) -> Self {
        spec.iter().for_each(|(_, to)| values::repo(to, findings));
        let trim = |prefix: &Text| prefix.trim_end_matches('/').to_owned();
        let mut table: Vec<_> = spec
            .iter()
            .map(|(from, to)| (trim(from), trim(to)))
            .collect();
        table.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
        Self(table)
    }

    /// Replaces the longest prefix that ends where a part of the path does.
    pub fn url(&self, url: &str) -> String {
        let mirrored = self.0.iter().find_map(|(from, to)| {
            let rest = url.strip_prefix(from)?;
            (rest.is_empty() || rest.starts_with('/') || rest == ".git")
                .then(|| format!("{to}{rest}"))
        });
        mirrored.unwrap_or_else(|| url.to_owned())
    }

    /// An image that no mirror covers stays as it was written.
    pub fn image(&self, reference: &str) -> String {
        let image = Image::parse(reference);
        let mirrored = self.url(&image.name());
        if mirrored == image.name() {
            reference.to_owned()
        } else {
            format!("{mirrored}{}", image.version)
        }
    }
}
