//! Add-ons: a catalogue entry rendered for one cluster, or a chart that the spec declares itself.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::network::{self, Request};
use super::settings::{Layers, by_name};
use super::{Context, secret, values};
use crate::kube::traffic::Direction;
use crate::kube::{Image, Level};
use crate::text::pointer;
use crate::text::yaml::{self, Decode, Map, Node};
use crate::text::{Findings, Result, Text, error};
use crate::zone::catalog::{self, Allowances, Entry, Lock, Rendered};
use crate::zone::model::{Addon, Chart, Cluster, Policy, Release};
use crate::zone::model::{AddonResource, GivenValue, Mesh, Owner};
use crate::zone::spec;

pub fn resolve_all(
    context: &Context,
    cluster: &mut Cluster,
    spec: &spec::Cluster,
    findings: &mut Findings,
) {
    let mut resolved = Vec::new();
    for (name, wish) in spec.addons.iter() {
        values::dns_label("add-on", name, findings);
        if let Some(namespace) = &wish.namespace {
            values::dns_label("namespace", namespace, findings);
        }
        let found = match &wish.repo {
            Some(repo) => Some((
                inline(context, name, wish, repo, findings),
                Rendered::absent(&name.span),
            )),
            None => from_catalog(context, cluster, spec, name, wish, findings),
        };
        resolved.extend(found.map(|(addon, rendered)| (addon, rendered, wish)));
    }
    // An ingress controller among the add-ons changes what the others' rules mean.
    let controllers = resolved
        .iter()
        .filter_map(|(_, rendered, _)| rendered.ingress_controller.as_ref());
    let controllers: Vec<_> = controllers
        .flat_map(|peers| network::peer_list(peers, findings))
        .collect();
    if spec.ingress_controller.is_none() && !controllers.is_empty() {
        cluster.profile.ingress_controller = controllers;
    }
    for (mut addon, rendered, wish) in resolved {
        let name = addon.name.clone();
        for (release, node) in wish.chart_values.iter() {
            let releases: Vec<String> = addon
                .charts
                .iter()
                .map(|chart| chart.release.clone())
                .collect();
            let unknown = || {
                error(format!("{name} has no chart `{release}`"))
                    .at(&release.span)
                    .suggest(release, releases)
            };
            let chart = findings.keep(
                addon
                    .charts
                    .iter_mut()
                    .find(|it| it.release == release.value)
                    .ok_or_else(unknown),
            );
            merge_values(chart, Some(node), findings);
        }
        merge_values(addon.charts.first_mut(), wish.values.as_ref(), findings);
        addon.pod_security = wish
            .pod_security
            .or(rendered.pod_security)
            .unwrap_or(addon.pod_security);
        addon
            .resources
            .extend(rendered.resources.iter().map(|resource| AddonResource {
                body: resource.clone(),
                span: None,
            }));
        addon
            .resources
            .extend(wish.resources.iter().map(|it| AddonResource {
                body: it.value.clone(),
                span: Some(it.span.clone()),
            }));
        let owner = Owner::Addon {
            cluster: &cluster.name,
            addon: &name,
        };
        for (secret_name, levels) in by_name(&rendered.secrets, &wish.secrets) {
            let secret_name = wish
                .secrets
                .names()
                .find(|it| it.value == secret_name.value)
                .cloned()
                .unwrap_or_else(|| name.derive(secret_name.value.clone()));
            addon.secrets.push(secret::resolve(
                context,
                cluster,
                owner,
                &addon.namespace,
                &secret_name,
                &levels,
                findings,
            ));
        }
        addon.tenant_policies = policies(
            cluster,
            &name,
            &format!("allow-addon-{name}"),
            &rendered.tenants,
            findings,
        );
        addon.mesh = rendered.mesh.as_ref().map(|mesh| Mesh {
            namespace_labels: values::labels(&mesh.labels, findings),
            policies: policies(cluster, &name, "allow-mesh", mesh, findings),
        });
        (addon.ignore_differences, addon.other_namespaces) =
            (rendered.ignore_differences, rendered.other_namespaces);
        cluster.addons.push(addon);
    }
}

pub fn merge_values(chart: Option<&mut Chart>, values: Option<&Node>, findings: &mut Findings) {
    if let Some((chart, node)) = chart.zip(values) {
        yaml::merge(&mut chart.values, &values::helm_values(node, findings));
        chart.given.extend(leaves("", node));
    }
}

/// What a merge puts in place whole: everything but a map with entries.
fn leaves(pointer: &str, node: &Node) -> Vec<GivenValue> {
    let below = |(key, value): &(Text, Node)| {
        let pointer = pointer::child(&pointer, key);
        if value.entries().is_empty() {
            vec![GivenValue {
                pointer,
                span: key.span.clone(),
            }]
        } else {
            leaves(&pointer, value)
        }
    };
    node.entries().iter().flat_map(below).collect()
}

