//! The small zone that most comparisons start from: one project, `shop`, with no app.

use indoc::indoc;

use crate::support::{Sandbox, ZONE_FILE};

/// The folder of shop/dev's own objects, for [`Sandbox::built`].
pub const DEV: &str = "environments/shop/main/dev/namespace";
/// The sealed file of the secret that [`Sandbox::declare_secret`] declares.
pub const SEALED: &str = "secrets/acme/shop/dev/db.sops.yaml";

/// The zone up to `environments:`, so that an environment can be appended to it.
const BARE_ZONE: &str = indoc! {r#"
    apiVersion: zonegen/v1
    kind: Zone
    name: acme
    target: { repo: REMOTE }
    admins: [ADMIN]
    clusters:
      main:
        kubernetes: "1.34"
        distribution: vanilla
        recipients: [CLUSTER]
        addons: { sops: {} }
    projects:
      shop:
        groups: { readWrite: [/shop/devops] }
        quota: { cpu: 64, memory: 256Gi, storage: 1Ti }
        environments:
"#};

/// The path of one of shop/dev's built files, from the spec's folder.
pub fn built_path(file: &str) -> String {
    format!("out/acme/zone-acme/{DEV}/{file}")
}

impl Sandbox {
    /// The zone with no environment yet.
    pub fn without_environments() -> Self {
        Self::with(BARE_ZONE)
    }

    /// The zone with one environment, shop/dev, which has these settings.
    pub fn with_dev(settings: &str) -> Self {
        let sandbox = Self::without_environments();
        sandbox.add_environment("dev", settings);
        sandbox
    }

    pub fn add_environment(&self, name: &str, settings: &str) {
        let mut zone = self.read(ZONE_FILE);
        zone += &format!("      {name}:\n");
        for line in settings.lines() {
            zone += &format!("        {line}\n");
        }
        self.write(ZONE_FILE, zone);
    }

    /// Rewrites the zone, with the secret shop/dev/db, whose keys are all `manual`.
    pub fn declare_secret(&self, keys: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut settings = String::from(indoc! {"
            secrets:
              db:
                keys:
        "});
        for key in keys {
            settings += &format!("      {:?}: manual\n", key.as_ref());
        }

        self.write(ZONE_FILE, self.fill(BARE_ZONE));
        self.add_environment("dev", &settings);
    }
}
