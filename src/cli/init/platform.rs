//! The flags that `init`, `import` and `cluster add` share.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::repo::new_zone::Platform;
use crate::text::Result;
use crate::zone::catalog::Catalog;
use crate::zone::spec::Distribution;

/// What a new cluster is.
#[derive(clap::Args)]
pub struct PlatformFlags {
    /// The cluster's Kubernetes version [default: the catalogue's]
    #[arg(long, value_name = "VERSION")]
    pub kubernetes: Option<String>,
    /// The cluster's distribution [default: vanilla]
    #[arg(long, value_parser = distribution_parser())]
    pub distribution: Option<Distribution>,
}

impl PlatformFlags {
    /// The flags, with the defaults for those that are not given.
    pub fn resolve(&self) -> Result<Platform> {
        let kubernetes = match &self.kubernetes {
            Some(version) => version.clone(),
            None => Catalog::built_in().default_kubernetes()?,
        };
        Ok(Platform {
            kubernetes,
            distribution: self.distribution.unwrap_or(Distribution::Vanilla),
        })
    }
}

fn distribution_parser() -> impl TypedValueParser<Value = Distribution> {
    PossibleValuesParser::new(Distribution::WORDS)
        .try_map(|name| Distribution::parse(&name).ok_or("unknown distribution"))
}
