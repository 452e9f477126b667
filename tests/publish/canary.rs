//! A sandbox in which every command is followed by a search for a known plaintext.

use std::ops::Deref;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::repositories::{OUT, REMOTE, files};
use crate::support::{Run, Sandbox, ZONE, run};

pub const CANARY: &str = "Canary7Yellow4Bird9Sings";
pub const APP: &str = "shop/dev/app";
pub const APP_FILE: &str = "secrets/acme/shop/dev/app.sops.yaml";

pub struct Watched(Sandbox);

impl Deref for Watched {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

/// Whether the canary is there in clear, or in base64 at any offset.
fn sings(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.contains(CANARY)
        || (0..3).any(|skip| text.contains(&BASE64_STANDARD.encode(&CANARY[skip..skip + 18])))
}

impl Watched {
    pub fn new(sandbox: Sandbox) -> Self {
        Self(sandbox)
    }

    /// The usual zone, in which [`APP`] is declared as `secret`.
    pub fn declaring(secret: &str) -> Self {
        Self(Sandbox::with(&ZONE.replace(
            "dev: {}",
            &format!("dev: {{ secrets: {{ app: {secret} }} }}"),
        )))
    }

    /// [`APP`] has `user`, which is `ada`, and `password`, which is the canary.
    pub fn with_login() -> Self {
        let watched = Self::declaring("{ keys: { user: manual, password: manual } }");
        watched
            .keyless(
                &["secret", "set", APP, "--from-env-file", "-"],
                format!("user=ada\npassword={CANARY}\n"),
            )
            .ok();
        watched
    }

    /// Writes a file of the user's, which may hold the canary, and returns its path.
    pub fn input(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = format!("../inputs/{name}");
        self.write(&path, content);
        path
    }

    #[track_caller]
    pub fn watch(&self, command: &mut Command, input: impl AsRef<[u8]>) -> Run {
        let finished = run(command, input.as_ref());
        assert!(
            !sings(&finished.bytes) && !sings(finished.stderr.as_bytes()),
            "the canary is in {finished:?}"
        );
        self.assert_no_trace();
        finished
    }

    #[track_caller]
    pub fn keyless(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        self.watch(&mut self.zonegen(arguments), input)
    }

    #[track_caller]
    pub fn admin(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        self.watch(
            self.zonegen(arguments)
                .env("SOPS_AGE_KEY", &self.admin.private),
            input,
        )
    }

    /// What `secret get` prints, which is the one place where a value belongs.
    #[track_caller]
    pub fn get(&self, reference: &str, key: &str) -> Vec<u8> {
        let got = self
            .run_as_admin(&["secret", "get", reference, key], b"")
            .ok();
        assert_eq!(got.stderr, "");
        got.bytes
    }

    #[track_caller]
    pub fn assert_no_trace(&self) {
        for (path, bytes) in files(&self.outside("")) {
            let is_input = path.starts_with(self.outside("inputs"));
            assert!(
                is_input || !sings(&bytes),
                "the canary is in {}",
                path.display()
            );
        }
        // The remote has objects only once there is a preview to push from.
        let repositories = [(".", ".git"), (OUT, OUT), (REMOTE, OUT)];
        for (repository, _) in repositories
            .iter()
            .filter(|(_, sign)| self.path(sign).exists())
        {
            let objects = self.git_in(repository, &["cat-file", "--batch-all-objects", "--batch"]);
            assert!(
                !sings(objects.as_bytes()),
                "the canary is in an object of {repository}"
            );
        }
    }
}

#[test]
fn the_search_finds_the_canary_in_clear_and_in_base64() {
    assert!(sings(CANARY.as_bytes()) && !sings(b"Canary"));
    for prefix in ["", "a", "ab"] {
        assert!(sings(
            BASE64_STANDARD
                .encode(format!("{prefix}{CANARY}"))
                .as_bytes()
        ));
    }
}