fn blank(name: &Text, wish: &spec::Addon, namespace: Option<&String>) -> Addon {
    let namespace = namespace.cloned().unwrap_or_else(|| format!("{name}-cpin"));
    Addon {
        name: name.clone(),
        namespace: wish
            .namespace
            .clone()
            .unwrap_or_else(|| name.derive(namespace)),
        is_inline: wish.repo.is_some(),
        pod_security: Level::Restricted,
        release: Release::default(),
        charts: Vec::new(),
        resources: Vec::new(),
        secrets: Vec::new(),
        ignore_differences: Vec::new(),
        other_namespaces: Vec::new(),
        tenant_policies: Vec::new(),
        mesh: None,
    }
}

fn inline(
    context: &Context,
    name: &Text,
    wish: &spec::Addon,
    repo: &Text,
    findings: &mut Findings,
) -> Addon {
    let mut addon = blank(name, wish, None);
    values::repo(repo, findings);
    if let Some(options) = &wish.options {
        findings.push(
            error("only the catalogue's add-ons have options")
                .at(&options.span)
                .hint("use `values`"),
        );
    }
    let (Some(version), (Some(location), None) | (None, Some(location))) =
        (&wish.version, (&wish.chart, &wish.path))
    else {
        let hint =
            "give `repo` and `version`, with `chart` for a Helm repository or `path` for git";
        findings.push(
            error(format!("add-on `{name}` does not say which chart it is"))
                .at(&name.span)
                .hint(hint),
        );
        return addon;
    };
    values::argument("version", version, findings);
    values::argument("chart", location, findings);
    let reason = format!("declared at {}", version.span);
    addon.release = Release {
        version: version.value.clone(),
        reason,
        ..Release::default()
    };
    addon.charts.push(Chart {
        release: name.value.clone(),
        repo: context.mirrors.url(repo),
        upstream: repo.value.clone(),
        name: location.value.clone(),
        in_git: wish.path.is_some(),
        version: version.value.clone(),
        values: json!({}),
        given: Vec::new(),
    });
    addon
}

fn from_catalog(
    context: &Context,
    cluster: &Cluster,
    spec: &spec::Cluster,
    name: &Text,
    wish: &spec::Addon,
    findings: &mut Findings,
) -> Option<(Addon, Rendered)> {
    if !context
        .catalog
        .addon_names()
        .any(|known| known == name.value)
    {
        let unknown = error(format!(
            "the catalogue has no add-on `{name}`, and it has no `repo` of its own"
        ));
        findings.push(
            unknown
                .at(&name.span)
                .suggest(name, context.catalog.addon_names()),
        );
        return None;
    }
    if let Some(stray) = wish.chart.as_ref().or(wish.path.as_ref()) {
        findings.push(
            error("this needs a `repo`")
                .at(&stray.span)
                .hint("add one, or remove this to use the catalogue"),
        );
    }
    let folder = format!("addons/{name}");
    let entry = findings.keep(context.catalog.entry(&folder))?;
    for needed in entry
        .requires
        .iter()
        .filter(|needed| spec.addons.get(needed).is_none())
    {
        let hint = format!("add `{needed}: {{}}` to the cluster's `addons`");
        findings.push(
            error(format!("{name} needs the add-on {needed}"))
                .at(&name.span)
                .hint(hint),
        );
    }
    let addon = blank(name, wish, entry.namespace.as_ref());
    let given = wish
        .options
        .clone()
        .unwrap_or_else(|| Node::null(&name.span));
    let mut found = Findings::default();
    let options = catalog::resolve_options(&entry.options, &given, &mut found);
    findings.keep(found.checkpoint())?;
    let order = Order {
        folder: &folder,
        entry: &entry,
        name,
        namespace: &addon.namespace,
        pinned: wish.version.as_ref(),
        lock_key: &Lock::key(&cluster.name, name),
        options,
        given: Some(&given),
    };
    let rendered = render(context, cluster, spec, order, findings);
    let (release, charts, rendered) = findings.keep(rendered)?;
    Some((
        Addon {
            pod_security: entry.pod_security,
            release,
            charts,
            ..addon
        },
        rendered,
    ))
}

/// A catalogue entry, and what is wanted of it.
pub struct Order<'a> {
    pub folder: &'a str,
    pub entry: &'a Entry,
    pub name: &'a Text,
    pub namespace: &'a str,
    pub pinned: Option<&'a Text>,
    pub lock_key: &'a str,
    pub options: Value,
    /// The options that the user set, which a version's own defaults must not override.
    pub given: Option<&'a Node>,
}

