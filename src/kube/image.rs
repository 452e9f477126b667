//! The parts of an image reference.

pub struct Image<'a> {
    pub registry: &'a str,
    pub repository: String,
    /// `:tag`, `@digest`, both or neither.
    pub version: &'a str,
}

impl<'a> Image<'a> {
    /// Fills in Docker Hub as a container runtime does.
    pub fn parse(reference: &'a str) -> Self {
        let before_digest = reference.split('@').next().unwrap_or(reference);
        let last_part = before_digest.rfind('/').map_or(0, |slash| slash + 1);
        let end = before_digest[last_part..]
            .find(':')
            .map_or(before_digest.len(), |colon| last_part + colon);
        let (name, version) = reference.split_at(end);
        let (registry, repository) = match name.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => {
                (host, path.to_owned())
            }
            Some(_) => ("docker.io", name.to_owned()),
            None => ("docker.io", format!("library/{name}")),
        };
        Self {
            registry,
            repository,
            version,
        }
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.registry, self.repository)
    }

    pub fn tag(&self) -> &'a str {
        self.version
            .strip_prefix(':')
            .and_then(|rest| rest.split('@').next())
            .unwrap_or_default()
    }

    /// Whether the same reference could run other code tomorrow by design.
    pub fn is_floating(&self) -> bool {
        matches!(self.version, "" | ":latest")
    }
}
