//! Objects with two owners. Output that differs at each render needs Helm.

use super::{Shop, object, service};

#[test]
fn two_apps_may_not_apply_the_same_object() {
    let shop = Shop::new().and_app("web", "");
    shop.put("copy", &[service("web")])
        .finds(&["error two-owners"])
        .says(&["Service/web belongs to shop/dev/api too"]);
}

#[test]
fn nor_may_a_chart_bring_one_of_zonegens_own() {
    let shop = Shop::new();
    let policy = object(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        "default-deny",
        "{spec: {podSelector: {}}}",
    );
    shop.put("copy", &[policy]).finds(&["error two-owners"]);
    shop.put("copy", &[object("v1", "Secret", "db", "{}")])
        .finds(&["error two-owners"])
        .says(&["existingSecret"]);
}

#[test]
fn of_an_object_that_one_app_gives_twice_the_last_is_judged() {
    let shop = Shop::new();
    let settings = |key: &str| {
        object(
            "v1",
            "ConfigMap",
            "settings",
            &format!("{{data: {{{key}: x}}}}"),
        )
    };
    shop.with_container(
        "{env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}]}",
    );

    shop.put("settings", &[settings("a"), settings("a")])
        .passes();
    shop.put("settings", &[settings("a"), settings("b")])
        .finds(&["error missing-key", "warning repeated-object"]);
}
