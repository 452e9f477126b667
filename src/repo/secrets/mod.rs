//! Sealed files: making them with public keys, checking them with none, and opening them with an identity.

mod import;

mod open;
mod seal;
mod store;
mod update;
mod values;

pub use import::{Imported, read_import};
pub use open::open;
pub use seal::seal;
pub use store::{Sealing, gather, orphans, path, read, states};
pub use update::{reseal, update};
pub use values::{Bytes, Values, draw, generate, is_base64_line, read_dotenv};
