//! YAML in and out.
//!
//! [`parse`] reads a file into [`Node`]s, which keep their positions and their text as typed. From
//! there, [`Decode`] makes zonegen's own types, and [`Node::to_value`] makes an untyped
//! `serde_json::Value`. [`emit`] writes such a value as YAML.

mod ambiguity;
mod builder;
mod choice;
mod decode;
mod emit;
mod merge;
mod narrow;
mod node;
mod parse;
mod record;
mod scalar;
mod slips;
mod value;

pub(crate) use choice::choice;
pub use choice::unknown_word;
pub use decode::{Applied, Decode, Definitions, Either, Map};
pub use emit::{SKIP_MARKER, comment, emit, emit_flow, emit_inline, needs_escape};
pub use merge::merge;
pub use narrow::narrow;
pub use node::{Kind, Node};
pub use parse::{parse, parse_as_kubernetes, parse_one};
pub(crate) use record::record;
pub use record::{Field, Reader, Record, RestrictedValue};
pub use scalar::Scalar;
pub use slips::{CURLY_QUOTES, is_invisible, warn_of_slips};
