//! The sealed files in `secrets/<zone>/`.
//!
//! The folder works like a lock file. A build [`gather`]s it: what is there is kept, and what is
//! missing is sealed once. That takes public keys only, and a build never decrypts.
//!
//! The `zonegen secret` commands work through a [`Store`], which opens files with the user's own
//! age keys. Its larger operations have a file each: `update`, `import`, `list`, `mv`, `rekey`.
//!
//! An *orphan* is a sealed file whose secret the spec does not declare.

mod as_typed;
mod dotenv;
mod edit;
mod exposure;
mod gather;
mod import;
mod list;
mod mv;
mod open;
mod origins;
mod read_import;
mod registry;
mod rekey;
mod rekey_journal;
mod scratch;
mod seal;
mod states;
mod store;
mod update;
mod usable;
mod values;

pub use edit::EditSession;
pub use gather::{Sealing, gather};
pub use list::Listed;
pub use open::open;
pub use origins::generate_values;
pub use read_import::{Imported, check_distinct, read_import};
pub use rekey::Selection;
pub use rekey_journal::RekeyJournal;
pub use seal::reseal;
pub use states::states;
pub use store::{Store, read};
pub use update::Update;
pub use usable::clean_credential;
pub use values::{Bytes, Values, settable_keys, to_yaml};
