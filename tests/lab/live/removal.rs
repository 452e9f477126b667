//! Apps and add-ons whose charts have delete hooks.

use std::fs;

use crate::json::is_being_deleted;
use crate::lab::Lab;
use crate::support::ZONE_FILE;

pub fn an_app_goes_after_its_delete_hooks(lab: &Lab) {
    let own_rule = "web: { egress: [{ to: { environment: prod, app: api }, ports: [8000] }] }";
    lab.edit(own_rule, "web: { enabled: false }");
    lab.publish_deleting(&["shop/dev/web"]);

    lab.until_gone("application/shop-main-dev-web");
    assert!(lab.get("-n shop-dev deployment/web").is_null());
    lab.creations("shop-dev")
        .assert_order(&[&["jobs/web-pre-delete"], &["jobs/web-post-delete"]]);
}

/// `web` comes back first, so that `dev`, which has hook copies, holds an app with delete hooks.
pub fn so_does_its_whole_environment(lab: &Lab) {
    lab.edit("web: { enabled: false }", "web: {}");
    lab.publish();
    lab.until_serving("shop-dev", "web", "web-4");
    let earlier = lab.creations("shop-dev");

    lab.edit("      dev:\n        apps:\n          web: {}\n", "");
    fs::remove_dir_all(lab.path("secrets/acme/shop/dev")).unwrap();
    lab.publish_deleting(&["shop/dev"]);
    lab.kubectl("annotate applicationsets --all argocd.argoproj.io/application-set-refresh=true");

    lab.until_gone("application/shop-main-dev-web");

    // The namespace's sync is still retrying, because of the claim that was made sick.
    lab.until_application(
        "shop-main-dev-namespace",
        "is being deleted",
        is_being_deleted,
    );
    lab.end_the_sync_as_status_says();
    lab.until_gone("application/shop-main-dev-parent");
    // The claim is all that stays.
    assert_eq!(lab.names("-n shop-dev deployments"), ["postgres"]);
    let created = lab.creations("shop-dev").since(&earlier);
    assert_eq!(created.count("jobs/web-pre-delete"), 1);
}

pub fn an_add_on_goes_without_them_and_runs_on(lab: &Lab) {
    let zone = lab.read(ZONE_FILE);
    let declaration = zone.lines().find(|line| line.contains("widgets:")).unwrap();
    lab.edit(declaration, "");
    lab.publish_deleting(&["platform/main/widgets"]);

    lab.until_gone("application/cpin-main-widgets");
    lab.until_serving("widgets-cpin", "widgets", "first");
    assert_eq!(
        lab.creations("widgets-cpin")
            .count("jobs/widgets-pre-delete"),
        0
    );
}
