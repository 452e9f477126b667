//! The HTML report, in headless Chromium.

use std::os::unix::fs::MetadataExt;

use crate::support::{Sandbox, ZONE_FILE, run};

const HOSTILE_DESCRIPTION: &str = "</script><img src=x onerror=document.body.remove()><!--";

fn write_report(sandbox: &Sandbox) {
    sandbox.run(&["report", "--output", "../report.html"]).ok();
}

/// The usual zone, built and reported on. Its description would empty the page, were it taken for
/// HTML.
fn reported_zone() -> Sandbox {
    let sandbox = Sandbox::acme();
    let zone = sandbox.read(ZONE_FILE);
    sandbox.write(
        ZONE_FILE,
        format!("{zone}description: '{HOSTILE_DESCRIPTION}'\n"),
    );
    sandbox.run(&["build"]).ok();
    write_report(&sandbox);
    sandbox
}

/// The HTML that the report shows, without the data and the script that it came from. `address`
/// is what follows the file's name in the URL.
fn shown(sandbox: &Sandbox, address: &str) -> String {
    let profile = sandbox.outside("browser");
    let report = sandbox.outside("report.html");
    let is_root = sandbox.path("").metadata().unwrap().uid() == 0;

    let mut chromium = sandbox.command("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]);
    // Chromium does not start as root with its sandbox on.
    if is_root {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", profile.display()));
    chromium.arg(format!("file://{}{address}", report.display()));
    let page = run(&mut chromium, b"").ok().stdout;

    let body = page.find("<body").unwrap();
    let data = page.find(r#"<script id="data""#).unwrap();
    page[body..data].to_owned()
}

#[track_caller]
fn assert_shows(page: &str, facts: &[&str]) {
    for fact in facts {
        assert!(page.contains(fact), "no {fact} in {page}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_users_text_is_shown_as_text() {
    let overview = shown(&reported_zone(), "");

    assert_shows(&overview, &["&lt;/script&gt;&lt;img src=x"]);
    assert!(!overview.contains("<img"));
}

#[test]
#[ignore = "needs chromium"]
fn the_overview_lists_add_ons_environments_secrets_and_admins() {
    let sandbox = reported_zone();

    assert_shows(
        &shown(&sandbox, ""),
        &[
            "sops-cpin",
            "shop-prod",
            "restricted",
            "memory 4Gi",
            "shop/dev/db",
            &sandbox.admin.public,
        ],
    );
}

#[test]
#[ignore = "needs chromium"]
fn an_environments_page_draws_its_traffic_and_names_the_line_of_each_rule() {
    let sandbox = reported_zone();
    let zone = sandbox.read(ZONE_FILE);
    let (up_to_the_rule, _) = zone.split_once("ingress-controller").unwrap();
    let rules_line = up_to_the_rule.lines().count();

    assert_shows(
        &shown(&sandbox, "#acme/shop/prod"),
        &[
            "<svg",
            ">ingress controller<",
            ">8000/tcp<",
            &format!("zones/acme/zone.yaml:{rules_line}"),
            "PreSync hook -8",
            "NetworkPolicy/api-hook",
        ],
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_thousand_environments_are_cut_short_and_found_by_search() {
    let sandbox = Sandbox::acme();
    let mut beside_dev = String::new();
    for number in 0..999 {
        beside_dev += &format!("      e{number}: {{}}\n");
    }
    sandbox.edit("      prod: {}\n", &beside_dev);
    write_report(&sandbox);

    let overview = shown(&sandbox, "");
    assert_shows(&overview, &["800 more: search to narrow the list"]);
    assert!(!overview.contains("shop/e998"));

    let found = shown(&sandbox, "?search=e998");
    assert_shows(&found, &["shop/e998"]);
    assert!(!found.contains("shop/e997"));
}
