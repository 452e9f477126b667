//! JSON pointers, which name a field of an object: `/metadata/labels/zonegen~1project`.

use std::borrow::Cow;

use jsonptr::{Pointer, Token};

/// The pointer to the field `key` of the map at `parent`.
pub fn child(parent: &str, key: &str) -> String {
    [parent, "/", Token::new(key).encoded()].concat()
}

/// The pointer to the map or the list that holds a field. The whole object is its own parent.
pub fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The keys and list positions along a pointer. Text that is no pointer has none.
pub fn keys(pointer: &str) -> Vec<String> {
    let Ok(pointer) = Pointer::parse(pointer) else {
        return Vec::new();
    };
    pointer
        .tokens()
        .map(|token| Cow::into_owned(token.decoded()))
        .collect()
}

/// A pointer as people write a field: `spec.containers.0.image`.
pub fn dotted(pointer: &str) -> String {
    keys(pointer).join(".")
}

/// Whether a pointer, or any other path with slashes, is `outer` or lies below it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_with_slashes_and_tildes_stays_one_key() {
        let pointer = child("/metadata/labels", "example.com/~1");
        assert_eq!(pointer, "/metadata/labels/example.com~1~01");
        assert_eq!(keys(&pointer), ["metadata", "labels", "example.com/~1"]);
        assert_eq!(dotted(&pointer), "metadata.labels.example.com/~1");
    }

    #[test]
    fn a_path_is_within_its_parents_but_not_within_a_shorter_name() {
        assert!(is_within("shop/prod", "shop"));
        assert!(is_within("shop", "shop"));
        assert!(is_within("/spec", ""));
        assert!(!is_within("shopping/prod", "shop"));
    }
}
