//! The schemas of kinds, and whether an object fits its own.
//!
//! | File          | Job |
//! |---------------|-----|
//! | `node`        | One schema, as OpenAPI writes it |
//! | `table.jsonl` | The schemas that are built in. `schemas/derive.py` makes it |
//! | `table`       | Reads that, a line at a time |
//! | `crd`         | The schemas of a zone's own CRDs |
//! | `lookup`      | Which schema an object has on one cluster |
//! | `validate`    | Holds an object against a schema |
//! | `text`, `cel` | The forms of text, and the rules in CEL, that a schema may ask for |

mod cel;
mod crd;
mod lookup;
mod node;
mod table;
mod text;
mod validate;

pub use crd::Crds;
pub use lookup::{Found, GATEWAY_API, Schemas};
pub use validate::{Fault, Problem, validate};
