//! What an unquoted scalar means, as kubectl and Helm read it.

/// The meaning of a scalar that was written with no quotes.
#[derive(Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// `yes`, `off` and the like: booleans to kubectl and Helm, text to YAML 1.2.
    OldBool(bool),
    Int(i64),
    Float(f64),
    Text,
}

const SIGNS: [char; 2] = ['-', '+'];

impl Scalar {
    pub fn of(text: &str) -> Self {
        if is_null(text) {
            return Self::Null;
        }
        match text {
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Self::OldBool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Self::OldBool(false),
            _ => number(text).unwrap_or(Self::Text),
        }
    }
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn number(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(SIGNS).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }

    if let Some(magnitude) = magnitude(unsigned) {
        let sign = if text.starts_with('-') { -1 } else { 1 };
        if let Ok(integer) = i64::try_from(sign * magnitude) {
            return Some(Scalar::Int(integer));
        }
    }

    let float: f64 = text.parse().ok()?;
    // JSON, and so a manifest, has no infinity.
    if !float.is_finite() {
        return None;
    }
    Some(Scalar::Float(float))
}

/// The value of a whole number with no sign, in any base.
fn magnitude(unsigned: &str) -> Option<i128> {
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        // As in `defaultMode: 0644`.
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would take the sign in `0x-1`.
    if digits.starts_with(SIGNS) {
        return None;
    }
    i128::from_str_radix(digits, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_null_or_booleans_in_three_spellings_only() {
        assert_eq!(Scalar::of(""), Scalar::Null);
        assert_eq!(Scalar::of("NULL"), Scalar::Null);
        assert_eq!(Scalar::of("True"), Scalar::Bool(true));
        assert_eq!(Scalar::of("off"), Scalar::OldBool(false));
        assert_eq!(Scalar::of("tRUE"), Scalar::Text);
    }

    #[test]
    fn a_leading_zero_means_octal_where_the_digits_allow() {
        assert_eq!(Scalar::of("0"), Scalar::Int(0));
        assert_eq!(Scalar::of("0644"), Scalar::Int(0o644));
        assert_eq!(Scalar::of("089"), Scalar::Float(89.0));
    }

    #[test]
    fn a_whole_number_beyond_64_bits_is_a_float() {
        assert_eq!(Scalar::of("-9223372036854775808"), Scalar::Int(i64::MIN));
        assert_eq!(
            Scalar::of("9223372036854775808"),
            Scalar::Float(2.0_f64.powi(63))
        );
    }

    #[test]
    fn what_only_resembles_a_number_is_text() {
        for text in [
            "1.2.3", "100m", "0x", "0x-1", "+-1", ".", "inf", ".inf", "1e999",
        ] {
            assert_eq!(Scalar::of(text), Scalar::Text, "{text}");
        }
    }

    #[test]
    fn any_integer_reads_back_in_every_base() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let integer = random.i64(..) >> random.u32(..64);
            let sign = if integer < 0 { "-" } else { "+" };
            let magnitude = integer.unsigned_abs();

            for text in [
                format!("{integer}"),
                format!("{sign}{magnitude:#x}"),
                format!("{sign}{magnitude:#o}"),
                format!("{sign}0{magnitude:o}"),
                format!("{sign}{magnitude:#b}"),
            ] {
                assert_eq!(Scalar::of(&text), Scalar::Int(integer), "{text}");
            }
        }
    }

    #[test]
    fn any_float_reads_back_as_json_writes_it() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let float = (random.f64() - 0.5) * 10_f64.powi(random.i32(-300..300));
            let text = serde_json::Value::from(float).to_string();
            assert_eq!(Scalar::of(&text), Scalar::Float(float), "{text}");
        }
    }
}
