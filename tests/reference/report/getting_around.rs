//! Long lists, the search, the keyboard, Back, printing, and addresses that lead nowhere.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::browser::Key;
use super::{append, open_report};
use crate::support::Sandbox;

/// The usual zone, and so many teams that lists are folded. The last two are below `restricted`.
fn with_many_teams() -> Sandbox {
    let sandbox = Sandbox::acme();
    let mut teams = String::new();
    for number in 1..=248 {
        teams += &format!(
            "  team{number}: {{groups: {{readWrite: [/team42/devops]}}, environments: {{dev: {{}}}}}}\n"
        );
    }
    for name in ["yak", "zebu"] {
        teams += &format!(
            "  {name}: {{podSecurity: {{level: baseline, reason: The {name} runs as root}}, \
             environments: {{dev: {{}}}}}}\n"
        );
    }
    append(&sandbox, &teams);
    sandbox
}

#[test]
#[ignore = "needs chromium"]
fn every_row_is_in_reach_and_back_returns_to_it() {
    let sandbox = with_many_teams();
    let mut browser = open_report(&sandbox, &[]);

    browser.click("main a", "2 below restricted");
    assert_eq!(
        browser.texts("tbody tr"),
        [
            "yak/dev baseline main The yak runs as root",
            "zebu/dev baseline main The zebu runs as root",
        ]
    );

    browser.click("nav a", "All 252 environments");
    browser.click("button", "Show all 252");
    assert_eq!(browser.texts("tbody tr").len(), 252);
    browser.evaluate("scrollTo(0, document.body.scrollHeight)");
    let position = browser.evaluate("scrollY");
    browser.click("main a", "zebu/dev");
    assert_eq!(browser.evaluate("scrollY"), 0);
    browser.go_back();
    assert_eq!(browser.evaluate("scrollY"), position);
    assert_eq!(browser.texts("tbody tr").len(), 252);

    browser.click("nav a", "Zone acme");
    let printed = browser.call("Page.printToPDF", json!({}));
    let pdf = BASE64_STANDARD
        .decode(printed["data"].as_str().unwrap())
        .unwrap();
    assert!(
        String::from_utf8_lossy(&pdf)
            .matches("/Type /Page\n")
            .count()
            > 4
    );
    browser.assert_shows(&["zebu/dev"]);
}

#[test]
#[ignore = "needs chromium"]
fn names_rank_first_and_the_keyboard_is_enough() {
    let sandbox = with_many_teams();
    let mut browser = open_report(&sandbox, &[]);

    browser.search("baseline");
    assert_eq!(browser.texts("td:first-child"), ["yak/dev", "zebu/dev"]);

    browser.search("team42 dev");
    assert_eq!(browser.texts("td:first-child")[0], "team42/dev");
    browser.press(Key::Enter);
    assert_eq!(browser.texts("h1"), ["team42/dev in zone acme"]);
    assert_eq!(browser.evaluate("document.activeElement.id"), "view");
    browser.go_back();
    assert_eq!(browser.texts("h1"), ["Search for “team42 dev”"]);

    browser.click("#search", "");
    for key in [Key::Tab, Key::Tab, Key::Enter] {
        browser.press(key);
    }
    assert_eq!(browser.texts("h1"), ["shop/dev in zone acme"]);
    browser.press(Key::PageDown);
    browser.wait_until("scrollY > 0");
}

#[test]
#[ignore = "needs chromium"]
fn an_unknown_address_is_not_found() {
    let sandbox = Sandbox::acme();
    let mut browser = open_report(&sandbox, &[]);

    for (address, message) in [
        ("#other/shop/prod", "no zone “other”"),
        ("#acme/shop/staging", "no environment “shop/staging”"),
        ("#acme/?list=findings", "no list “findings”"),
    ] {
        browser.visit(address);
        browser.assert_shows(&["Not found", message]);
    }
    browser.click("main a", "Zone acme");
    assert_eq!(browser.texts("h1"), ["Zone acme"]);
}
