//! Where sealed files are in the spec repository: `secrets/<zone>/<reference>.sops.yaml`.

const EXTENSION: &str = ".sops.yaml";

/// The folder of a zone's sealed files.
pub fn folder(zone: &str) -> String {
    format!("secrets/{zone}")
}

/// The sealed file of a secret. `reference` is a `SecretRef`, or what was one until the spec
/// stopped declaring the secret.
pub fn path(zone: &str, reference: &str) -> String {
    format!("{}/{reference}{EXTENSION}", folder(zone))
}

/// The reference that a file stands for, given its path from the zone's [`folder`].
pub fn reference_of(file: &str) -> Option<&str> {
    file.strip_suffix(EXTENSION)
}
