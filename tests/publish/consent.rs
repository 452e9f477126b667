//! Asking the deletion guard, and reading its answer.

use crate::repositories::PREVIEW;
use crate::support::{Run, Sandbox};

pub fn build_allowing(sandbox: &Sandbox, names: &[&str]) -> Run {
    let mut arguments = vec!["build"];
    for name in names {
        arguments.extend(["--allow-delete", name]);
    }
    sandbox.run(&arguments)
}

/// The names that a refusal asks consent for: each word that follows an `--allow-delete`.
pub fn consent_asked(refusal: &Run) -> Vec<&str> {
    let after_each_flag = refusal.stderr.split("--allow-delete ").skip(1);
    after_each_flag
        .filter_map(|rest| rest.split_whitespace().next())
        .collect()
}

/// The build is refused with `reason` and asks for just these names. With them, it goes through.
#[track_caller]
pub fn assert_needs_consent(sandbox: &Sandbox, names: &[&str], reason: &str) {
    let tip_before = sandbox.tip(PREVIEW);

    // Consent for other things does not count, even for the start of a name.
    let refusal = build_allowing(sandbox, &["shop/de", "nothing"])
        .fails(&["this build would delete", reason]);
    assert_eq!(consent_asked(&refusal), names, "{}", refusal.stderr);
    assert_eq!(sandbox.tip(PREVIEW), tip_before);

    build_allowing(sandbox, names).ok();
}
