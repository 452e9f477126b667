//! The filters that templates have beside Tera's own.

use base64::prelude::{BASE64_STANDARD, Engine};
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

use crate::text::yaml::emit_inline;

pub fn register(tera: &mut Tera) {
    tera.register_filter("yaml", yaml);
    tera.register_filter("quote", quote);
    tera.register_filter("base64", base64);
}

/// Any value as one line of YAML.
fn yaml(value: &Value, _: Kwargs, _: &State) -> TeraResult<String> {
    if value.is_undefined() {
        return Err(Error::message("this value is not defined"));
    }
    let data = serde_json::to_value(value).map_err(Error::message)?;
    Ok(emit_inline(&data))
}

/// A scalar as a YAML string, for labels and other places that take nothing else.
fn quote(value: &Value, arguments: Kwargs, state: &State) -> TeraResult<String> {
    // Text comes out quoted already. A number or a boolean is quoted as it was printed.
    let line = yaml(value, arguments, state)?;
    if line.starts_with('"') {
        return Ok(line);
    }
    Ok(emit_inline(&line.into()))
}

fn base64(text: &str, _: Kwargs, _: &State) -> String {
    BASE64_STANDARD.encode(text)
}
