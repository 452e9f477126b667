//! Keeping Argo CD's hands off the blog.

use super::application::{APPLICATION, DECLARATION};
use super::{sync_by_hand, until_converged};
use crate::lab::Lab;

const NAMESPACE_APPLICATION: &str = "blog-main-live-namespace";

pub fn a_hand_edit_stays_while_paused_and_is_healed_after(lab: &Lab) {
    let paused = format!("{DECLARATION}        paused: The site is down\n");
    lab.edit(DECLARATION, &paused);
    lab.publish();
    assert!(until_converged(lab).contains("blog/live is paused: The site is down"));

    edit_by_hand(lab);
    lab.kubectl("-n blog delete limitranges --all").ok();
    for application in [APPLICATION, NAMESPACE_APPLICATION] {
        until_it_is_left_out_of_sync(lab, application);
    }
    assert!(is_edited(lab));
    assert_eq!(lab.list("-n blog limitranges").len(), 0);

    lab.edit(&paused, DECLARATION);
    lab.publish();
    lab.settles();
    assert!(!is_edited(lab));
    assert_eq!(lab.list("-n blog limitranges").len(), 1);
}

pub fn a_release_waits_out_a_freeze(lab: &Lab) {
    let always = r#"{ schedule: "0 * * * *", duration: 2h, timeZone: Europe/Paris }"#;
    let frozen = format!("{DECLARATION}        freeze: [{always}]\n");
    lab.edit(DECLARATION, &frozen);
    lab.edit("post-1", "post-2");
    lab.publish();
    assert!(until_converged(lab).contains("blog/live is frozen"));
    until_it_is_left_out_of_sync(lab, APPLICATION);
    lab.until_serving("blog", "site", "post-1");

    // An urgent one does not have to.
    sync_by_hand(lab, APPLICATION);
    lab.until_serving("blog", "site", "post-2");

    // The parent must take the lifting commit, though its namespace's Application is behind.
    lab.edit("post-2", "post-3");
    lab.edit(
        &frozen,
        &format!("{frozen}        network: {{ egress: [to: internet] }}\n"),
    );
    lab.publish();
    until_it_is_left_out_of_sync(lab, NAMESPACE_APPLICATION);
    until_converged(lab);
    lab.until_serving("blog", "site", "post-2");

    lab.edit(&frozen, DECLARATION);
    lab.publish();
    lab.settles();
    lab.until_serving("blog", "site", "post-3");
}

/// As docs/on-call.md has it, for when git or zonegen is not to be had.
pub fn kubectl_alone_keeps_argo_cd_off(lab: &Lab) {
    let annotate = "annotate applications -l zonegen/project=blog,zonegen/environment=live \
                    argocd.argoproj.io/skip-reconcile";
    lab.kubectl(&format!("{annotate}=true")).ok();
    edit_by_hand(lab);

    // The controller has had its chance once it has compared the Applications above.
    lab.reconcile("zone-acme");
    assert!(is_edited(lab));
    lab.run_zonegen("status").fails(&["skip-reconcile"]);

    lab.kubectl(&format!("{annotate}-")).ok();
    lab.reconcile(APPLICATION);
    lab.settles();
    assert!(!is_edited(lab));
}

fn edit_by_hand(lab: &Lab) {
    let patch = r#"[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": "admin"}]"#;
    lab.kubectl(&format!(
        "-n blog patch service/site --type json -p '{patch}'"
    ))
    .ok();
}

fn is_edited(lab: &Lab) -> bool {
    lab.get("-n blog service/site")["spec"]["ports"][0]["targetPort"] == "admin"
}

#[track_caller]
fn until_it_is_left_out_of_sync(lab: &Lab, name: &str) {
    let is_left = |application: &serde_json::Value| {
        application["status"]["sync"]["status"] == "OutOfSync" && application["operation"].is_null()
    };
    lab.until_application(name, "is out of sync", is_left);
    lab.reconcile(name);
    assert!(is_left(&lab.get(&format!("application/{name}"))));
}
