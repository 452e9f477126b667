//! What the targets `spec` and `overlay` share: a zone that is compiled from text alone.

use std::collections::HashMap;

use zonegen::fuzzing::{
    Catalog, Compiler, Findings, Inputs, Lock, Overlay, Result, Source, Text, spec, yaml,
};

/// An input holds two parts, with this between them.
pub const SEPARATOR: &str = "\n===\n";

pub struct ZoneText<'a> {
    pub spec: &'a str,
    /// The `overlay.yaml` of each overlay that the spec names.
    pub overlay: &'a str,
    /// What each file that the overlay names holds.
    pub overlay_part: &'a str,
}

impl ZoneText<'_> {
    /// Takes the zone as far as its final objects.
    pub fn compile(&self) -> Result<Compiler> {
        let mut findings = Findings::default();
        let root = yaml::parse_one(Source::new("zone.yaml", self.spec))?;
        let spec = spec::decode("acme", root, Vec::new(), &mut findings)?;

        let mut overlays = HashMap::new();
        for name in spec.overlay_names() {
            let document = yaml::parse_one(Source::new("overlay.yaml", self.overlay))?;
            let read = |path: &Text| Ok(Source::new(path.as_str(), self.overlay_part));
            let overlay = Overlay::new(name, &document, &read, &mut findings);
            overlays.insert(name.value.clone(), overlay);
        }
        let inputs = Inputs {
            spec,
            catalog: Catalog::built_in(),
            lock: Lock::default(),
            overlays,
            crds: Default::default(),
        };

        let compiler = Compiler::new(inputs, &mut findings)?;
        for environment in &compiler.zone.environments {
            compiler.environment(environment)?;
        }
        compiler.platform()?;
        Ok(compiler)
    }
}
