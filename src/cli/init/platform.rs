//! The flags that `init`, `import` and `cluster add` share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use crate::repo::new_zone;
use crate::text::Result;
use crate::zone::catalog::Catalog;
use crate::zone::spec::Distribution;

/// What a new cluster is.
#[derive(clap::Args)]
pub struct Platform {
    /// The cluster's Kubernetes version [default: the catalogue's]
    #[arg(long, value_name = "VERSION")]
    kubernetes: Option<String>,
    /// The cluster's distribution
    #[arg(long, default_value = "vanilla", value_parser = distribution_parser())]
    distribution: Distribution,
}

impl Platform {
    /// The flags, with the catalogue's Kubernetes version if they give none.
    pub fn resolve(&self) -> Result<new_zone::Platform> {
        let kubernetes = match &self.kubernetes {
            Some(version) => version.clone(),
            None => Catalog::built_in().default_kubernetes()?,
        };
        Ok(new_zone::Platform {
            kubernetes,
            distribution: self.distribution,
        })
    }

    /// The same, as fields of a cluster in zone.yaml.
    pub fn settings(&self) -> Result<Value> {
        Ok(json!(self.resolve()?))
    }
}

fn distribution_parser() -> impl TypedValueParser<Value = Distribution> {
    PossibleValuesParser::new(Distribution::WORDS)
        .try_map(|name| Distribution::parse(&name).ok_or("unknown distribution"))
}
