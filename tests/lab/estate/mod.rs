//! A cluster that already serves is taken over, has a bad day, and is let go. A customer calls the
//! shop all the while.

mod application;
mod bad_day;
mod release;
mod shop;

use indoc::indoc;
use serde_json::json;

use self::shop::Shop;
use crate::lab::Lab;

const ZONE_BODY: &str = indoc! {r#"
    containerDefaults: { requests: { cpu: 10m, memory: 16Mi } }
    clusters:
      main:
        kubernetes: "1.34"
"#};

#[test]
#[ignore = "needs the lab, and root"]
fn a_running_estate_is_taken_over_held_and_let_go_with_no_outage() {
    Lab::with_node(|lab| {
        lab.declare(ZONE_BODY);
        lab.bootstrap();
        let shop = Shop::install_with_helm(lab);

        release::is_not_read_without_the_rights(lab);
        release::is_adopted_and_observed(lab, &shop);
        release::is_enforced_once_it_verifies(lab, &shop);
        application::hands_its_objects_over(lab);

        bad_day::a_hand_edit_stays_while_paused_and_is_healed_after(lab);
        bad_day::a_release_waits_out_a_freeze(lab);
        bad_day::kubectl_alone_keeps_argo_cd_off(lab);
        application::goes_back_to_being_observed(lab);

        release::is_let_go(lab, &shop);
        shop.assert_undisturbed(lab);
    });
}

/// What `argocd app sync` asks of the controller.
fn sync_by_hand(lab: &Lab, application: &str) {
    let operation = json!({
        "operation": {"initiatedBy": {"username": "on-call"}, "sync": {}},
        "status": {"operationState": null},
    });
    lab.kubectl(&format!(
        "patch application {application} --type merge -p '{operation}'"
    ))
    .ok();
}

/// Waits until Argo CD has done all that it may, and returns what `status` says.
#[track_caller]
fn until_converged(lab: &Lab) -> String {
    lab.until("status has converged", || {
        let status = lab.run_zonegen("status");
        match status.code {
            Some(0) => Ok(status.stdout),
            _ => Err(status.stdout + &status.stderr),
        }
    })
}
