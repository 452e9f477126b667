//! Quotas, and the sizes of containers.

use std::collections::BTreeMap;

use super::layers::Layers;
use crate::kube::Quantity;
use crate::text::{Finding, Findings, Spanned, Text, code};
use crate::zone::model::{Amount, Resource, Size};
use crate::zone::spec::{self, Resources, Settings};

code! {
    INVALID_AMOUNT {
        name: "invalid-amount",
        severity: Error,
        waivable: false,
        finds: "An amount of CPU, memory, storage or GPUs is malformed or has an unlikely unit, or \
                a request is more than its limit.",
        why: "Kubernetes would refuse it, or take it literally: `512m` of memory is half a byte.",
        example: "
            # zone.yaml
            quota: { memory: 512m }
        ",
        fix: "Write CPU as `2` or `500m`, and sizes as `512Mi` or `4Gi`. Keep each request within \
              its limit.",
    }
}

code! {
    DEFAULT_EXCEEDS_QUOTA {
        name: "default-exceeds-quota",
        severity: Error,
        waivable: true,
        finds: "`containerDefaults` gives one container more than the environment's whole `quota`.",
        why: "Every pod that relies on the defaults would be refused.",
        example: "
            # zone.yaml
            quota: { cpu: 2 }
            containerDefaults: { limits: { cpu: 4 } }
        ",
        fix: "Lower `containerDefaults`, or raise `quota`.",
    }
}

pub type Quota = BTreeMap<Resource, Spanned<Quantity>>;

/// What a container gets where neither it nor the spec states a size.
struct BuiltInDefault {
    resource: Resource,
    request: &'static str,
    limit: &'static str,
}

const BUILT_IN_DEFAULTS: [BuiltInDefault; 2] = [
    BuiltInDefault {
        resource: Resource::Cpu,
        request: "100m",
        limit: "500m",
    },
    BuiltInDefault {
        resource: Resource::Memory,
        request: "128Mi",
        limit: "512Mi",
    },
];

pub fn quota(settings: &Layers<Settings>, findings: &mut Findings) -> Quota {
    amounts(&settings.of(|level| &level.quota), findings)
}

pub fn amounts(levels: &Layers<spec::Quota>, findings: &mut Findings) -> Quota {
    let given = [
        (Resource::Cpu, levels.nearest(|quota| &quota.cpu)),
        (Resource::Memory, levels.nearest(|quota| &quota.memory)),
        (Resource::Gpu, levels.nearest(|quota| &quota.gpu)),
        (Resource::Storage, levels.nearest(|quota| &quota.storage)),
    ];

    let mut quota = Quota::new();
    for (resource, text) in given {
        if let Some(quantity) = quantity(resource, text, findings) {
            quota.insert(resource, quantity);
        }
    }
    quota
}

/// `containerDefaults`, with a request and a limit for both CPU and memory.
pub fn container_defaults(
    settings: &Layers<Settings>,
    quota: &Quota,
    findings: &mut Findings,
) -> Size {
    let mut size = size(&settings.of(|level| &level.container_defaults), findings);
    for default in &BUILT_IN_DEFAULTS {
        let quota = quota.get(&default.resource);
        default.fill_in(&mut size, quota);
        if let Some(quota) = quota {
            check_within_quota(&size, default.resource, quota, findings);
        }
    }
    size
}

impl BuiltInDefault {
    /// Sets what `size` lacks. The defaults give way to the quota and to whatever `size` has, so
    /// that a pod that states no resources is admitted.
    fn fill_in(&self, size: &mut Size, quota: Option<&Spanned<Quantity>>) {
        // The built-in amounts are constants, so they parse.
        let (Some(mut request), Some(mut limit)) =
            (Quantity::parse(self.request), Quantity::parse(self.limit))
        else {
            return;
        };

        if let Some(quota) = quota
            && limit.is_above(quota.value)
        {
            limit = quota.value;
        }
        if let Some(given) = size.requests.get(&self.resource)
            && given.quantity.is_above(limit)
        {
            limit = given.quantity;
        }
        let limit = size.limits.entry(self.resource).or_insert(Amount {
            quantity: limit,
            span: None,
        });

        if request.is_above(limit.quantity) {
            request = limit.quantity;
        }
        size.requests.entry(self.resource).or_insert(Amount {
            quantity: request,
            span: None,
        });
    }
}

fn check_within_quota(
    size: &Size,
    resource: Resource,
    quota: &Spanned<Quantity>,
    findings: &mut Findings,
) {
    let (Some(request), Some(limit)) = (size.requests.get(&resource), size.limits.get(&resource))
    else {
        return;
    };

    // A default limit exceeds the quota only if it was raised to a stated request, so the finding
    // then points at that request.
    if limit.quantity.is_above(quota.value)
        && let Some(span) = limit.span.as_ref().or(request.span.as_ref())
    {
        let message = format!("one container's default {resource} is more than the whole quota");
        findings.push(
            DEFAULT_EXCEEDS_QUOTA
                .finding(message)
                .at(span)
                .also(&quota.span, "the quota")
                .hint("lower the one, or raise the other"),
        );
    }
}

