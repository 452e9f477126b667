//! `zonegen diff --rendered`. Which fields cannot change is held against the API server, in
//! `tests/reference/immutable.rs`.

use indoc::indoc;
use serde_json::Value;

use super::connecting::ingress;
use super::{
    SOURCE_FLAG, Shop, container_with, deployment, object, pod_with, rights, service, with,
};
use crate::built::{list, text};
use crate::support::Run;

/// The app is published at the tag `old` with these objects, and the spec has moved on to `new`.
fn release(old: &[Value], new: &[Value]) -> Shop {
    let shop = Shop::in_git();
    for (tag, objects) in [("old", old), ("new", new)] {
        shop.put("api", objects).commit();
        shop.git(&["-C", "../repo", "tag", tag]);
    }
    shop.edit("revision: main", "revision: old");
    shop.run(&["build"]).ok();
    shop.edit("revision: old", "revision: new");
    shop
}

fn diff(shop: &Shop, format: &str) -> Run {
    shop.run(&["diff", "--rendered", "--format", format]).ok()
}

/// Each as `kind: message`.
fn risks(old: &[Value], new: &[Value]) -> Vec<String> {
    let diff = diff(&release(old, new), "json").json();
    let sections = list(&diff["zones"][0]["rendered"]["changes"]).iter();
    let risks = sections.flat_map(|section| list(&section["risks"]));
    risks
        .map(|risk| format!("{}: {}", text(&risk["kind"]), text(&risk["message"])))
        .collect()
}

fn running(image: &str) -> Value {
    container_with(deployment("api"), &format!("{{image: '{image}'}}"))
}

fn claim(name: &str) -> Value {
    object(
        "v1",
        "PersistentVolumeClaim",
        name,
        "{spec: {resources: {requests: {storage: 1Gi}}}}",
    )
}

