//! A Kubernetes version as clusters report it: `1.34`, `v1.33.4+rke2r1`.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Version {
    /// As written, without the `v`.
    exact: String,
    pub minor: u32,
}

impl Version {
    /// Stands in for a version that could not be read. It is within every bound.
    pub const UNKNOWN: Self = Self {
        exact: String::new(),
        minor: u32::MAX,
    };

    pub fn parse(text: &str) -> Option<Self> {
        let exact = text.strip_prefix('v').unwrap_or(text);
        let numbers = exact.split(['+', '-']).next()?.split('.');
        let numbers: Vec<u32> = numbers
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        let tidy = exact
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".+-".contains(&byte));
        match numbers[..] {
            [1, minor] | [1, minor, _] if tidy => Some(Self {
                exact: exact.to_owned(),
                minor,
            }),
            _ => None,
        }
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