/// The requests and limits that the spec states, with no defaults.
pub fn size(layers: &Layers<Resources>, findings: &mut Findings) -> Size {
    let given = [
        (
            Resource::Cpu,
            layers.nearest(|level| &level.requests.cpu),
            layers.nearest(|level| &level.limits.cpu),
        ),
        (
            Resource::Memory,
            layers.nearest(|level| &level.requests.memory),
            layers.nearest(|level| &level.limits.memory),
        ),
    ];

    let mut size = Size::default();
    for (resource, request, limit) in given {
        let request = quantity(resource, request, findings);
        let limit = quantity(resource, limit, findings);
        if let (Some(request), Some(limit)) = (&request, &limit)
            && request.is_above(limit.value)
        {
            findings.push(
                INVALID_AMOUNT
                    .finding("the request is more than the limit")
                    .at(&request.span)
                    .also(&limit.span, "the limit")
                    .hint("lower the one, or raise the other"),
            );
        }

        if let Some(request) = request {
            size.requests.insert(resource, stated(request));
        }
        if let Some(limit) = limit {
            size.limits.insert(resource, stated(limit));
        }
    }
    size
}

fn stated(quantity: Spanned<Quantity>) -> Amount {
    Amount {
        quantity: quantity.value,
        span: Some(quantity.span),
    }
}

/// The amount in `text`, if there is one and it is valid. Kubernetes accepts more forms than these,
/// such as `4m` of memory, but nobody means them.
fn quantity(
    resource: Resource,
    text: Option<&Text>,
    findings: &mut Findings,
) -> Option<Spanned<Quantity>> {
    let text = text?;
    let parsed = match resource {
        Resource::Cpu => cores(text),
        Resource::Gpu => devices(text),
        Resource::Memory | Resource::Storage => bytes(text),
    };
    findings
        .ok_or_report(parsed)
        .map(|quantity| text.derive(quantity))
}

fn cores(text: &Text) -> Result<Quantity, Finding> {
    // The only unit of CPU is `m`, and Kubernetes counts nothing finer than `1m`. A million cores
    // or more is a slip.
    let has_cpu_unit = text.trim_end_matches('m') == without_unit(text);
    match Quantity::parse(text) {
        Some(cores) if has_cpu_unit && cores.amount < 1e6 && is_whole(cores.amount * 1e3) => {
            Ok(cores)
        }
        _ => {
            let hint = "write cores as `2`, `0.5` or `500m`";
            Err(invalid(text, "is not an amount of CPU").hint(hint))
        }
    }
}

fn devices(text: &Text) -> Result<Quantity, Finding> {
    match Quantity::parse(text) {
        Some(devices) if text.value == without_unit(text) && is_whole(devices.amount) => {
            Ok(devices)
        }
        _ => Err(invalid(text, "is not a number of GPUs").hint("write a whole number")),
    }
}

fn bytes(text: &Text) -> Result<Quantity, Finding> {
    let Some(bytes) = Quantity::parse(text) else {
        return Err(invalid(text, "is not a size").hint("write it as `512Mi` or `4Gi`"));
    };

    let number = without_unit(text);
    if text.ends_with('m') {
        let hint = format!("did you mean `{number}Mi`?");
        return Err(invalid(text, "is in thousandths of a byte").hint(hint));
    }
    if bytes.amount > 0.0 && bytes.amount < 1e6 {
        let hint = format!("did you mean `{number}Gi` or `{number}Mi`?");
        return Err(invalid(text, "is less than a megabyte").hint(hint));
    }
    Ok(bytes)
}

fn without_unit(text: &str) -> &str {
    text.trim_end_matches(|letter: char| !letter.is_ascii_digit())
}

fn is_whole(amount: f64) -> bool {
    (amount - amount.round()).abs() < 1e-6
}

fn invalid(text: &Text, problem: &str) -> Finding {
    INVALID_AMOUNT
        .finding(format!("`{}` {problem}", text.escape_debug()))
        .at(&text.span)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::zone::spec::from_yaml;

    fn defaults_of(levels: &str, findings: &mut Findings) -> Size {
        let levels: Vec<Settings> = from_yaml(levels);
        let settings = Layers::new(&levels);
        let quota = quota(&settings, findings);
        container_defaults(&settings, &quota, findings)
    }

    #[test]
    fn each_amount_is_inherited_by_itself() {
        let levels = "- containerDefaults: {requests: {cpu: 50m, memory: 64Mi}}\n\
                      - containerDefaults: {requests: {memory: 1Gi}}";

        assert_eq!(
            defaults_of(levels, &mut Findings::default()).to_value(),
            json!({
                "requests": {"cpu": "50m", "memory": "1Gi"},
                "limits": {"cpu": "500m", "memory": "1Gi"},
            })
        );
    }

    #[test]
    fn an_amount_is_not_above_itself_in_another_spelling() {
        let levels = "- quota: {cpu: 0.7}\n\
                      - containerDefaults: {requests: {cpu: 700m}, limits: {cpu: 0.7}}\n";
        for levels in [levels, &levels.replace("{cpu: 0.7}}", "{cpu: 700m}}")] {
            let mut findings = Findings::default();
            defaults_of(levels, &mut findings);
            assert!(!findings.has_errors(), "{levels}");
        }
    }

    #[test]
    fn the_defaults_fit_any_quota_unless_the_spec_itself_asks_for_more() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (quota, stated) = (random.u32(1..1000), random.u32(1..1000));
            let field = random.choice(["requests", "limits"]).unwrap();
            let levels = format!(
                "- quota: {{cpu: {quota}m}}\n- containerDefaults: {{{field}: {{cpu: {stated}m}}}}"
            );

            let mut findings = Findings::default();
            let size = defaults_of(&levels, &mut findings);
            let millicores = |amounts: &BTreeMap<Resource, Amount>| {
                (amounts[&Resource::Cpu].quantity.amount * 1e3).round()
            };
            let (request, limit) = (millicores(&size.requests), millicores(&size.limits));

            assert!(request <= limit, "{levels}");
            assert_eq!(limit > f64::from(quota), stated > quota, "{levels}");
            assert_eq!(findings.has_errors(), stated > quota, "{levels}");
        }
    }
}
