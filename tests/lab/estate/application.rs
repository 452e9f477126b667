//! A namespace that an Application of the same Argo CD deploys to.

use serde_json::json;

use super::{sync_by_hand, until_converged};
use crate::lab::Lab;
use crate::node::SERVER_CHART;
use crate::support::ZONE_FILE;

pub const APPLICATION: &str = "blog-main-live-old-site";
/// Of the only environment with this name.
pub const DECLARATION: &str = "      live:\n";

pub fn hands_its_objects_over(lab: &Lab) {
    deploy_with_an_application_of_its_own(lab);
    let pod = lab.running_pod("blog", "app=site");

    let steps = lab.run_zonegen("adopt blog/live -n blog").ok().stdout;
    lab.publish();
    until_converged(lab);
    let verify = || lab.run_zonegen("verify --live --only blog");
    verify().fails(&["[other-application]", "old-site"]);

    let commands = steps
        .lines()
        .map(|line| line.trim_start_matches(['#', ' ']));
    for arguments in commands.filter_map(|command| command.strip_prefix("kubectl ")) {
        lab.kubectl(arguments).ok();
    }
    assert!(steps.contains(&format!("argocd app sync {APPLICATION}")));
    sync_by_hand(lab, APPLICATION);
    lab.settles();
    verify().ok();

    lab.edit("stage: observe", "stage: enforce");
    lab.publish();
    lab.settles();
    assert_eq!(lab.running_pod("blog", "app=site").name, pod.name);
    assert_eq!(lab.creations("blog").count("jobs/site-pre-delete"), 0);
}

fn deploy_with_an_application_of_its_own(lab: &Lab) {
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "blog"});
    lab.create(json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": "old"},
        "spec": {
            "sourceRepos": ["*"],
            "destinations": [destination],
            "clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}],
        },
    }));
    lab.create(json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "old-site", "finalizers": ["resources-finalizer.argocd.argoproj.io"]},
        "spec": {
            "project": "old",
            "destination": destination,
            "source": {
                "repoURL": lab.commit("blog", SERVER_CHART),
                "targetRevision": "main",
                "path": "server",
                "helm": {
                    "releaseName": "site",
                    "values": "release: post-1",
                    "parameters": [{"name": "farewell", "value": "true"}],
                },
            },
            "syncPolicy": {
                "automated": {"prune": true, "selfHeal": true},
                "syncOptions": ["CreateNamespace=true"],
            },
        },
    }));
    lab.until_serving("blog", "site", "post-1");
}

pub fn goes_back_to_being_observed(lab: &Lab) {
    let stranger = lab.running_pod("stranger", "app=stranger");
    let call = || {
        lab.shell_in(
            &stranger,
            "timeout 3 wget -q -O- http://site.blog 2>&1 || true",
        )
    };
    assert!(!call().contains("post-"));

    let zone = lab.read(ZONE_FILE);
    let (others, own) = zone.split_once(DECLARATION).unwrap();
    let observed = own.replace("stage: enforce", "stage: observe");
    lab.write(ZONE_FILE, format!("{others}{DECLARATION}{observed}"));
    lab.publish();
    lab.settles();

    assert!(call().contains("post-"));
    assert_eq!(lab.names("-n blog resourcequotas,limitranges"), [""; 0]);
    let labels = lab.get("namespace/blog")["metadata"]["labels"].take();
    assert!(labels["pod-security.kubernetes.io/enforce"].is_null());
}
