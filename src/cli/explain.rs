//! `zonegen explain`.

use super::{ZoneChoice, output};
use crate::repo::workspace::Workspace;
use crate::review::explain::{self, Question};
use crate::text::{Result, error};

/// Say where an object or one of its fields came from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen explain Namespace/shop-prod
  zonegen explain ResourceQuota/quota /spec/hard/limits.cpu --env shop/prod
  zonegen explain HelmValues/cert-manager /webhook/tolerations")]
pub struct Args {
    /// The object, or HelmValues/RELEASE; every one of that kind and name is explained
    #[arg(value_name = "KIND/NAME")]
    object: String,
    /// A field, as a JSON pointer; a / inside a key is ~1
    pointer: Option<String>,
    /// Look only in this environment
    #[arg(long, value_name = "PROJECT/ENV")]
    env: Option<String>,
    /// Look only on this cluster
    #[arg(long, conflicts_with = "env")]
    cluster: Option<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let pointer = args.pointer.as_deref();
    if pointer.is_some_and(|pointer| !pointer.starts_with('/')) {
        let invalid = error("a pointer starts with `/`").hint("write it as /spec/hard/limits.cpu");
        return Err(invalid.into());
    }

    let compiler = args.zone.load(workspace)?;

    let question = Question {
        object: &args.object,
        pointer,
        environment: args.env.as_deref(),
        cluster: args.cluster.as_deref(),
    };
    output::print(explain::answer(&compiler, &question)?)
}
