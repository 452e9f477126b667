//! Proof that no secret leaks. The tests use one known value, the canary, for their passwords, and
//! after each command search for it in the output, on the disk and in git's objects.

use std::ops::Deref;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::formatdoc;

use crate::disk::files;
use crate::repositories::{PREVIEW, REMOTE, SPEC};
use crate::support::{Run, Sandbox, run};

pub const CANARY: &str = "Canary7Yellow4Bird9Sings";

/// The secret that [`Watched::declaring`] adds, and its sealed file.
pub const APP: &str = "shop/dev/app";
pub const APP_FILE: &str = "secrets/acme/shop/dev/app.sops.yaml";

/// The declaration of a secret with a user and a password.
pub const LOGIN: &str = "{ keys: { user: manual, password: manual } }";

/// A sandbox whose own methods search for the canary after each command.
pub struct Watched(Sandbox);

impl Deref for Watched {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Watched {
    pub fn new(sandbox: Sandbox) -> Self {
        Self(sandbox)
    }

    /// The usual zone, with this declaration for [`APP`].
    pub fn declaring(secret: &str) -> Self {
        let sandbox = Sandbox::acme();
        let dev = format!("dev: {{ secrets: {{ app: {secret} }} }}");
        sandbox.edit("dev: {}", &dev);
        Self(sandbox)
    }

    /// [`APP`] is sealed. Its `user` is `ada`, and its `password` is the canary.
    pub fn with_login() -> Self {
        let watched = Self::declaring(LOGIN);
        let login = formatdoc! {"
            user=ada
            password={CANARY}
        "};
        watched
            .keyless_with(&["secret", "set", APP, "--from-env-file", "-"], login)
            .ok();
        watched
    }

    /// Writes a file of the user's, which may hold the canary, and returns its path.
    pub fn input_file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = format!("../inputs/{name}");
        self.write(&path, content);
        path
    }

    /// Runs any command, which must neither print the canary nor leave it anywhere.
    #[track_caller]
    pub fn watch(&self, command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
        let finished = run(command, stdin.as_ref());
        assert!(
            !has_canary(&finished.bytes) && !has_canary(&finished.stderr),
            "the canary is in {finished:?}"
        );
        self.assert_no_trace();
        finished
    }

    /// Watches zonegen, which has no age identity.
    #[track_caller]
    pub fn keyless(&self, arguments: &[&str]) -> Run {
        self.keyless_with(arguments, "")
    }

    #[track_caller]
    pub fn keyless_with(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        self.watch(&mut self.zonegen(arguments), stdin)
    }

    /// Watches zonegen, which has the admin's age identity.
    #[track_caller]
    pub fn as_admin(&self, arguments: &[&str]) -> Run {
        self.as_admin_with(arguments, "")
    }

    #[track_caller]
    pub fn as_admin_with(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        let mut zonegen = self.zonegen(arguments);
        self.watch(zonegen.env("SOPS_AGE_KEY", &self.admin.private), stdin)
    }

    /// What `secret get` prints, which is the one place where a value belongs.
    #[track_caller]
    pub fn get(&self, secret: &str, key: &str) -> Vec<u8> {
        let printed = self.run_as_admin(&["secret", "get", secret, key], b"").ok();
        assert_eq!(printed.stderr, "");
        printed.bytes
    }

    /// Asserts that the canary is in no file but the user's own inputs, and in no git object.
    #[track_caller]
    pub fn assert_no_trace(&self) {
        for (path, content) in files(&self.outside("")) {
            if !path.starts_with(self.outside("inputs")) {
                assert!(!has_canary(content), "the canary is in {}", path.display());
            }
        }

        if self.path(".git").exists() {
            self.assert_in_no_object(SPEC);
        }
        // The remote has objects only once there is a preview to push from.
        if self.path(PREVIEW).exists() {
            self.assert_in_no_object(PREVIEW);
            self.assert_in_no_object(REMOTE);
        }
    }

    /// Searches what git prints of its objects, since their files are compressed.
    #[track_caller]
    fn assert_in_no_object(&self, repository: &str) {
        let objects = self.git_in(repository, &["cat-file", "--batch-all-objects", "--batch"]);
        assert!(
            !has_canary(objects),
            "the canary is in an object of {repository}"
        );
    }
}

/// Whether the canary is there, in clear or in base64.
fn has_canary(content: impl AsRef<[u8]>) -> bool {
    let text = String::from_utf8_lossy(content.as_ref());
    if text.contains(CANARY) {
        return true;
    }

    // base64 takes three bytes at a time, so the canary has three encodings, by what precedes it.
    (0..3).any(|offset| {
        let whole_groups = &CANARY[offset..offset + 18];
        text.contains(&BASE64_STANDARD.encode(whole_groups))
    })
}

#[test]
fn the_search_finds_the_canary_in_clear_and_in_base64() {
    assert!(has_canary(CANARY));
    assert!(!has_canary("Canary"));
    for prefix in ["", "a", "ab"] {
        let encoded = BASE64_STANDARD.encode(format!("{prefix}{CANARY}"));
        assert!(has_canary(encoded));
    }
}
