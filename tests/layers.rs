//! The shape of `src/`: each layer imports only from earlier ones, and the core touches nothing
//! outside the process's own memory.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The layers that compute, and do nothing else.
const CORE: [&str; 7] = ["text", "kube", "sops", "zone", "rules", "compile", "review"];
const OUTER: [&str; 4] = ["repo", "sources", "cluster", "cli"];

/// Each pattern with what it would touch.
const IMPURE: [(&str, &str); 6] = [
    (
        r"\b(fs|net::Tcp\w+|net::Udp\w+)::|\bstd::(fs|os)\b|\b(tempfile|etcetera)::",
        "files",
    ),
    (
        r"\.(exists|is_dir|is_file|read_dir|canonicalize|(symlink_)?metadata)\(\)",
        "files",
    ),
    (r"\benv::|\bstd::env\b", "the environment"),
    (
        r"\bprocess::|\bstd::process\b|\bgit2::Repository\b",
        "a process or a repository",
    ),
    (
        r"\b(SystemTime|Instant)::now\b|\.elapsed\(|\bsleep\(",
        "the clock",
    ),
    (
        r"\bstd(in|out|err)\b|\b(e?print(ln)?|dbg)!|\b(anstream|clap|indicatif|rpassword)\b",
        "the terminal",
    ),
];

struct SourceFile {
    /// Below `src/`.
    path: PathBuf,
    /// Without its comments.
    code: String,
}

#[test]
fn src_holds_the_layers_and_nothing_else() {
    let mut found: Vec<String> = fs::read_dir(src())
        .unwrap()
        .map(|child| child.unwrap().file_name().into_string().unwrap())
        .collect();
    let mut expected = [&CORE[..], &OUTER, &["lib.rs", "main.rs"]].concat();
    found.sort_unstable();
    expected.sort_unstable();

    assert_eq!(found, expected);
}

#[test]
fn a_layer_imports_only_from_earlier_layers() {
    let layers = [&CORE[..], &OUTER].concat();
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();

    for (position, layer) in layers.iter().enumerate() {
        let allowed = &layers[..=position];
        for file in files_of(layer) {
            for found in import.captures_iter(&file.code) {
                let path = file.path.display();
                assert!(allowed.contains(&&found[1]), "{path} uses {}", &found[0]);
            }
        }
    }
}

/// The order of the layers is checked on `crate::` paths, so a relative path would escape it.
#[test]
fn no_relative_path_leaves_its_layer() {
    for layer in CORE.iter().chain(&OUTER) {
        for file in files_of(layer) {
            let mut steps_to_crate = file.path.components().count();
            if file.path.ends_with("mod.rs") {
                steps_to_crate -= 1;
            }
            let code = file.code.split("#[cfg(test)]\nmod tests {").next().unwrap();

            let escape = "super::".repeat(steps_to_crate);
            assert!(
                !code.contains(&escape),
                "{} uses {escape}",
                file.path.display()
            );
        }
    }
}

#[test]
fn the_core_touches_no_file_variable_process_clock_or_terminal() {
    let core: Vec<SourceFile> = CORE.into_iter().flat_map(files_of).collect();

    for (pattern, touched) in IMPURE {
        let pattern = Regex::new(pattern).unwrap();
        for file in &core {
            if let Some(found) = pattern.find(&file.code) {
                panic!(
                    "{} touches {touched}: {}",
                    file.path.display(),
                    found.as_str()
                );
            }
        }
    }
}

/// A pattern that matched nothing at all would let the core pass as pure for no reason.
#[test]
fn each_pattern_of_impurity_matches_the_outer_layers() {
    let outer: Vec<SourceFile> = OUTER.into_iter().flat_map(files_of).collect();

    for (pattern, _) in IMPURE {
        let regex = Regex::new(pattern).unwrap();
        assert!(
            outer.iter().any(|file| regex.is_match(&file.code)),
            "{pattern}"
        );
    }
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_of(layer: &str) -> Vec<SourceFile> {
    let mut files = Vec::new();
    let mut folders = vec![src().join(layer)];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push(read(&path));
            }
        }
    }
    files
}

fn read(path: &Path) -> SourceFile {
    let text = fs::read_to_string(path).unwrap();
    let code: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    SourceFile {
        path: path.strip_prefix(src()).unwrap().to_owned(),
        code: code.join("\n"),
    }
}
