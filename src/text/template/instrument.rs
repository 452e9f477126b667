//! Adds calls to a template's text, at each place where it prints a value or can make a large one.
//! Tera has no limit on memory and no hook into a rendering, but it does call our filters.
//!
//! ```text
//! {% set s = a ~ b %}  →  {{ _step(text=0) }}{% set s = (a | _made ~ b | _made) | _made %}
//! {{ s | upper }}      →  {{ (s | _limited_upper) | _print(at=0) }}
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use super::limits::{LIMITED_PREFIX, MADE, STEP};
use super::masking::PRINT;
use super::tags::{Tag, Token, tags};

/// Tera's filters that only pick from a value, and make nothing new.
const PICKING_FILTERS: [&str; 6] = ["default", "first", "get", "last", "length", "nth"];

#[derive(Default)]
pub struct Instrumented {
    /// Each position in the original, and what goes there. The sort is stable, so at one position
    /// the order is that of insertion.
    insertions: Vec<(usize, String)>,
    /// The filters that are called through their limited form.
    pub filters: BTreeSet<String>,
    /// The expression of each `{{ ... }}`, in the original.
    pub prints: Vec<Range<usize>>,
}

impl Instrumented {
    pub fn new(original: &str) -> Self {
        let mut this = Self::default();
        let mut counted_up_to = 0;
        for tag in tags(original) {
            if tag.is_print {
                this.print(original, &tag);
            } else {
                this.step(counted_up_to, &tag);
                this.statement(&tag.tokens);
                counted_up_to = tag.end();
            }
        }
        this.insertions.sort_by_key(|(at, _)| *at);
        this
    }

    pub fn apply_to(&self, original: &str) -> String {
        let mut text = String::new();
        let mut copied_up_to = 0;
        for (at, inserted) in &self.insertions {
            text += &original[copied_up_to..*at];
            text += inserted;
            copied_up_to = *at;
        }
        text + &original[copied_up_to..]
    }

    /// Where a position of the instrumented text is in the original.
    pub fn original_position(&self, position: usize) -> usize {
        let mut shift = 0;
        for (at, inserted) in &self.insertions {
            if position < at + shift + inserted.len() {
                return (position - shift).min(*at);
            }
            shift += inserted.len();
        }
        position - shift
    }

    fn print(&mut self, original: &str, tag: &Tag) {
        let (Some(first), Some(last)) = (tag.tokens.first(), tag.tokens.last()) else {
            return;
        };
        let filter = format!("{PRINT}(at={})", self.prints.len());
        let expression = first.start..last.end();
        self.prints.push(expression.clone());

        let is_word = first.text.starts_with(char::is_alphabetic);
        let is_path = tag.tokens[1..]
            .iter()
            .all(|field| field.text.starts_with('.'));
        if !is_word || !is_path {
            self.pipe(&tag.tokens, &filter);
            return;
        }

        // For a misspelt variable, Tera lists the known ones, but only if no filter follows. So the
        // tag stays as it is for that case.
        let path = &original[expression];
        let lenient_path = path.replace('.', "?.");
        let (before, after) = (tag.opening_dash(), tag.closing_dash());
        let if_undefined = format!("{{%{before} if {lenient_path} is undefined %}}");
        let print = format!("{{% endif %}}{{{{ {path} | {filter} {after}}}}}");
        self.insertions.push((tag.start, if_undefined));
        self.insertions.push((tag.end(), print));
    }

    /// Every turn of a loop and every call of a component passes a `{% ... %}`, so the text since
    /// the last one is counted there.
    fn step(&mut self, counted_up_to: usize, tag: &Tag) {
        let (dash, length) = (tag.opening_dash(), tag.start - counted_up_to);
        let call = format!("{{{{{dash} {STEP}(text={length}) }}}}");
        self.insertions.push((tag.start, call));
    }

    fn statement(&mut self, tokens: &[Token]) {
        match tokens {
            [set, _name, equals, value @ ..]
                if set.text.starts_with("set") && equals.text == "=" =>
            {
                self.pipe(value, MADE);
            }
            [keyword, name, rest @ ..] if keyword.text == "filter" => {
                self.limit_filter(name);
                self.expression(rest);
            }
            _ => self.expression(tokens),
        }
    }

    /// Passes a whole expression through `filter`.
    fn pipe(&mut self, tokens: &[Token], filter: &str) {
        if let (Some(first), Some(last)) = (tokens.first(), tokens.last()) {
            self.insertions.push((first.start, "(".to_owned()));
            self.expression(tokens);
            self.insertions.push((last.end(), format!(") | {filter} ")));
        }
    }

    fn expression(&mut self, tokens: &[Token]) {
        // The last token of each operand that `~` or a slice copies. A filter binds tighter than
        // any operator, so these need no parentheses.
        let mut copied = BTreeSet::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.text == "~" {
                copied.insert(index.saturating_sub(1));
                copied.insert(end_of_operand(tokens, index + 1));
            } else if is_square(token) && token.inner.iter().any(|inner| inner.text == ":") {
                copied.insert(end_of_operand(tokens, index));
            } else if token.text == "|"
                && let Some(name) = tokens.get(index + 1)
            {
                self.limit_filter(name);
            }
            self.brackets(token);
        }

        for last in copied.into_iter().filter_map(|index| tokens.get(index)) {
            self.insertions.push((last.end(), format!(" | {MADE} ")));
        }
    }

    fn brackets(&mut self, token: &Token) {
        for item in token.inner.split(|inner| inner.text == ",") {
            let comprehension = item.iter().skip(1).position(|inner| inner.text == "for");
            match (item, comprehension) {
                ([spread, value @ ..], _) if spread.text == "..." => self.pipe(value, MADE),
                (_, Some(last_of_element)) if is_square(token) => {
                    let (element, source) = item.split_at(last_of_element + 1);
                    self.pipe(element, MADE);
                    self.expression(source);
                }
                _ => self.expression(item),
            }
        }
    }

    fn limit_filter(&mut self, name: &Token) {
        if !PICKING_FILTERS.contains(&name.text) {
            self.filters.insert(name.text.to_owned());
            self.insertions
                .push((name.start, LIMITED_PREFIX.to_owned()));
        }
    }
}

fn is_square(token: &Token) -> bool {
    token.text.starts_with('[') || token.text.starts_with("?[")
}

/// The index of the last token of the operand that starts at `first`, with its fields, subscripts,
/// arguments and filters.
fn end_of_operand(tokens: &[Token], first: usize) -> usize {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);

    let mut last = first;
    while matches!(text_at(last), "-" | "not") {
        last += 1;
    }
    // The call of a component: `<name key={value} />`.
    if text_at(first) == "<" {
        while !matches!(text_at(last), ">" | "") {
            last += 1;
        }
    }
    loop {
        match text_at(last + 1) {
            "|" => last += 2,
            next if next.starts_with(['.', '?', '[', '(']) => last += 1,
            _ => return last,
        }
    }
}
