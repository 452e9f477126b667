//! A claim that is sick, or cannot even be applied, holds up no app.

use indoc::formatdoc;

use super::NAMESPACES;
use crate::argo::is_retrying;
use crate::json::text;
use crate::lab::Lab;

pub fn offer_volumes_that_wait_for_their_consumers(lab: &Lab) {
    lab.create(formatdoc! {"
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {{name: late}}
        provisioner: kubernetes.io/no-provisioner
        volumeBindingMode: WaitForFirstConsumer
    "});
    for volume in NAMESPACES {
        lab.create(formatdoc! {"
            apiVersion: v1
            kind: PersistentVolume
            metadata: {{name: {volume}}}
            spec:
              storageClassName: late
              accessModes: [ReadWriteOnce]
              capacity: {{storage: 1Mi}}
              hostPath: {{path: /var/lib/{volume}, type: DirectoryOrCreate}}
        "});
    }
}

pub fn a_sick_one_holds_up_no_release_and_no_rollback(lab: &Lab) {
    let claim = lab.get("-n shop-dev pvc/files");
    let volume = format!("pv/{}", text(&claim["spec"]["volumeName"]));
    lab.kubectl(&format!("delete {volume} --wait=false")).ok();
    lab.kubectl(&format!(
        r#"patch {volume} -p '{{"metadata": {{"finalizers": null}}}}'"#
    ))
    .ok();
    lab.until_application("shop-main-dev-namespace", "is degraded", |application| {
        application["status"]["health"]["status"] == "Degraded"
    });

    for (old, new) in [("web-1", "web-2"), ("web-2", "web-1")] {
        lab.edit(old, new);
        lab.publish();
        lab.until_serving("shop-dev", "web", new);
    }

    until_status_says(
        lab,
        "PersistentVolumeClaim/files is Degraded: its volume is gone",
    );
}

pub fn nor_does_one_that_cannot_be_applied(lab: &Lab) {
    let volume_claim = "            - apiVersion: v1\n";
    let unknown =
        "            - { apiVersion: example.com/v1, kind: Queue, metadata: { name: jobs } }\n";
    lab.edit(volume_claim, &format!("{unknown}{volume_claim}"));
    lab.publish();
    lab.until_application("shop-main-prod-namespace", "retries", is_retrying);

    lab.edit("web-1", "web-3");
    lab.publish();
    lab.until_serving("shop-prod", "web", "web-3");

    lab.edit(unknown, "");
    lab.publish_deleting(&["shop"]);
    lab.until_application("shop-main-prod-namespace", "is synced", |application| {
        application["status"]["sync"]["status"] == "Synced" && application["operation"].is_null()
    });
}

/// The volume's provisioner never answers, and a claim of a later wave waits behind it.
pub fn nor_does_one_that_keeps_the_namespaces_sync_waiting(lab: &Lab) {
    lab.create(formatdoc! {"
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {{name: never}}
        provisioner: example.com/absent
    "});
    let spec = "storageClassName: never, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}";
    let claim = format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: stuck}}, spec: {{{spec}}}}}"
    );
    let prod = format!("strict: true, apps: {{web: {{preSync: {{claims: [{claim}]}}}}}}");
    lab.edit("strict: true", &prod);
    lab.publish();
    until_status_says(
        lab,
        "PersistentVolumeClaim/stuck is Progressing: waiting for example.com/absent",
    );

    lab.edit(
        "strict: true",
        "strict: true, network: {egress: [{to: internet}]}",
    );
    lab.edit("web-3", "web-4");
    lab.publish();
    lab.until_serving("shop-prod", "web", "web-4");
}

#[track_caller]
fn until_status_says(lab: &Lab, text: &str) {
    lab.until("status names the claim", || {
        let status = lab.run_zonegen("status").exits(1).stdout;
        if status.contains(text) {
            return Ok(());
        }
        Err(status)
    });
}
