//! What the commands that render sources share: their flags, and one run of the verifier.

use crate::compile::Compiler;
use crate::repo::progress::Progress;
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

pub fn verify(compiler: &Compiler, sources: &Sources, selection: &Selection) -> Result<Verdict> {
    let zone = &compiler.zone;
    let progress = Progress::logged("Verifying", verify::steps(zone, selection));
    let mut verdict = verify::verify(&Stage::new(compiler, sources)?, selection, &|| {
        progress.step()
    })?;

    let mut doubts = Findings::default();
    doubts.extend(sources.doubts(zone));
    doubts.waive(&zone.waivers);
    verdict.findings.extend(doubts.take().findings);
    verdict.add_unused_waivers(zone, selection);
    Ok(verdict)
}
