//! Kubernetes quantities: `500m`, `4Gi`. zonegen has no use for negative ones, and reads none.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// Whether it was written in powers of 1024.
    is_binary: bool,
    /// In whole units: cores, bytes or devices.
    pub amount: f64,
}

/// Each suffix, and what it multiplies by.
const SCALES: [(&str, f64); 13] = [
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

/// The API server caps a quantity at what a signed 64-bit number holds.
const TOO_LARGE: f64 = i64::MAX as f64;

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let amount = parse_amount(text)?;
        if amount >= TOO_LARGE {
            return None;
        }
        Some(Self {
            is_binary: text.ends_with('i'),
            amount,
        })
    }

    /// The amount of any text that the API server reads as a quantity, whatever its sign and size.
    pub fn signed_amount(text: &str) -> Option<f64> {
        let text = text.trim();
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(unsigned) => (-1.0, unsigned),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        let amount = match unsigned.strip_suffix(['u', 'n']) {
            Some(number) if unsigned.ends_with('u') => parse_number(number, ".")? * 1e-6,
            Some(number) => parse_number(number, ".")? * 1e-9,
            None if SCALES.iter().any(|(suffix, _)| unsigned == *suffix) => 0.0,
            None => parse_amount(unsigned)?,
        };
        Some(sign * amount)
    }

    /// A quantity in a manifest, where it may be a string or a number.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text),
            Value::Number(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    /// Whether it is larger by more than rounding could make it. In floating point, `700m` is more
    /// than `0.7`.
    pub fn is_above(self, bound: Self) -> bool {
        self.amount > bound.amount * (1.0 + 1e-9)
    }

    /// Whether both are quantities, and the first is above the second.
    pub fn exceeds(value: &Value, bound: &Value) -> bool {
        match (Self::of(value), Self::of(bound)) {
            (Some(value), Some(bound)) => value.is_above(bound),
            _ => false,
        }
    }

    /// Another amount, which prints in the same kind of units.
    pub fn with_amount(self, amount: f64) -> Self {
        Self { amount, ..self }
    }

    /// An amount that prints in the same kind of units as `model`, binary or decimal.
    pub fn like(amount: f64, model: &Value) -> Self {
        Self {
            is_binary: Self::of(model).is_some_and(|model| model.is_binary),
            amount,
        }
    }

    /// As the spec writes it: a whole number, or else text.
    pub fn to_value(self) -> Value {
        let text = self.to_string();
        text.parse::<u64>().map_or(text.into(), Value::from)
    }
}

/// Reads a number that has a suffix or an exponent. Kubernetes does not allow both.
fn parse_amount(text: &str) -> Option<f64> {
    for (suffix, scale) in SCALES {
        if let Some(number) = text.strip_suffix(suffix) {
            return Some(parse_number(number, ".")? * scale);
        }
    }
    // Only an exponent may have a sign.
    if text.starts_with(['+', '-']) {
        return None;
    }
    parse_number(text, ".eE+-")
}

/// Reads digits and the given `marks`. Rust alone would also take a sign, `inf` and `NaN`.
fn parse_number(text: &str, marks: &str) -> Option<f64> {
    let is_allowed = |letter: char| letter.is_ascii_digit() || marks.contains(letter);
    if !text.chars().all(is_allowed) {
        return None;
    }
    text.parse::<f64>().ok()
}

/// As the API server would write it back, so that Argo CD sees no difference.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_binary && self.amount >= 1024.0 {
            let bytes = self.amount.ceil() as u128;
            write_shortest(f, bytes, 1024, &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
        } else {
            let thousandths = (self.amount * 1e3).round() as u128;
            write_shortest(
                f,
                thousandths,
                1000,
                &["m", "", "k", "M", "G", "T", "P", "E"],
            )
        }
    }
}

/// Writes a number of the first suffix's units, with the largest suffix that leaves it whole.
fn write_shortest(
    f: &mut fmt::Formatter<'_>,
    mut number: u128,
    base: u128,
    suffixes: &[&str],
) -> fmt::Result {
    if number == 0 {
        return f.write_str("0");
    }
    let mut power = 0;
    while number.is_multiple_of(base) && power + 1 < suffixes.len() {
        number /= base;
        power += 1;
    }
    write!(f, "{number}{}", suffixes[power])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kube::random;

    fn amount(text: &str) -> f64 {
        Quantity::parse(text).unwrap().amount
    }

    #[test]
    fn prints_as_the_api_server_does() {
        let cases = [
            ("0.5", "500m"),
            ("2000m", "2"),
            ("1000", "1k"),
            ("1e3", "1k"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.5Ki", "512"),
            ("0Gi", "0"),
        ];
        for (written, canonical) in cases {
            assert_eq!(Quantity::parse(written).unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in [
            "", "Gi", "4GB", "4gi", "4 Gi", "1K", "-1", "1e3Mi", "inf", "NaN", "8Ei",
        ] {
            assert!(Quantity::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_manifest_may_hold_a_number_or_a_string() {
        let read = |value| Quantity::of(&value).map(|quantity| quantity.amount);
        assert_eq!(read(json!(0.5)), Some(0.5));
        assert_eq!(read(json!("500m")), Some(0.5));
        assert_eq!(read(json!(null)), None);
    }

    #[test]
    fn a_total_is_shown_in_the_units_of_its_limit() {
        assert_eq!(Quantity::like(2048e3, &json!("4Gi")).to_string(), "2000Ki");
        assert_eq!(Quantity::like(2048e3, &json!("4G")).to_string(), "2048k");
    }

    #[test]
    fn printing_and_parsing_keeps_the_amount() {
        let suffixes = ["m", "", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "Pi"];
        for mut rng in random::cases() {
            let number = rng.u32(..8) * random::pick(&mut rng, &[1, 125, 512, 1000, 1024]);
            let written = format!("{number}{}", random::pick(&mut rng, &suffixes));

            let printed = Quantity::parse(&written).unwrap().to_string();
            assert_eq!(amount(&printed), amount(&written), "{written} as {printed}");
        }
    }

    #[test]
    fn equal_amounts_print_the_same() {
        let neighbours = [("m", "", 1000), ("M", "G", 1000), ("Mi", "Gi", 1024)];
        for mut rng in random::cases() {
            let (small, large, ratio) = random::pick(&mut rng, &neighbours);
            let number = rng.u32(..5000);

            let in_small = Quantity::parse(&format!("{}{small}", number * ratio)).unwrap();
            let in_large = Quantity::parse(&format!("{number}{large}")).unwrap();
            assert_eq!(in_small.to_string(), in_large.to_string());
        }
    }
}
