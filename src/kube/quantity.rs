//! Kubernetes quantities: `500m`, `4Gi`.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// Whether it was written in powers of 1024.
    binary: bool,
    /// In whole units: cores, bytes or devices.
    pub amount: f64,
}

const SUFFIXES: [(&str, f64); 13] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("Ei", 1_152_921_504_606_846_976.0),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let scaled = SUFFIXES
            .iter()
            .find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?, *scale)));
        let (number, scale) = scaled.unwrap_or((text, 1.0));
        let exponent = |byte: u8| scaled.is_none() && matches!(byte, b'e' | b'E');
        if !number
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.' || exponent(byte))
        {
            return None;
        }
        let amount = number.parse::<f64>().ok()? * scale;
        (amount < 2_f64.powi(63)).then(|| Self {
            binary: text.ends_with('i'),
            amount,
        })
    }

    /// An amount in the same kind of units as `model`.
    pub fn like(amount: f64, model: &Value) -> Self {
        Self {
            binary: Self::of(model).is_some_and(|model| model.binary),
            amount,
        }
    }

    /// A quantity in a manifest, where it may be a string or a number.
    pub fn of(value: &Value) -> Option<Self> {
        value
            .as_str()
            .map_or_else(|| Self::parse(&value.to_string()), Self::parse)
    }
}

/// As the API server would write it back, so that Argo CD sees no difference.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut number, base, suffixes) = if self.binary && self.amount >= 1024.0 {
            (
                self.amount.ceil() as u128,
                1024,
                &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][..],
            )
        } else {
            (
                (self.amount * 1e3).round() as u128,
                1000,
                &["m", "", "k", "M", "G", "T", "P", "E"][..],
            )
        };
        if number == 0 {
            return f.write_str("0");
        }
        let mut power = 0;
        while number % base == 0 && power + 1 < suffixes.len() {
            (number, power) = (number / base, power + 1);
        }
        write!(f, "{number}{}", suffixes[power])
    }
}
