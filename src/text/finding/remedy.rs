//! What a finding's hint says, as data that `suggest` can write into the spec.

use serde_json::Value;

use super::Finding;

/// One change to one environment.
#[derive(Clone, Debug)]
pub struct Remedy {
    /// Such as `shop/prod`.
    pub environment: String,
    /// From the environment, such as `apps`, `api` and `egress`.
    pub keys: Vec<String>,
    pub edit: Edit,
    /// Why it is needed, if the finding's message will not do.
    pub reason: Option<String>,
    /// What about it is only a guess.
    pub guess: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Set(Value),
    /// Adds an item to a list.
    Append(Value),
}

impl Remedy {
    pub fn new(environment: String, keys: &[&str], edit: Edit) -> Self {
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        Self {
            environment,
            keys,
            edit,
            reason: None,
            guess: None,
        }
    }

    /// Keeps an earlier guess too.
    pub fn guessing(mut self, guess: &str) -> Self {
        self.guess = Some(match self.guess {
            Some(earlier) => format!("{earlier}; {guess}"),
            None => guess.to_owned(),
        });
        self
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Remedies(Vec<Remedy>);

impl Finding {
    pub fn mended_by(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.remedies_mut().extend(remedies);
        self
    }

    pub fn remedies(&self) -> &[Remedy] {
        self.remedies.as_ref().map_or(&[], |remedies| &remedies.0)
    }

    pub fn remedies_mut(&mut self) -> &mut Vec<Remedy> {
        &mut self.remedies.get_or_insert_default().0
    }
}
