//! The forms of text that the API server asks of built-in kinds' fields.

use std::net::IpAddr;

use serde::Deserialize;

use crate::kube::Port;
use crate::kube::names::{self, NameRule};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    DnsLabel,
    DnsSubdomain,
    Host,
    LabelKey,
    LabelValue,
    AnnotationKey,
    DataKey,
    PortName,
    ResourceName,
    QuotaName,
    DomainPath,
    AbsolutePath,
    PathSegment,
    Percentage,
    Cidr,
    Base64,
    Schedule,
}

impl Form {
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::DnsLabel => names::is_dns_label(text),
            Self::DnsSubdomain => names::is_dns_subdomain(text),
            Self::Host => names::is_dns_subdomain(text.strip_prefix("*.").unwrap_or(text)),
            Self::LabelKey => names::is_label_key(text),
            Self::LabelValue => names::is_label_value(text),
            Self::AnnotationKey => names::is_annotation_key(text),
            Self::DataKey => names::is_data_key(text),
            Self::PortName => {
                !text.contains('/') && Port::parse(text).is_some_and(|port| port.is_named())
            }
            Self::ResourceName => is_resource_name(text),
            Self::QuotaName => is_quota_name(text),
            Self::DomainPath => text
                .split_once('/')
                .is_some_and(|(domain, _)| names::is_dns_subdomain(domain)),
            Self::AbsolutePath => text.starts_with('/'),
            Self::PathSegment => NameRule::PathSegment.accepts(text),
            Self::Percentage => text.strip_suffix('%').is_some_and(is_number),
            Self::Cidr => is_cidr(text),
            Self::Base64 => is_base64(text),
            Self::Schedule => is_schedule(text),
        }
    }

    /// Completes "it must be ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::DnsLabel => "up to 63 of a-z, 0-9 and `-`, with a letter or digit at each end",
            Self::DnsSubdomain => "a-z, 0-9, `-` and `.`, with a letter or digit at each end",
            Self::Host => "a host name in lower case, with no scheme or port",
            Self::LabelKey | Self::AnnotationKey => {
                "up to 63 letters, digits and `-_.`, perhaps after a domain and a `/`"
            }
            Self::LabelValue => {
                "up to 63 letters, digits and `-_.`, with a letter or digit at each end"
            }
            Self::DataKey => "letters, digits and `-_.`",
            Self::PortName => "a number with no quotes, or a name of up to 15 of a-z, 0-9 and `-`",
            Self::ResourceName => {
                "`cpu`, `memory`, `storage`, `ephemeral-storage`, or a name with a domain"
            }
            Self::QuotaName => {
                "what a quota counts, such as `requests.cpu`, `pods` or `count/jobs.batch`"
            }
            Self::DomainPath => "a path after a domain, such as `example.com/ingress`",
            Self::AbsolutePath => "a path that starts with `/`",
            Self::PathSegment => "a name with no `/` or `%`",
            Self::Percentage => "a number with no quotes, or a percentage such as `25%`",
            Self::Cidr => "a network such as 192.0.2.0/24",
            Self::Base64 => "base64",
            Self::Schedule => "five fields such as `30 2 * * 1`, or a word such as `@daily`",
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_resource_name(text: &str) -> bool {
    ["cpu", "memory", "storage", "ephemeral-storage"].contains(&text)
        || text.starts_with("hugepages-")
        || (text.contains('/') && names::is_label_key(text))
}

fn is_quota_name(text: &str) -> bool {
    const COUNTED: [&str; 9] = [
        "configmaps",
        "persistentvolumeclaims",
        "pods",
        "replicationcontrollers",
        "resourcequotas",
        "secrets",
        "services",
        "services.loadbalancers",
        "services.nodeports",
    ];
    let resource = text
        .strip_prefix("requests.")
        .or(text.strip_prefix("limits."));
    COUNTED.contains(&text) || is_resource_name(resource.unwrap_or(text))
}

/// The server also takes leading zeros, as in 010.0.0.0/8.
fn is_cidr(text: &str) -> bool {
    let Some((address, length)) = text.split_once('/') else {
        return false;
    };
    let bytes: Vec<&str> = address.split('.').collect();
    let longest = if bytes.len() == 4 && bytes.iter().all(|byte| byte.parse::<u8>().is_ok()) {
        32
    } else if address.parse::<IpAddr>().is_ok() {
        128
    } else {
        return false;
    };
    length.parse::<u8>().is_ok_and(|length| length <= longest)
}

/// As Go reads it: line breaks are skipped, and the padding must be there.
fn is_base64(text: &str) -> bool {
    let joined = text.replace(['\n', '\r'], "");
    let digits = joined.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    joined.len().is_multiple_of(4)
        && joined.len() - digits.len() <= 2
        && digits.bytes().all(is_digit)
}

/// The number of fields, and the bounds of each number. Names of days and months pass unread.
fn is_schedule(text: &str) -> bool {
    const BOUNDS: [(u8, u8); 5] = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 6)];
    const WORDS: [&str; 7] = [
        "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly",
    ];

    // Older servers take a time zone first.
    let text = match text.split_once(' ') {
        Some((zone, rest)) if zone.contains("TZ=") => rest.trim(),
        _ => text,
    };
    if let Some(word) = text.strip_prefix('@') {
        return WORDS.contains(&word) || word.starts_with("every ");
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    let is_in_bounds = |(field, (least, most)): (&&str, (u8, u8))| {
        let ranges = field.split(',').filter_map(|range| range.split('/').next());
        let mut numbers = ranges
            .flat_map(|range| range.split('-'))
            .filter(|end| is_number(end));
        numbers.all(|number| {
            number
                .parse()
                .is_ok_and(|number: u8| (least..=most).contains(&number))
        })
    };
    fields.len() == BOUNDS.len() && fields.iter().zip(BOUNDS).all(is_in_bounds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_has_five_fields_within_their_bounds() {
        for schedule in [
            "*/15 0-6,22 1 jan MON-FRI",
            "@daily",
            "@every 90m",
            "0 0 ? * *",
        ] {
            assert!(is_schedule(schedule), "{schedule}");
        }
        for schedule in [
            "0 2 * *",
            "0 0 2 * * *",
            "60 * * * *",
            "0 0 * * 7",
            "daily",
            "@nightly",
        ] {
            assert!(!is_schedule(schedule), "{schedule}");
        }
    }
}
