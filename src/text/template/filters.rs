//! The filters that templates have beside Tera's own. Each makes text that may be printed as it is.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

use super::masking::{self, guard_line, real_text};
use crate::text::yaml::emit_inline;

pub fn register(tera: &mut Tera) {
    tera.register_filter("yaml", yaml);
    tera.register_filter("quote", quote);
    tera.register_filter("base64", base64);
    tera.register_filter("safe", safe);
    tera.register_filter(masking::PRINT, masking::print);
}

/// Any value as one line of YAML.
fn yaml(value: &Value, _: Kwargs, _: &State) -> TeraResult<Value> {
    Ok(guard_line(&line_of(value)?))
}

/// A scalar as a YAML string, for labels and other places that take nothing else.
fn quote(value: &Value, _: Kwargs, _: &State) -> TeraResult<Value> {
    // Text comes out quoted already. A number or a boolean is quoted as it was printed.
    let line = line_of(value)?;
    if line.starts_with('"') {
        return Ok(guard_line(&line));
    }
    Ok(guard_line(&emit_inline(&line.into())))
}

fn line_of(value: &Value) -> TeraResult<String> {
    if value.is_undefined() {
        return Err(Error::message("this value is not defined"));
    }
    let data = serde_json::to_value(value).map_err(Error::message)?;
    Ok(emit_inline(&masking::map_texts(&data, real_text)))
}

fn base64(text: &str, _: Kwargs, _: &State) -> Value {
    Value::safe_string(&BASE64_STANDARD.encode(real_text(text)))
}

/// As Tera's own, but text that is meant as YAML must also lose its mask.
fn safe(text: Cow<'_, str>, _: Kwargs, _: &State) -> Value {
    Value::safe_string(&real_text(&text))
}
