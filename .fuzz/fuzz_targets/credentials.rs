//! The readers of text that may hold credentials never panic: .env files and Secrets for `secret
//! import`, kubeconfigs, and the search for passwords in values, URLs and quoted lines.
//! Nor does the reader of the trailers in a commit's message.
#![no_main]

use std::hint::black_box;
use std::path::Path;

use serde_json::json;
use zonegen::fuzzing::yaml::{self, Node};
use zonegen::fuzzing::{Connection, Provenance, Source, credentials, read_import};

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
    let data = json!({name: value});
    black_box(credentials::find_credentials(&data));
    black_box(credentials::hide(&data));
    black_box(credentials::address_holds_credential(input));
    black_box(credentials::redact(input));
    for secret in credentials::secrets_in_lines(input) {
        assert!(input.get(secret).is_some());
    }

    if let Some(provenance) = Provenance::parse(input, "acme") {
        let trailers = provenance.to_string();
        let again = Provenance::parse(&trailers, "acme").unwrap();
        assert_eq!(again.to_string(), trailers);
    }

    let source = || Source::new("input", input);
    for document in yaml::parse(source()).unwrap_or_default() {
        black_box(credentials::hide(&document.to_value()));
        if opens_files(&document) {
            return;
        }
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
