//! The HTML report, as people use it in Chromium.

mod answers;
mod browser;
mod getting_around;
mod rendered;

use crate::support::{Sandbox, ZONE_FILE};
use browser::Browser;

fn open_report(sandbox: &Sandbox, flags: &[&str]) -> Browser {
    sandbox
        .run(&[&["report", "--output", "../report.html"], flags].concat())
        .ok();
    Browser::open(sandbox)
}

/// Adds text at the end of zone.yaml, which ends with the environments of the project `shop`.
fn append(sandbox: &Sandbox, text: &str) {
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE) + text);
}

/// Gives `shop` more environments, each as `name: {settings}`.
fn add_environments(sandbox: &Sandbox, environments: &[&str]) {
    for environment in environments {
        append(sandbox, &format!("      {environment}\n"));
    }
}

fn add_overlay(sandbox: &Sandbox, name: &str, resources: &str) {
    sandbox.write(
        &format!("overlays/{name}/overlay.yaml"),
        "resources: [it.yaml]\n",
    );
    sandbox.write(&format!("overlays/{name}/it.yaml"), resources);
}
