//! Checks that a sealed file is safe to copy to the target: one SopsSecret, encrypted as zonegen
//! encrypts it, with no place in which a value could stand in clear.

use super::SealedFile;
use super::annotations::{CLEAR_INPUTS, SEALED_FOR};
use super::file::TEMPLATE;
use crate::kube::kinds::SOPS_SECRET;
use crate::sops::{Ciphertext, ENCRYPTED_KEYS, ENCRYPTED_REGEX, Metadata};
use crate::text::credentials::{find_credentials, looks_generated};
use crate::text::yaml::{self, Node};
use crate::text::{Finding, Result, Span, code};

code! {
    INVALID_SEALED_FILE {
        name: "invalid-sealed-file",
        severity: Error,
        waivable: false,
        finds: "A file in `secrets/` is not one SopsSecret with one template of text values, or \
                its `sops` block has other settings or other kinds of keys than zonegen writes.",
        why: "zonegen copies the file to the target without decrypting it, and can vouch only \
              for files of that form.",
        example: "
            $ sed -i.bak s/SopsSecret/Secret/ secrets/acme/shop/dev/db.sops.yaml
            $ zonegen check
        ",
        fix: "Restore the file from git, or move it away and seal its values with \
              `zonegen secret import`.",
    }
}

code! {
    PLAINTEXT_IN_SEALED_FILE {
        name: "plaintext-in-sealed-file",
        severity: Error,
        waivable: false,
        finds: "A file in `secrets/` has a value that is not encrypted, or a field that zonegen \
                does not write and that could hold one.",
        why: "The file is copied to the target as it is, so the value would be published.",
        example: "
            $ echo 'password: correct-horse' >> secrets/acme/shop/dev/db.sops.yaml
            $ zonegen check
        ",
        fix: "Restore the file from git, and give the value to `zonegen secret set`. If it was \
              committed in clear, choose a new one.",
    }
}

/// The JSON pointer to the whole document.
const ROOT: &str = "";

/// The pointer to each map that a sealed file must have, and the fields that it may have.
const KNOWN_FIELDS: [(&str, &[&str]); 4] = [
    (ROOT, &["apiVersion", "kind", "metadata", "spec", "sops"]),
    ("/metadata", &["name", "namespace", "annotations"]),
    ("/spec", &["secretTemplates"]),
    (
        TEMPLATE,
        &[
            "name",
            "type",
            "labels",
            "annotations",
            "data",
            "stringData",
        ],
    ),
];

/// Returns the first fault in the file's shape.
pub fn check(file: &SealedFile) -> Result<(), Finding> {
    let sops = Metadata::read(&file.document)?;
    check_kind(&file.document)?;
    check_values_are_encrypted(file)?;
    check_comments(file)?;
    check_fields_are_known(file)?;
    check_maps_are_maps(file)?;
    check_sops_block(file, &sops)
}

fn check_kind(document: &Node) -> Result<(), Finding> {
    let is_sops_secret = document.text_at("kind") == Some(SOPS_SECRET.name)
        && document.text_at("apiVersion") == Some(&SOPS_SECRET.api_version());
    let templates = document
        .get("spec")
        .and_then(|spec| spec.get("secretTemplates"))
        .map(Node::items)
        .unwrap_or_default();

    if !is_sops_secret || templates.len() != 1 {
        let message = "this is not a SopsSecret with one template";
        return Err(INVALID_SEALED_FILE.finding(message).at(&document.span));
    }
    Ok(())
}

/// Comments are copied to the target too.
fn check_comments(file: &SealedFile) -> Result<(), Finding> {
    let text = file.text();
    for (sign, _) in text.match_indices('#') {
        let comment = Span::new(file.document.span.source(), sign..sign).to_end_of_line();
        let words = text[comment.range()].trim_start_matches(['#', ' ']);
        if !find_credentials(&words.into()).is_empty() || words.split(' ').any(is_like_password) {
            let message = "this comment looks like a secret, and is not encrypted";
            return Err(PLAINTEXT_IN_SEALED_FILE.finding(message).at(&comment));
        }
    }
    Ok(())
}

