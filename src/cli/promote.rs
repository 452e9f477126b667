//! `zonegen promote`.

use super::rendering::SourceArgs;
use super::{ZoneChoice, output};
use crate::repo::promote::Promotion;
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Write the exact commit or chart version that one environment runs as another's revision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen promote shop/dev shop/prod
  zonegen promote shop/dev shop/prod --app api")]
pub struct Args {
    /// The environment to read, as PROJECT/ENV
    from: String,
    /// The environment to change, as PROJECT/ENV
    to: String,
    /// Only this app; repeatable [default: every app that both have]
    #[arg(long, value_name = "NAME")]
    app: Vec<String>,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let _lock = args.zone.lock(workspace)?;
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;
    let promotion = Promotion {
        compiler: &compiler,
        from: zone.environment_named(&args.from)?,
        to: zone.environment_named(&args.to)?,
        apps: &args.app,
    };
    let sources = args.sources.open(&[zone])?;

    let (pins, files) = promotion.draft(workspace, |source| sources.exact_revision(source))?;
    sources.require_local_sources_used()?;
    files.write()?.keep();

    let (from, to) = (&args.from, &args.to);
    for pin in pins {
        let (app, old, new) = (&pin.app, &pin.old, &pin.new);
        output::print(if old == new {
            format!("{to}/{app}: stays at {new}\n")
        } else {
            format!(
                "{to}/{app}: {old} -> {new} (`{}` of {from}), in {}\n",
                pin.origin, pin.spot.path
            )
        })?;
    }
    for app in &promotion.from.apps {
        if args.app.is_empty() && promotion.to.app(&app.name).is_none() {
            output::note(&format!(
                "{to} has no app `{}`, and none was added.",
                app.name
            ));
        }
    }
    Ok(())
}
