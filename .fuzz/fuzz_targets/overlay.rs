//! No overlay makes the patches, their targets or the rules on manifests panic. The input is an
//! overlay.yaml, then the text of any file that it names.
#![no_main]

use std::hint::black_box;

use zonegen_fuzz::{SEPARATOR, ZoneText};

const SPEC: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: "https://git.example.com/acme.git" }
clusters: { main: { kubernetes: "1.34" } }
overlays: [tweak]
projects: { shop: { environments: { dev: { quota: { cpu: 2, memory: 4Gi } } } } }
"#;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (overlay, overlay_part) = input.split_once(SEPARATOR).unwrap_or((input, ""));
    let zone = ZoneText {
        spec: SPEC,
        overlay,
        overlay_part,
    };
    if let Err(error) = zone.compile() {
        black_box(error.to_string());
    }
});
