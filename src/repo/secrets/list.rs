//! Lists a zone's secrets, and the sealed files that it no longer declares, for `secret list`. This
//! needs no private key.

use serde::Serialize;

use super::{Store, states};
use crate::text::Result;
use crate::zone::model::Secret;
use crate::zone::sealed::State;

/// One line of `secret list`, and one entry of its JSON.
#[derive(Serialize)]
pub struct Listed {
    #[serde(rename = "ref")]
    pub reference: String,
    /// A [`State::word`], or `undeclared`.
    pub state: &'static str,
    /// The keys of the Kubernetes Secret.
    pub keys: Vec<String>,
    /// The reasons for the state, where there is more to say.
    pub why: Vec<String>,
}

impl Store<'_> {
    /// Sorted by reference.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let mut list = Vec::new();
        for (secret, state) in states(self.workspace, self.zone) {
            list.push(Listed::declared(secret, &state));
        }
        for orphan in self.orphans()? {
            list.push(Listed::orphan(self, orphan));
        }

        list.sort_by(|a, b| a.reference.cmp(&b.reference));
        Ok(list)
    }
}

impl Listed {
    fn declared(secret: &Secret, state: &State) -> Self {
        let why = match state {
            State::Sealed(_) | State::Missing => Vec::new(),
            State::Stale(_, mismatches) => mismatches
                .iter()
                .map(|mismatch| mismatch.why.clone())
                .collect(),
            State::Broken(fault) => fault.messages(),
        };
        Self {
            reference: secret.reference.to_string(),
            state: state.word(),
            keys: secret
                .sealed_keys()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            why,
        }
    }

    fn orphan(store: &Store, reference: String) -> Self {
        // A file that cannot be read is still listed, with no keys.
        let keys = match store.file(&reference) {
            Ok(file) => file.keys().into_iter().map(str::to_owned).collect(),
            Err(_) => Vec::new(),
        };
        Self {
            reference,
            state: "undeclared",
            keys,
            why: vec!["no longer declared".to_owned()],
        }
    }
}
