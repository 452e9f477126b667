//! Spares the search the texts that each environment repeats, such as a server's URL. What it finds in
//! a text depends on nothing else, so skipping one that was clean changes no result.

use std::cell::RefCell;

use foldhash::HashSet;

use super::{Sighting, formats, settings};

const LONGEST_TEXT: usize = 200;
const MOST_TEXTS: usize = 2048;

thread_local! {
    static CLEAN: RefCell<HashSet<Box<str>>> = RefCell::default();
}

/// What [`formats`] finds in the text, and what [`settings`] does.
pub(super) fn search(text: &str) -> (Vec<Sighting>, Vec<Sighting>) {
    let is_short = text.len() <= LONGEST_TEXT;
    if is_short && CLEAN.with_borrow(|clean| clean.contains(text)) {
        return Default::default();
    }

    let (by_form, by_name) = (formats::find(text), settings::find(text));
    if is_short && by_form.is_empty() && by_name.is_empty() {
        CLEAN.with_borrow_mut(|clean| {
            if clean.len() >= MOST_TEXTS {
                clean.clear();
            }
            clean.insert(text.into());
        });
    }
    (by_form, by_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_gives_the_same_each_time() {
        for (text, is_clean) in [
            ("https://git.test/shop", true),
            ("https://me:Xk29fjq8Lw@git.test", false),
        ] {
            for _ in 0..2 {
                assert_eq!(search(text).0.is_empty(), is_clean, "{text}");
            }
        }
    }
}
