//! What the commands that render sources share: their flags, the rendered diff, and one run of the
//! verifier.

use crate::compile::Compiler;
use crate::repo::progress::Progress;
use crate::review::plan::{Comparer, Plan, ZoneDiff};
use crate::review::rendered::{Selection, Stage};
use crate::review::verify::{self, Verdict};
use crate::sources::{LocalSource, Options, Sources};
use crate::text::{Findings, Result};
use crate::zone::model::Zone;

#[derive(Default, clap::Args)]
pub struct SourceArgs {
    /// Use only what the cache has
    #[arg(long)]
    offline: bool,
    /// Read this checkout in place of that repository; repeatable
    #[arg(long, value_name = "URL=DIR")]
    source: Vec<String>,
}

impl SourceArgs {
    pub fn open(&self, zones: &[&Zone]) -> Result<Sources> {
        let local = self
            .source
            .iter()
            .map(|argument| LocalSource::parse(argument, zones));
        Sources::open(Options {
            is_offline: self.offline,
            local: local.collect::<Result<_>>()?,
        })
    }
}

/// The sources for both sides of `--rendered`.
pub struct BothSides {
    pub new: Sources,
    /// `None` where no checkout stands in for a repository, so that one will do for both.
    old: Option<Sources>,
}

impl BothSides {
    pub fn open(args: &SourceArgs, zones: &[&Zone]) -> Result<Self> {
        let published = SourceArgs {
            offline: args.offline,
            source: Vec::new(),
        };
        Ok(Self {
            new: args.open(zones)?,
            old: (!args.source.is_empty())
                .then(|| published.open(zones))
                .transpose()?,
        })
    }
}

/// Turns a zone's plans into diffs, which with `sides` have what the sources render to.
pub fn describer<'a>(
    compiler: &'a Compiler,
    sides: Option<&'a BothSides>,
) -> Result<impl Fn(&Plan) -> ZoneDiff> {
    let stage = sides
        .map(|sides| Stage::new(compiler, &sides.new))
        .transpose()?;
    Ok(move |plan: &Plan| {
        let diff = ZoneDiff::new(&compiler.zone.name, plan);
        let (Some(stage), Some(sides)) = (&stage, sides) else {
            return diff;
        };
        let progress = Progress::logged("Rendering", 0);
        let comparer = Comparer {
            stage,
            published: sides.old.as_ref().unwrap_or(&sides.new),
            on_progress: &|steps| progress.step_of(steps),
        };
        diff.with_rendered(comparer.compare(plan))
    })
}

pub fn verify(compiler: &Compiler, sources: &Sources, selection: &Selection) -> Result<Verdict> {
    let zone = &compiler.zone;
    let progress = Progress::logged("Verifying", verify::steps(zone, selection));
    let mut verdict = verify::verify(&Stage::new(compiler, sources)?, selection, &|| {
        progress.step()
    });

    let mut doubts = Findings::default();
    doubts.extend(sources.doubts(zone));
    doubts.waive(&zone.waivers);
    verdict.findings.extend(doubts.take().findings);
    verdict.add_unused_waivers(zone, selection);
    Ok(verdict)
}
