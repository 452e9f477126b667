//! The HTML report, in headless Chromium.

use std::os::unix::fs::MetadataExt;

use crate::support::{self, Sandbox};

/// What the page shows at an address, without the data and the script that it came from.
fn shown(sandbox: &Sandbox, address: &str) -> String {
    let mut chromium = sandbox.command("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]);
    if sandbox.path("").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!(
        "--user-data-dir={}",
        sandbox.outside("browser").display()
    ));
    chromium.arg(format!(
        "file://{}{address}",
        sandbox.outside("report.html").display()
    ));
    let page = support::run(&mut chromium, b"").ok().stdout;
    page[page.find("<body").unwrap()..page.find("<script id=\"data\"").unwrap()].to_owned()
}

#[test]
#[ignore = "needs chromium"]
fn the_report_draws_the_zone_and_keeps_users_text_as_text() {
    let sandbox = Sandbox::acme();
    let hostile = "</script><img src=x onerror=document.body.remove()><!--";
    sandbox.edit(
        "name: acme",
        &format!("name: acme\ndescription: '{hostile}'"),
    );
    sandbox.run(&["build"]).ok();
    sandbox.run(&["report", "--output", "../report.html"]).ok();

    let overview = shown(&sandbox, "");
    assert!(overview.contains("&lt;/script&gt;&lt;img src=x") && !overview.contains("<img"));
    for fact in [
        "sops-cpin",
        "shop-prod",
        "restricted",
        "memory 4Gi",
        "shop/dev/db",
        &sandbox.admin.public,
    ] {
        assert!(overview.contains(fact), "no {fact} in {overview}");
    }
    let rule = sandbox
        .read(support::ZONE_FILE)
        .lines()
        .position(|line| line.contains("ingress-controller"))
        .unwrap();
    let line = format!("zones/acme/zone.yaml:{}", rule + 1);
    let environment = shown(&sandbox, "#acme/shop/prod");
    for fact in [
        "<svg",
        ">ingress controller<",
        ">8000/tcp<",
        &line,
        "PreSync hook -8",
        "NetworkPolicy/api-hook",
    ] {
        assert!(environment.contains(fact), "no {fact} in {environment}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_thousand_environments_are_cut_short_and_found_by_search() {
    let sandbox = Sandbox::acme();
    let environments: Vec<String> = (0..999).map(|number| format!("e{number}: {{}}")).collect();
    sandbox.edit("prod: {}", &environments.join("\n      "));
    sandbox.run(&["report", "--output", "../report.html"]).ok();

    let overview = shown(&sandbox, "");
    assert!(
        overview.contains("800 more: search to narrow the list") && !overview.contains("shop/e998")
    );
    let found = shown(&sandbox, "?search=e998");
    assert!(found.contains("shop/e998") && !found.contains("shop/e997"));
}
