//! Text in and out: files with positions in them, YAML, templates, and findings that point into
//! them. Nothing here knows of Kubernetes or of zones.

pub mod credentials;
pub mod digest;
pub mod finding;
mod git;
pub mod pointer;
mod source;
pub mod template;
mod words;
pub mod yaml;

pub use credentials::{address_holds_credential, is_credential_name, redact};
pub(crate) use finding::code;
pub use finding::{Code, Context, Error, Finding, Findings, Result, Severity, error, warning};
pub use git::{GitServer, RepositoryId, is_branch_name, meant_lines};
pub use pointer::is_within;
pub use source::{Inclusion, Source, Span, Spanned, Text};
pub use words::{count, nearest, on_one_line, quoted, quoted_choices, table};
