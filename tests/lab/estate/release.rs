//! The way of a Helm release: in through `adopt`, and out through `retired`.

use super::shop::{NAMESPACE, PASSWORD, Shop};
use super::until_converged;
use crate::lab::Lab;
use crate::support::ZONE_FILE;

const ADOPT: &str = "adopt shop/prod --namespace webshop";
const RETIRED: &str = "retired: { shop: { reason: The team runs it now, keep: workloads } }\n";

pub fn is_not_read_without_the_rights(lab: &Lab) {
    lab.kubectl("-n default create serviceaccount intern").ok();
    let token = lab.kubectl("-n default create token intern").ok().stdout;
    lab.kubectl(&format!("config set-credentials intern --token {token}"))
        .ok();
    lab.kubectl("config set-context intern --cluster lab --user intern")
        .ok();
    lab.kubectl("config set-cluster gone --server https://127.0.0.1:1")
        .ok();
    lab.kubectl("config set-context gone --cluster gone --user intern")
        .ok();

    let zone = lab.read(ZONE_FILE);
    lab.run_zonegen(&format!("{ADOPT} --context intern"))
        .fails(&["context intern for the namespace webshop", "Forbidden"]);
    lab.run_zonegen(&format!("{ADOPT} --context gone"))
        .fails(&["context gone", "refused"]);
    assert_eq!(lab.read(ZONE_FILE), zone);
}

pub fn is_adopted_and_observed(lab: &Lab, shop: &Shop) {
    let adoption = lab.run_zonegen(&format!("{ADOPT} --context lab")).ok();
    adoption
        .says(&["replace https://unknown.invalid", "helm uninstall store"])
        .never_says(PASSWORD);

    // Helm does not record where a chart came from.
    lab.edit("https://unknown.invalid", &shop.repo);
    lab.edit("chart: server", "path: server");
    lab.edit("1.0.0", "main");
    lab.publish();

    assert!(until_converged(lab).contains("shop/prod is only observed"));
    let enforcing = format!("-n {NAMESPACE} networkpolicies,resourcequotas,limitranges");
    assert_eq!(lab.names(&enforcing), [""; 0]);
    assert!(shop.answers_the_stranger(lab));
}

pub fn is_enforced_once_it_verifies(lab: &Lab, shop: &Shop) {
    lab.run(&["suggest", "shop", "--write"]).ok();
    let verify = || lab.run_zonegen("verify --live --context lab --only shop");

    lab.edit("namespace: customer", "namespace: someone-else");
    verify().fails(&["[caller-shut-out]", "Deployment/customer"]);
    lab.edit("namespace: someone-else", "namespace: customer");
    verify().ok().says(&["Deployment/store", "Deployment/web"]);

    lab.edit("stage: observe", "stage: enforce");
    lab.publish();
    lab.settles();

    lab.assert_restricted(NAMESPACE);
    assert!(!shop.answers_the_stranger(lab));
    shop.assert_undisturbed(lab);
}

pub fn is_let_go(lab: &Lab, shop: &Shop) {
    let zone = lab.read(ZONE_FILE);
    let (start, end) = (zone.find("  shop:").unwrap(), zone.find("  blog:").unwrap());
    let without_shop = zone.replace(&zone[start..end], "");
    lab.write(ZONE_FILE, format!("{without_shop}{RETIRED}"));
    lab.publish();
    assert!(until_converged(lab).contains("shop/prod is let go: The team runs it now"));

    lab.write(ZONE_FILE, without_shop);
    lab.publish_deleting(&["shop"]);
    lab.until_gone("application/shop-main-prod-parent");

    assert_eq!(lab.names("applications -l zonegen/project=shop"), [""; 0]);
    assert_eq!(lab.creations(NAMESPACE).count("jobs/store-pre-delete"), 0);
    assert!(!shop.answers_the_stranger(lab));
}
