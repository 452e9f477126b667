//! Random YAML documents, with the values that a Secret imported from them must hold.

use fastrand::Rng;

use crate::programs::Values;

/// Each scalar as it is typed, and as a Secret holds it once sops has had it.
const SCALARS: &[(&str, &str)] = &[
    ("word", "word"),
    ("two words", "two words"),
    (r#""""#, ""),
    (r#"" ""#, " "),
    ("null", ""),
    ("~", ""),
    (r#""null""#, "null"),
    ("true", "true"),
    ("False", "false"),
    (r#""True""#, "True"),
    ("yes", "yes"),
    ("0", "0"),
    ("-17", "-17"),
    ("20270301", "20270301"),
    ("0x10", "16"),
    ("1_000", "1000"),
    ("1.50", "1.5"),
    ("2.0", "2"),
    ("-1.5e3", "-1500"),
    ("0.001", "0.001"),
    (r#""0755""#, "0755"),
    (r#""1.10""#, "1.10"),
    (r#""1e3""#, "1e3"),
    ("1:30", "1:30"),
    (r#""2027-03-01""#, "2027-03-01"),
    ("2027-03-01", "2027-03-01T00:00:00Z"),
    (
        "2027-03-01T10:00:00.50+02:00",
        "2027-03-01T10:00:00.5+02:00",
    ),
    ("a{{b", "a{{b"),
    ("'# no comment: really'", "# no comment: really"),
    ("é漢😀", "é漢😀"),
    (r#""one\ntwo""#, "one\ntwo"),
    (r#""one\n  two\n\n""#, "one\n  two\n\n"),
    (r#""tab\there\r\n""#, "tab\there\r\n"),
    (r#""\0\e\N\L""#, "\0\u{1b}\u{85}\u{2028}"),
];
/// Keys for the maps. The settings of sops select some of these, and some of the comments.
const KEYS: [&str; 7] = [
    "host",
    "user",
    "data",
    "port_unencrypted",
    "token_secret",
    "public",
    "x-y",
];
const COMMENTS: [&str; 3] = ["# A comment", "# sops:enc", "# sops:clear"];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Yaml,
    Json,
}

pub struct Documents {
    pub yaml: String,
    /// Each scalar, under its dotted path, as in `part0.host.1`.
    pub values: Values,
}

/// Writes only what sops can keep in the format that it will encrypt to: JSON has no comments, and
/// one document.
pub fn random_documents(seed: u64, encrypted_to: Format) -> Documents {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        has_comments: encrypted_to == Format::Yaml,
        yaml: String::new(),
        values: Values::new(),
    };
    let count = match encrypted_to {
        Format::Yaml => writer.random.usize(1..4),
        Format::Json => 1,
    };
    for number in 0..count {
        let key = format!("part{number}");
        writer.yaml += &format!("---\n{key}:");
        writer.write_node(&key, 1);
    }

    Documents {
        yaml: writer.yaml,
        values: writer.values,
    }
}

struct Writer {
    random: Rng,
    has_comments: bool,
    yaml: String,
    values: Values,
}

impl Writer {
    /// Writes what follows a `key:` or a `-`.
    fn write_node(&mut self, path: &str, depth: usize) {
        if depth > 3 || (depth > 1 && self.random.bool()) {
            self.write_scalar(path);
        } else {
            self.write_list_or_map(path, depth);
        }
    }

    fn write_scalar(&mut self, path: &str) {
        let &(typed, held) = self.random.choice(SCALARS).unwrap();
        self.values.insert(path.to_owned(), held.into());

        self.yaml += &format!(" {typed}");
        if self.has_comments && self.random.u8(..8) == 0 {
            self.yaml += " # A remark";
        }
        self.yaml += "\n";
    }

    fn write_list_or_map(&mut self, path: &str, depth: usize) {
        let margin = "  ".repeat(depth);
        let is_list = self.random.u8(..3) == 0;
        let mut keys = KEYS;
        self.random.shuffle(&mut keys);
        let length = self.random.usize(2..5);

        self.yaml += "\n";
        for (index, key) in keys[..length].iter().enumerate() {
            if self.has_comments && self.random.u8(..3) == 0 {
                let comment = self.random.choice(COMMENTS).unwrap();
                self.yaml += &format!("{margin}{comment}\n");
            }
            if is_list {
                self.yaml += &format!("{margin}-");
                self.write_node(&format!("{path}.{index}"), depth + 1);
            } else {
                self.yaml += &format!("{margin}{key}:");
                self.write_node(&format!("{path}.{key}"), depth + 1);
            }
        }
    }
}
