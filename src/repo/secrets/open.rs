//! Decrypts a sealed file, and reads the values out of a Secret or a SopsSecret that is in clear. A
//! build never comes here, and so needs no private key.

use std::slice;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::zeroize::Zeroizing;

use super::{Bytes, Values};
use crate::sops::{self, Decrypted, Identities};
use crate::text::{Result, error};
use crate::zone::sealed::SealedFile;

/// The values of the Kubernetes Secret that the file stands for. The file's MAC is verified.
pub fn open(file: &SealedFile, identities: &Identities) -> Result<Values> {
    let documents = sops::decrypt(slice::from_ref(&file.document), identities)?;
    // A sealed file has exactly one template, which was checked when the file was read.
    let Some(template) = documents.iter().flat_map(templates).next() else {
        return Ok(Values::new());
    };
    template_values(template).map_err(|fault| fault.blamed_on(&file.document.span))
}

/// The templates of a SopsSecret, each of which becomes a Secret.
pub fn templates(sops_secret: &Decrypted) -> &[Decrypted] {
    sops_secret.get("spec").get("secretTemplates").items()
}

/// The values of a SopsSecret's template. The SOPS operator lets `data` override `stringData`.
pub fn template_values(template: &Decrypted) -> Result<Values> {
    let mut values = string_data(template)?;
    values.extend(data(template)?);
    Ok(values)
}

/// The values of a Secret. Kubernetes lets `stringData` override `data`.
pub fn secret_values(secret: &Decrypted) -> Result<Values> {
    let mut values = data(secret)?;
    values.extend(string_data(secret)?);
    Ok(values)
}

fn string_data(secret: &Decrypted) -> Result<Values> {
    let mut values = Values::new();
    for (key, value) in secret.get("stringData").entries() {
        values.insert(key.clone(), scalar(key, value)?.to_vec().into());
    }
    Ok(values)
}

fn data(secret: &Decrypted) -> Result<Values> {
    let mut values = Values::new();
    for (key, value) in secret.get("data").entries() {
        let Some(decoded) = decode_base64(scalar(key, value)?) else {
            let invalid = error(format!("`{key}` under `data` is not base64"));
            return Err(invalid.hint("put text under `stringData`").into());
        };
        values.insert(key.clone(), decoded);
    }
    Ok(values)
}

fn scalar<'a>(key: &str, value: &'a Decrypted) -> Result<&'a [u8]> {
    if matches!(value, Decrypted::Map(_) | Decrypted::List(_)) {
        let nested = error(format!("the value of `{key}` is not text"));
        return Err(nested.hint("quote it").into());
    }
    Ok(value.bytes())
}

/// Decodes base64 without its white space, since long values are often wrapped over several lines.
fn decode_base64(wrapped: &[u8]) -> Option<Bytes> {
    let mut base64 = Zeroizing::new(wrapped.to_vec());
    base64.retain(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(base64).ok().map(Bytes::from)
}
