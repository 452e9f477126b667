//! Generates `docs/codes.md` from `zonegen codes`.

use crate::manual;
use crate::support::Sandbox;

const INTRODUCTION: &str = "\
# Codes

Generated from `zonegen codes`. [Findings](findings.md) says how to read, export and waive them.
";

#[test]
fn the_page_of_codes_is_what_the_command_prints() {
    let codes = Sandbox::empty().run(&["codes"]).ok().stdout;
    manual::assert_page("docs/codes.md", &format!("{INTRODUCTION}\n{codes}"));
}