/// IDs and commits are in one case, and `ENC[` starts a comment that sops has encrypted.
fn is_like_password(word: &str) -> bool {
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    has_both_cases && looks_generated(word) && !word.starts_with("ENC[")
}

fn check_values_are_encrypted(file: &SealedFile) -> Result<(), Finding> {
    for (key, value) in file.encrypted_values() {
        // sops does not encrypt an empty string.
        if value.text() == Some("") {
            continue;
        }
        let Some(ciphertext) = value.text().and_then(Ciphertext::parse) else {
            let message = format!("the value of `{key}` is not encrypted");
            return Err(PLAINTEXT_IN_SEALED_FILE.finding(message).at(&value.span));
        };
        if ciphertext.value_type != "str" {
            let message = format!("the value of `{key}` is not text: quote it in `sops edit`");
            return Err(INVALID_SEALED_FILE.finding(message).at(&value.span));
        }
    }
    Ok(())
}

fn check_fields_are_known(file: &SealedFile) -> Result<(), Finding> {
    for (pointer, known) in KNOWN_FIELDS {
        refuse_other_fields(file.document.nearest(pointer), known)?;
    }
    match file.metadata("annotations") {
        Some(annotations) => refuse_other_fields(annotations, &[SEALED_FOR, CLEAR_INPUTS]),
        None => Ok(()),
    }
}

fn refuse_other_fields(map: &Node, known: &[&str]) -> Result<(), Finding> {
    for (key, _) in map.entries() {
        if !known.contains(&key.as_str()) {
            let message = "zonegen does not know this field, which may hold a value in clear";
            return Err(PLAINTEXT_IN_SEALED_FILE.finding(message).at(&key.span));
        }
    }
    Ok(())
}

/// Refuses text or a list where a map belongs. The other checks look only at a map's entries, so
/// they would let either pass.
fn check_maps_are_maps(file: &SealedFile) -> Result<(), Finding> {
    let template = file.template();
    for field in ENCRYPTED_KEYS {
        if let Some(values) = template.get(field)
            && is_text_or_list(values)
        {
            let message = "this is not a map of encrypted values";
            return Err(PLAINTEXT_IN_SEALED_FILE.finding(message).at(&values.span));
        }
    }

    let clear_maps = [
        template.get("labels"),
        template.get("annotations"),
        file.metadata("annotations"),
    ];
    for map in clear_maps.into_iter().flatten() {
        if is_text_or_list(map) {
            let message = "this is not a map, and may be a value in clear";
            return Err(PLAINTEXT_IN_SEALED_FILE.finding(message).at(&map.span));
        }
    }
    Ok(())
}

fn is_text_or_list(node: &Node) -> bool {
    node.text().is_some() || !node.items().is_empty()
}

fn check_sops_block(file: &SealedFile, sops: &Metadata) -> Result<(), Finding> {
    let block = sops.node;

    // Any list in the block holds keys that can decrypt the file: `pgp`, `kms`, `key_groups`...
    for (field, keys) in block.entries() {
        if field.value != "age" && !keys.items().is_empty() {
            let message = "this file can also be decrypted by keys other than age's";
            return Err(INVALID_SEALED_FILE.finding(message).at(&block.span));
        }
    }

    let has_full_mac = sops.mac().is_some() && !sops.mac_only_encrypted();
    let encrypts_every_value = block.text_at("encrypted_regex") == Some(ENCRYPTED_REGEX);
    // Argo CD would pass over a file that has this marker anywhere.
    let would_be_skipped = file.text().contains(yaml::SKIP_MARKER);
    if !has_full_mac || !encrypts_every_value || would_be_skipped {
        let message =
            format!("this file needs a full MAC and `encrypted_regex: {ENCRYPTED_REGEX}`");
        return Err(INVALID_SEALED_FILE.finding(message).at(&block.span));
    }
    Ok(())
}
