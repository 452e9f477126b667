//! YAML in and out: a tree that keeps positions and text as typed, typed decoding of it, and the emitter.

mod data;
mod decode;
mod emit;
mod node;
mod parse;
mod record;

pub use data::{Scalar, merge};
pub use decode::{Decode, Definitions, Either, Map};
pub use emit::{SKIP_MARKER, emit, emit_inline};
pub use node::{Kind, Node};
pub use parse::{parse, parse_one};
pub use record::{Field, Reader, Record, record_schema};
pub(crate) use record::{choice, record};