pub fn render(
    context: &Context,
    cluster: &Cluster,
    spec: &spec::Cluster,
    order: Order,
    findings: &mut Findings,
) -> Result<(Release, Vec<Chart>, Rendered)> {
    let Order {
        folder,
        entry,
        name,
        namespace,
        pinned,
        lock_key,
        mut options,
        given,
    } = order;
    pinned.inspect(|version| values::argument("version", version, findings));
    let choice = entry.choose(
        name,
        &cluster.kubernetes,
        pinned,
        context.lock.get(lock_key),
    )?;
    for (option, value) in choice.metadata.options.iter() {
        if given.is_none_or(|given| given.get(option).is_none()) {
            options[option.as_str()] = value.clone();
        }
    }
    let upstream = choice.metadata.images.iter();
    let images: Vec<_> = upstream
        .map(|(key, image)| (key.as_str(), image, context.mirrors.image(image)))
        .collect();
    let describe = |reference: &str| {
        let image = Image::parse(reference);
        json!({"registry": image.registry, "repository": image.repository, "name": image.name(), "tag": image.tag(), "ref": reference})
    };
    let template_context = json!({
        "addon": {"name": name.value, "namespace": namespace, "version": choice.version},
        "zone": {"name": context.spec.name.value},
        "argocd": {"namespace": context.argocd_namespace.value},
        "cluster": {
            "name": cluster.name.value,
            "kubernetes": cluster.kubernetes.short(),
            "minor": cluster.kubernetes.minor,
            "distribution": cluster.distribution.to_string(),
            "cni": spec.cni.filter(|cni| *cni != spec::Cni::Standard).map(|cni| cni.to_string()),
            "addons": spec.addons.names().map(|name| name.as_str()).collect::<Value>(),
        },
        "options": options,
        "images": images.iter().map(|(key, _, mirrored)| (*key, describe(mirrored))).collect::<Value>(),
        "scheduling": scheduling(&spec.scheduling, findings),
    });
    let template = format!(
        "{folder}/{}",
        choice
            .metadata
            .template
            .as_deref()
            .unwrap_or("render.yaml.tera")
    );
    let rendered = context
        .catalog
        .render(&template, &template_context)
        .map_err(|fault| fault.moved_to(&name.span))?;
    let chart = |(release, chart): (String, catalog::Chart)| Chart {
        release,
        repo: context.mirrors.url(&chart.repo),
        upstream: chart.repo,
        name: chart.chart,
        in_git: false,
        version: chart.version.unwrap_or_else(|| choice.version.clone()),
        values: chart
            .values
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({})),
        given: Vec::new(),
    };
    let charts = rendered.charts()?.into_iter().map(chart).collect();
    let images = images
        .into_iter()
        .map(|(_, upstream, mirrored)| (upstream.clone(), mirrored))
        .collect();
    let release = Release {
        version: choice.version,
        reason: choice.reason,
        from_catalog: pinned.is_none(),
        images,
    };
    Ok((release, charts, rendered))
}

fn scheduling(spec: &spec::Scheduling, findings: &mut Findings) -> Value {
    let taints = ["control-plane", "master"]
        .into_iter()
        .filter(|_| spec.control_plane == Some(true));
    let taints = taints.map(
        |role| json!({"key": format!("node-role.kubernetes.io/{role}"), "operator": "Exists", "effect": "NoSchedule"}),
    );
    let own = spec.tolerations.iter().map(|it| {
        let (operator, effect) = (
            it.operator.map(|it| it.to_string()),
            it.effect.map(|it| it.to_string()),
        );
        let fields = [
            ("key", &it.key),
            ("operator", &operator),
            ("value", &it.value),
            ("effect", &effect),
        ];
        fields
            .into_iter()
            .filter_map(|(field, value)| Some((field, value.as_deref()?)))
            .collect()
    });
    let mut selector = values::labels(&spec.node_selector, findings);
    if let Some(node) = &spec.node {
        values::dns_subdomain("node", node, findings);
        selector.insert("kubernetes.io/hostname".to_owned(), node.value.clone());
    }
    json!({
        "tolerations": taints.chain(own).collect::<Value>(),
        "nodeSelector": selector,
        "resources": spec.resources.as_ref().map(|resources| Layers(&[resources]).size(findings).to_value()),
    })
}

/// One policy for each set of pods that the allowances select. The spec line to blame is the add-on's.
fn policies(
    cluster: &Cluster,
    addon: &Text,
    name: &str,
    wanted: &Allowances,
    findings: &mut Findings,
) -> Vec<Policy> {
    let ingress = wanted
        .ingress
        .iter()
        .map(|it| (Direction::Ingress, &it.from, &it.ports, &it.selector));
    let egress = wanted
        .egress
        .iter()
        .map(|it| (Direction::Egress, &it.to, &it.ports, &it.selector));
    let mut by_selector = BTreeMap::<_, Vec<_>>::new();
    for (direction, peer, ports, selector) in ingress.chain(egress) {
        let selector: &Map<Text> = selector;
        let request = Request {
            direction,
            peer,
            ports: ports.as_ref(),
            span: &addon.span,
        };
        by_selector
            .entry(values::labels(selector, findings))
            .or_default()
            .extend(network::rules(cluster, request, findings));
    }
    let policy = |(index, (selector, rules))| Policy {
        name: if index == 0 {
            name.to_owned()
        } else {
            format!("{name}-{}", index + 1)
        },
        selector,
        rules,
        span: Some(addon.span.clone()),
    };
    by_selector.into_iter().enumerate().map(policy).collect()
}
