//! The parsers of one line never panic, and read back what they print: quantities, versions, ports,
//! images, selectors, pointers, names, git addresses, age recipients and AppProjects' patterns.
#![no_main]

use std::hint::black_box;

use serde_json::json;
use zonegen::fuzzing::{
    GitServer, Image, Port, Quantity, Recipient, Version, app_project, is_branch_name, names,
    pointer, selector,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    quantity(text);
    version(text);
    port(text);
    image(text);
    label_selector(text);
    json_pointer(text);
    git_address(text);
    source_pattern(text);

    black_box(Recipient::parse(text).is_ok());
    black_box(is_branch_name(text));
    black_box(names::is_label_key(text));
    black_box(names::is_data_key(text));
});

fn quantity(text: &str) {
    let Some(quantity) = Quantity::parse(text) else {
        return;
    };
    let again = Quantity::parse(&quantity.to_string()).unwrap();
    // Printing rounds to a byte or to a thousandth.
    assert!((again.amount - quantity.amount).abs() <= 1.0 + quantity.amount * 1e-12);
}

fn version(text: &str) {
    if let Some(version) = Version::parse(text) {
        let again = Version::parse(&version.short()).unwrap();
        assert_eq!(again.minor, version.minor);
    }
}

fn port(text: &str) {
    if let Some(port) = Port::parse(text) {
        assert_eq!(Port::parse(&port.to_string()).as_ref(), Some(&port));
        assert_eq!(Port::of_rule(&json!({"ports": [port.to_value()]})), [port]);
    }
}

fn image(text: &str) {
    let image = Image::parse(text);
    assert!(text.ends_with(image.version));
    assert!(image.version.contains(image.tag()));
}

fn label_selector(text: &str) {
    if let Some(parsed) = selector::parse(text) {
        assert_eq!(selector::parse(&selector::describe(&parsed)), Some(parsed));
    }
}

fn json_pointer(text: &str) {
    black_box(pointer::dotted(text));
    assert_eq!(pointer::keys(&pointer::child("", text)), [text]);
}

fn git_address(text: &str) {
    if let Some(server) = GitServer::of(text) {
        assert!(text.starts_with(server.prefix));
    }
}

fn source_pattern(text: &str) {
    if let Some((pattern, repo)) = text.split_once(' ') {
        let project = json!({"spec": {"sourceRepos": [pattern]}});
        let application = json!({"source": {"repoURL": repo}});
        black_box(app_project::refuses_application(&project, &application));
    }
}
