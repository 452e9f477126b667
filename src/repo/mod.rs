//! The two repositories, on disk and in git: the spec repository, which people edit, and the
//! target, which Argo CD watches. The user's private keys, the progress bar and the running of
//! programs are here too, as this is the first layer that touches the outside world.

pub mod add_cluster;
pub mod adopt;
pub mod catalog_update;
pub mod crds;
pub mod disk;
pub mod edit;
pub mod git;
pub mod inputs;
pub mod keyring;
pub mod new_zone;
pub mod own_keys;
pub mod platform;
pub mod progress;
pub mod promote;
pub mod publish;
pub mod secrets;
pub mod suggest;
pub mod wait;
pub mod workspace;
