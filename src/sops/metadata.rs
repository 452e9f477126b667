//! A file's `sops` block, which can be read without a key.

use regex::Regex;

use super::Ciphertext;
use crate::text::yaml::Node;
use crate::text::{Finding, Result, code, error};

code! {
    NOT_AGE_ENCRYPTED {
        name: "not-age-encrypted",
        severity: Error,
        waivable: false,
        finds: "A file in `secrets/` is not encrypted with sops, has no age recipient, or splits \
                its key among several key groups.",
        why: "The file is copied to the target as it is, so it must be encrypted, and in a way \
              that the cluster's age key can decrypt.",
        example: "
            # secrets/acme/shop/dev/db.sops.yaml
            password: correct-horse
        ",
        fix: "Restore the file from git, or move it away and seal its values with \
              `zonegen secret import`.",
    }
}

pub struct Metadata<'a> {
    /// The block itself.
    pub node: &'a Node,
    /// Never empty.
    pub wrapped_keys: Vec<WrappedKey<'a>>,
}

/// The file's data key, encrypted for one recipient.
pub struct WrappedKey<'a> {
    pub recipient: &'a str,
    pub ciphertext: &'a str,
}

/// Which values of a file are encrypted. A map's key that matches decides for all that is below it.
pub(super) enum ValueSelector {
    EncryptedKeys(Regex),
    UnencryptedKeys(Regex),
    /// Comments in the plaintext file marked the values to encrypt, so their keys do not tell.
    Comments,
}

impl<'a> Metadata<'a> {
    pub fn read(document: &'a Node) -> Result<Self, Finding> {
        let Some(node) = document
            .get("sops")
            .filter(|sops| !sops.entries().is_empty())
        else {
            let unencrypted = NOT_AGE_ENCRYPTED.finding("this file is not encrypted with sops");
            return Err(unencrypted.at(&document.span));
        };
        let unsupported = |message: &str| {
            NOT_AGE_ENCRYPTED
                .finding(message)
                .at(&node.span)
                .hint("open it with sops")
        };

        let key_group = match items_at(node, "key_groups") {
            [] => node,
            [only] => only,
            _ => return Err(unsupported("several key groups are not supported")),
        };
        let wrapped_keys: Vec<WrappedKey> = items_at(key_group, "age")
            .iter()
            .filter_map(WrappedKey::read)
            .collect();
        if wrapped_keys.is_empty() {
            return Err(unsupported("this file has no age recipient"));
        }
        Ok(Self { node, wrapped_keys })
    }

    pub fn recipients(&self) -> impl Iterator<Item = &'a str> {
        self.wrapped_keys.iter().map(|wrapped| wrapped.recipient)
    }

    pub fn mac(&self) -> Option<Ciphertext<'a>> {
        Ciphertext::parse(self.node.text_at("mac")?)
    }

    /// Whether the MAC leaves out the values that are in clear.
    pub fn mac_only_encrypted(&self) -> bool {
        self.node.text_at("mac_only_encrypted") == Some("true")
    }

    pub(super) fn selector(&self) -> Result<ValueSelector, Finding> {
        if let Some(pattern) = self.setting("encrypted_regex") {
            return self.regex(pattern).map(ValueSelector::EncryptedKeys);
        }
        if let Some(pattern) = self.setting("unencrypted_regex") {
            return self.regex(pattern).map(ValueSelector::UnencryptedKeys);
        }
        if let Some(suffix) = self.setting("encrypted_suffix") {
            return self.suffix_regex(suffix).map(ValueSelector::EncryptedKeys);
        }
        if self.setting("encrypted_comment_regex").is_some()
            || self.setting("unencrypted_comment_regex").is_some()
        {
            return Ok(ValueSelector::Comments);
        }
        let suffix = self.setting("unencrypted_suffix").unwrap_or("_unencrypted");
        self.suffix_regex(suffix)
            .map(ValueSelector::UnencryptedKeys)
    }

    /// A setting of the block, unless it is empty: to sops, an empty setting is an absent one.
    fn setting(&self, name: &str) -> Option<&'a str> {
        self.node.text_at(name).filter(|text| !text.is_empty())
    }

    fn suffix_regex(&self, suffix: &str) -> Result<Regex, Finding> {
        self.regex(&format!("{}$", regex::escape(suffix)))
    }

    fn regex(&self, pattern: &str) -> Result<Regex, Finding> {
        Regex::new(pattern)
            .map_err(|_| error("the selector is not a regular expression").at(&self.node.span))
    }
}

impl<'a> WrappedKey<'a> {
    fn read(node: &'a Node) -> Option<Self> {
        Some(Self {
            recipient: node.text_at("recipient")?,
            ciphertext: node.text_at("enc")?,
        })
    }
}

impl ValueSelector {
    pub fn matches(&self, key: &str) -> bool {
        match self {
            Self::EncryptedKeys(pattern) | Self::UnencryptedKeys(pattern) => pattern.is_match(key),
            Self::Comments => false,
        }
    }
}

fn items_at<'a>(map: &'a Node, key: &str) -> &'a [Node] {
    map.get(key).map(Node::items).unwrap_or_default()
}
