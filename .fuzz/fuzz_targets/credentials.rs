//! The readers of text that may hold credentials never panic: .env files and Secrets for `secret
//! import`, kubeconfigs, and the search for passwords in values, URLs and quoted lines.
#![no_main]

use std::hint::black_box;
use std::path::Path;

use zonegen::fuzzing::yaml::{self, Node};
use zonegen::fuzzing::{
    Connection, Source, address_holds_credential, looks_secret, read_import, redact,
};

/// With one of these keys a reader would open files of this machine: those that a kubeconfig
/// names, or the user's age keys.
const KEYS_THAT_OPEN_FILES: [&str; 5] = [
    "certificate-authority",
    "client-certificate",
    "client-key",
    "tokenFile",
    "sops",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (name, value) = input.split_once('=').unwrap_or(("", input));
    black_box(looks_secret(name, value));
    black_box(address_holds_credential(input));
    black_box(redact(input));

    let source = || Source::new("input", input);
    if yaml::parse(source()).is_ok_and(|documents| documents.iter().any(opens_files)) {
        return;
    }
    if let Err(error) = read_import(source(), None) {
        black_box(error.to_string());
    }
    if let Err(error) = Connection::read(source(), Path::new(""), None, true) {
        black_box(error.to_string());
    }
});

fn opens_files(node: &Node) -> bool {
    let in_entry = node
        .entries()
        .iter()
        .any(|(key, value)| KEYS_THAT_OPEN_FILES.contains(&key.as_str()) || opens_files(value));
    in_entry || node.items().iter().any(opens_files)
}