#[test]
fn images_come_first_and_what_two_environments_share_is_shown_once() {
    let new = with(running("shop/api:1.5"), "/spec", "{replicas: 2}");
    let shop = release(&[running("shop/api:1.4")], &[new, service("api")]);
    let expected = indoc! {r#"
        Images
          In                           Workload        Container  From          To
          shop/dev/api, shop/prod/api  Deployment/api  main       shop/api:1.4  1.5

        shop/dev/api, shop/prod/api: as rendered
          ~ Deployment/api
              ~ /spec/template/spec/containers/0/image: "shop/api:1.4" -> "shop/api:1.5"
              + /spec/replicas: 2
          + Service/api
    "#};
    let page = diff(&shop, "text").says(&[expected, "shop/dev, shop/prod: update"]);
    assert_eq!(page.stdout.matches("targetRevision").count(), 1);
    diff(&shop, "markdown")
        .says(&["| shop/dev/api, shop/prod/api | Deployment/api | main | shop/api:1.4 | 1.5 |"]);
    assert!(
        shop.run(&["diff", "--format=json"]).ok().json()["zones"][0]
            .get("rendered")
            .is_none()
    );
}

#[test]
fn noise_is_counted_and_the_restart_that_it_causes_is_said() {
    let stamped = |stamp: &str| {
        let metadata = format!(
            "{{labels: {{helm.sh/chart: api-{stamp}}}, annotations: {{checksum/config: {stamp}}}}}"
        );
        [with(
            deployment("api"),
            "/spec/template/metadata",
            &metadata,
        )]
    };
    diff(&release(&stamped("one"), &stamped("two")), "text")
        .says(&["Deployment/api: its pods restart", "Not shown: 4 fields"])
        .never_says("api-two");
}

#[test]
fn what_holds_data_is_a_risk_when_it_leaves_or_is_renamed() {
    assert_eq!(
        risks(&[claim("files"), service("api")], &[]),
        ["deleted: PersistentVolumeClaim/files leaves the source; pruning it deletes its data"]
    );
    assert!(
        risks(&[claim("files")], &[claim("data")])[0]
            .contains("gives way to PersistentVolumeClaim/data")
    );
    let spared = with(
        claim("files"),
        "/metadata",
        "{annotations: {argocd.argoproj.io/sync-options: Prune=false}}",
    );
    assert!(risks(&[spared], &[])[0].starts_with("kept: "));
    for (api_version, kind) in [
        ("apps/v1", "StatefulSet"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ] {
        assert!(risks(&[object(api_version, kind, "a", "{}")], &[])[0].starts_with("deleted: "));
    }
}

#[test]
fn a_field_that_cannot_change_is_a_risk_unless_argo_cd_replaces_the_object() {
    let moved = with(
        deployment("api"),
        "/spec/selector",
        "{matchLabels: {tier: web}}",
    );
    assert!(
        risks(&[deployment("api")], &[moved])[0]
            .starts_with("immutable: spec.selector of Deployment/api")
    );

    let options = "{metadata: {annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}, spec: {storageClassName: fast}}";
    let forced = risks(&[claim("files")], &[with(claim("files"), "", options)]);
    assert!(
        matches!(&forced[..], [only] if only.starts_with("deleted: ")),
        "{forced:?}"
    );
}

#[test]
fn new_privileges_new_exposure_and_a_major_version_are_risks() {
    let rule = |verbs: &str| {
        rights(
            "api",
            &format!("{{apiGroups: [''], resources: [secrets], verbs: [{verbs}]}}"),
        )
    };
    let old = [
        &[running("postgres:15.4"), service("api")][..],
        &rule("get"),
    ]
    .concat();
    let new = [
        pod_with(running("postgres:16.1"), "{hostNetwork: true}"),
        with(service("api"), "/spec", "{type: NodePort}"),
        ingress("api", "{number: 80}"),
    ];
    assert_eq!(
        risks(&old, &[&new[..], &rule("get, list")].concat()),
        [
            "exposure: Ingress/site newly serves every host",
            "exposure: Service/api newly offers port 80 as a NodePort",
            "pod-security: Deployment/api newly has hostNetwork",
            "role: Role/api newly may list secrets",
            "upgrade: docker.io/library/postgres goes from 15.4 to 16.1, another major version",
        ]
    );
    assert!(risks(&[running("api:20260101")], &[running("api:20260102")]).is_empty());
}

#[test]
fn a_right_or_a_rule_that_goes_to_others_is_a_risk() {
    let [_, _, binding] = rights("api", "");
    let subjects = "{subjects: [{kind: ServiceAccount, name: api, namespace: blog-dev}]}";
    let policy = |pods: &str| {
        let spec =
            format!("{{spec: {{podSelector: {pods}, ingress: [{{ports: [{{port: 80}}]}}]}}}}");
        object("networking.k8s.io/v1", "NetworkPolicy", "web", &spec)
    };
    let old = [binding.clone(), policy("{matchLabels: {app: api}}")];
    let new = [with(binding, "", subjects), policy("{}")];

    let risks = risks(&old, &new).join("\n");
    assert!(
        risks.contains("newly gives Role/api to ServiceAccount/api of blog-dev"),
        "{risks}"
    );
    assert!(risks.contains(", for other pods"), "{risks}");
}

#[test]
fn a_side_that_fails_is_said_to_and_deletes_nothing() {
    let shop = release(&[claim("files")], &[]);
    shop.edit("revision: new", "revision: none");
    diff(&shop, "text")
        .says(&[
            "the new side failed to render",
            "has no branch or tag `none`",
        ])
        .never_says("PersistentVolumeClaim");
}

#[test]
fn a_secret_is_said_to_change_and_is_not_shown() {
    let secret = |value: &str| {
        [object(
            "v1",
            "Secret",
            "own",
            &format!("{{stringData: {{pin: {value}, same: canary}}}}"),
        )]
    };
    let shop = release(&secret("canary-1"), &secret("canary-2"));
    for format in ["text", "markdown", "json"] {
        diff(&shop, format)
            .says(&["/stringData/pin", "(hidden, changed)"])
            .never_says("canary")
            .never_says("/same");
    }
}

#[test]
fn only_what_changes_is_rendered() {
    let shop = Shop::in_git().and_app("web", "");
    shop.run(&["build"]).ok();
    shop.edit("ports: [8000]", "ports: [8001]");
    // Neither source is in the cache.
    shop.run(&["diff", "--rendered", "--offline"])
        .ok()
        .never_says("failed");
}

#[test]
fn a_checkout_is_compared_with_what_is_published() {
    let shop = Shop::in_git();
    shop.run(&["build"]).ok();
    let source = format!("--source=file://{}=../repo", shop.outside("repo").display());
    let arguments = ["diff", "--rendered", "--exit-code", &source];
    shop.run(&arguments).ok().says(&["no changes"]);
    shop.put("files", &[claim("files")]);
    shop.run(&arguments)
        .exits(3)
        .says(&["+ PersistentVolumeClaim/files"]);
    shop.run(&["diff", &source]).exits(2);
}

#[test]
fn markdown_fits_a_comment_keeps_its_risks_and_says_what_it_left_out() {
    let settings = |value: &str, number: usize| {
        let one = |index| {
            object(
                "v1",
                "ConfigMap",
                &format!("{index:a>60}"),
                &format!("{{data: {{a: {value}}}}}"),
            )
        };
        Vec::from_iter((0..number).map(one))
    };
    for (number, left_out) in [
        (600, "the fields that change"),
        (900, "the objects that change"),
    ] {
        let old = [settings("old", number), vec![claim("files")]].concat();
        let page = diff(&release(&old, &settings("new", number)), "markdown");
        assert!(page.stdout.len() <= 60_000);
        page.says(&[
            &format!("leaves out {left_out}"),
            "**risk** PersistentVolumeClaim/files",
        ]);
    }
}

#[test]
fn a_changed_password_shows_beside_another_change() {
    let with_env =
        |variables: &str| container_with(deployment("api"), &format!("{{env: [{variables}]}}"));
    let file = |text: &str| {
        object(
            "v1",
            "ConfigMap",
            "a",
            &format!(r#"{{data: {{app.ini: "{text}"}}}}"#),
        )
    };
    let old = [
        with_env("{name: PASSWORD, value: Canary7aXk29fjQ0}"),
        file(r"pool = 1\npassword = Canary7aXk29fjQ0\n"),
    ];
    let new = [
        with_env("{name: NEW, value: a}, {name: PASSWORD, value: Canary7bXk29fjQ0}"),
        file(r"pool = 2\npassword = Canary7bXk29fjQ0\n"),
    ];
    diff(&release(&old, &new), "text")
        .says(&[
            r#""PASSWORD", "value": "(hidden, changed)""#,
            "+ password = (hidden, changed)",
        ])
        .never_says("Canary");
    let same = [
        old[0].clone(),
        file(r"pool = 2\npassword = Canary7aXk29fjQ0\n"),
    ];
    diff(&release(&old, &same), "text")
        .says(&["+ pool = 2"])
        .never_says("password");
}

#[test]
fn a_guard_that_a_pod_drops_is_a_risk_and_a_renamed_object_gains_nothing() {
    let loosened = container_with(deployment("api"), "{securityContext: {capabilities: null}}");
    assert_eq!(
        risks(&[deployment("api")], &[loosened]),
        ["pod-security: Deployment/api newly runs `main` with the default capabilities"]
    );
    let exposed = |name| [with(service(name), "/spec", "{type: NodePort}")];
    assert!(risks(&exposed("old"), &exposed("new")).is_empty());
}

#[test]
fn a_checkout_stands_for_both_sides_if_it_must_and_the_page_says_so() {
    let shop = Shop::new();
    shop.put("more/files", &[claim("files")]);
    shop.run(&["build"]).ok();
    shop.edit("type: directory", "type: directory, recurse: true");
    shop.run(&["diff", "--rendered", "--offline", SOURCE_FLAG])
        .ok()
        .says(&["+ PersistentVolumeClaim/files", "could not be fetched"]);
}
