//! Seals the values in a file, for `secret import` and `secret set --from-env-file`. A value that
//! does not fit the spec is refused, never dropped.

use secrecy::ExposeSecret;

use super::{Imported, Store, Update, Values, check_distinct, dotenv, read_import, registry};
use crate::text::credentials::looks_generated;
use crate::text::{Finding, Result, Source, error, quoted};
use crate::zone::model::{DOCKER_CONFIG, Secret};

impl Store<'_> {
    /// Seals the values in `source`, which may be any file that [`read_import`] reads.
    ///
    /// `name` chooses among the file's Secrets. Without it, a file with several gives the one that
    /// has the name of `secret`, and any other file gives all that it has.
    pub fn import(
        &self,
        secret: &Secret,
        source: Source,
        name: Option<&str>,
        warn: fn(Finding),
    ) -> Result<Update> {
        let file = source.name().to_owned();
        let extra_identities = None;
        let mut found = read_import(source, extra_identities)?;
        if found.is_empty() {
            let hint =
                "give a manifest with `kind: Secret`, or a map of values with no `apiVersion`";
            return Err(error(format!("{file} has no Secret")).hint(hint).into());
        }
        let names_in_file: Vec<String> = found
            .iter()
            .filter_map(|imported| imported.name.clone())
            .collect();

        let wanted = name.unwrap_or(&secret.name);
        let must_choose = name.is_some() || names_in_file.len() > 1;
        if must_choose {
            found.retain(|imported| imported.name.as_deref() == Some(wanted));
        }
        if found.is_empty() {
            let absent = error(format!("{file} has no Secret named `{wanted}`"));
            let hint = if names_in_file.is_empty() {
                "it has only values: leave out --name".to_owned()
            } else {
                format!("choose one with --name; it has [{}]", quoted(names_in_file))
            };
            return Err(absent.hint(hint).into());
        }

        check_distinct(&found)?;
        for imported in &mut found {
            imported.take_warnings()?.into_iter().for_each(warn);
        }

        let mut values = merge(found)?;
        // A secret with a `registry` declares a `username` and a `password`, so those are taken out
        // of Docker's config.
        if values.contains_key(DOCKER_CONFIG) {
            values = registry::unpack(secret, values);
        }
        check_against_spec(secret, &values)?;
        self.update(secret, values)
    }

    /// Seals the `named` variables of a .env file, or all if none is named.
    pub fn import_dotenv(
        &self,
        secret: &Secret,
        source: Source,
        named: &[String],
        warn: fn(Finding),
    ) -> Result<Update> {
        let file = source.name().to_owned();
        let mut found = dotenv::read(source, named)?;
        found.take_warnings()?.into_iter().for_each(warn);

        let values = found.values;
        if let Some(key) = named.iter().find(|key| !values.contains_key(*key)) {
            let absent = error(format!("{file} has no `{key}`"));
            return Err(absent.hint("add it, or leave the key out").into());
        }

        check_against_spec(secret, &values)?;
        self.update(secret, values)
    }
}

/// The values of all the documents together. A key that two of them have is an error.
fn merge(documents: Vec<Imported>) -> Result<Values> {
    let mut values = Values::new();
    for (key, value) in documents.into_iter().flat_map(|imported| imported.values) {
        if values.contains_key(&key) {
            let clash = error(format!("several documents have the key `{key}`"));
            return Err(clash.hint("import one at a time").into());
        }
        values.insert(key, value);
    }
    Ok(values)
}

/// Refuses a key that the spec does not declare, a value that contradicts the spec's own, and a
/// file with no values.
fn check_against_spec(secret: &Secret, values: &Values) -> Result<(), Finding> {
    let undeclared = undeclared_keys(secret, values);
    if !undeclared.is_empty() {
        let (keys, reference) = (quoted(undeclared), &secret.reference);
        return Err(
            error(format!("the spec does not declare {keys} in {reference}"))
                .at(&secret.name.span)
                .hint("add each under `keys`, as `KEY: manual`"),
        );
    }

    for (key, in_spec) in secret.clear_values() {
        if let Some(in_file) = values.get(key)
            && in_file.expose_secret() != in_spec.as_bytes()
        {
            let message = format!("the spec and this file give `{key}` different values");
            return Err(error(message)
                .at(&secret.name.span)
                .hint("make the two agree"));
        }
    }

    if values.is_empty() {
        let empty = error("there are no values in this file");
        return Err(empty.hint("check that it is the right one"));
    }
    Ok(())
}

/// The keys of `values` that the spec does not declare, for a message. A key that may be a stray
/// part of a value is replaced by a placeholder.
fn undeclared_keys<'a>(secret: &Secret, values: &'a Values) -> Vec<&'a str> {
    let mut undeclared = Vec::new();
    for (key, value) in values {
        if secret.keys.contains_key(key) {
            continue;
        }
        let value = value.expose_secret();
        let is_stray = matches!(value, b"" | b"=") && (looks_generated(key) || key.contains(':'));
        if is_stray || dotenv::may_be_base64(key, value) {
            undeclared.push("(a key with no value)");
        } else {
            undeclared.push(key);
        }
    }
    undeclared
}
