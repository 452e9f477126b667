//! A Kubernetes version as clusters report it: `1.34`, `v1.33.4+rke2r1`.

use std::fmt;

/// The oldest supported Kubernetes, 1.25, in which Pod Security admission became stable.
pub const OLDEST_MINOR: u32 = 25;

/// The newest Kubernetes for which the built-in catalogue has add-ons.
pub const NEWEST_MINOR: u32 = 36;

#[derive(Clone, Debug)]
pub struct Version {
    /// As written, without the `v`.
    exact: String,
    pub minor: u32,
}

impl Version {
    /// Stands in for a version that could not be read. It is newer than any other.
    pub const UNKNOWN: Self = Self {
        exact: String::new(),
        minor: u32::MAX,
    };

    pub fn parse(text: &str) -> Option<Self> {
        let exact = text.strip_prefix('v').unwrap_or(text);
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".+-".contains(&byte);
        if !exact.bytes().all(is_allowed) {
            return None;
        }

        // A distribution adds its own build after a `+` or a `-`.
        let release = exact.split(['+', '-']).next()?;
        let numbers: Vec<u32> = release
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        match numbers[..] {
            [1, minor] | [1, minor, _] => Some(Self {
                exact: exact.to_owned(),
                minor,
            }),
            _ => None,
        }
    }

    /// `1.34.3`, without a distribution's build. A patch that is not given is 0.
    pub fn release(&self) -> String {
        let release = self.exact.split(['+', '-']).next().unwrap_or_default();
        let patch = release.split('.').nth(2).unwrap_or("0");
        format!("{}.{patch}", self.short())
    }

    /// `1.34`.
    pub fn short(&self) -> String {
        format!("1.{}", self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.exact)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::random;

    #[test]
    fn only_the_minor_number_decides_the_short_form() {
        for mut rng in random::cases() {
            let minor = rng.u32(..200);
            let prefix = random::pick(&mut rng, &["", "v"]);
            let patch = random::pick(&mut rng, &["", ".0", ".12"]);
            let build = random::pick(&mut rng, &["", "+rke2r1", "-eks-4f2d", "-gke.1200", "+"]);

            let version = Version::parse(&format!("{prefix}1.{minor}{patch}{build}")).unwrap();
            assert_eq!(version.short(), format!("1.{minor}"));
            assert_eq!(version.to_string(), format!("1.{minor}{patch}{build}"));
        }
    }

    #[test]
    fn a_trailing_zero_counts() {
        assert_eq!(Version::parse("1.30").unwrap().minor, 30);
        assert_eq!(Version::parse("1.3").unwrap().minor, 3);
    }

    #[test]
    fn refuses_what_is_no_kubernetes_version() {
        for text in [
            "", "1", "1.", "2.0", "1.x", "1.34.0.1", "vv1.34", "1.34+a b", "latest",
        ] {
            assert!(Version::parse(text).is_none(), "{text}");
        }
    }
}
