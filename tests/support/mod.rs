//! A spec repository in a scratch folder, with a HOME, git configuration and age keys of its own.
#![expect(deprecated, reason = "X25519 keys are what most users have")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use secrecy::ExposeSecret;
use serde_json::Value;

/// One cluster, one project, two environments. `ADMIN`, `CLUSTER` and `REMOTE` are filled in.
pub const ZONE: &str = "\
apiVersion: zonegen/v1
kind: Zone
name: acme
target:
  repo: REMOTE
admins: [ADMIN]
clusters:
  main:
    kubernetes: \"1.34\"
    distribution: rke2
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
    addons:
      sops: {}
projects:
  shop:
    groups: { readWrite: [/shop/devops], readOnly: [/shop/developers] }
    quota: { cpu: 2, memory: 4Gi }
    apps:
      api:
        source: { repo: https://git.example.com/shop/api.git, revision: main, path: chart }
        selector: { app: api }
        ingress:
          - { from: ingress-controller, ports: [8000] }
        egress:
          - { to: api-server }
    secrets:
      db:
        keys:
          password: { generate: 32 }
    environments:
      dev: {}
      prod: {}
";

pub const ZONE_FILE: &str = "zones/acme/zone.yaml";

pub struct Key {
    pub public: String,
    pub private: String,
}

impl Key {
    pub fn generate() -> Self {
        let identity = age::x25519::Identity::generate();
        Self {
            public: identity.to_public().to_string(),
            private: identity.to_string().expose_secret().to_owned(),
        }
    }
}

pub struct Sandbox {
    scratch: tempfile::TempDir,
    pub admin: Key,
    pub cluster: Key,
}

/// What a finished program said.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// An empty spec folder, and an empty bare repository at [`Self::remote`].
    pub fn empty() -> Self {
        let sandbox = Self {
            scratch: tempfile::tempdir().unwrap(),
            admin: Key::generate(),
            cluster: Key::generate(),
        };
        for folder in ["spec", "home", "tmp"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        sandbox.git(&[
            "init",
            "--quiet",
            "--bare",
            "--initial-branch=main",
            "../remote.git",
        ]);
        sandbox
    }

    /// With [`ZONE`].
    pub fn acme() -> Self {
        Self::with(ZONE)
    }

    /// With the project's own zones, overlays and secrets.
    pub fn demo() -> Self {
        let sandbox = Self::empty();
        let spec = ["zones", "overlays", "secrets"]
            .map(|folder| format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
        run(sandbox.command("cp").arg("-R").args(spec).arg("."), b"").ok();
        sandbox
    }

    pub fn with(zone: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.write(ZONE_FILE, sandbox.fill(zone));
        sandbox
    }

    pub fn fill(&self, text: &str) -> String {
        let text = text
            .replace("ADMIN", &self.admin.public)
            .replace("CLUSTER", &self.cluster.public);
        text.replace("REMOTE", &self.remote())
    }

    pub fn remote(&self) -> String {
        format!("file://{}", self.outside("remote.git").display())
    }

    /// A path beside the spec repository.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    /// A path in the spec repository.
    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("spec").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    /// Replaces the first `old` in zone.yaml.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let text = self.read(ZONE_FILE);
        assert!(text.contains(old), "zone.yaml has no {old:?}");
        self.write(ZONE_FILE, text.replacen(old, &self.fill(new), 1));
    }

    /// The documents of a file in the preview, by its path below `zone-acme`.
    #[track_caller]
    pub fn built(&self, path: &str) -> Vec<Value> {
        documents(&self.read(&format!("out/acme/zone-acme/{path}")))
    }

    /// Any program, in the spec repository, with nothing of the user's environment but PATH.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
            .env("HOME", self.outside("home"))
            .env("TMPDIR", self.outside("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.stdin(Stdio::null());
        command
    }

    /// zonegen, with no age identity.
    pub fn zonegen(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_zonegen"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.zonegen(arguments), b"")
    }

    /// With the admin's identity.
    pub fn run_as_admin(&self, arguments: &[&str], input: &[u8]) -> Run {
        run(
            self.zonegen(arguments)
                .env("SOPS_AGE_KEY", &self.admin.private),
            input,
        )
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments);
        run(&mut git, b"").ok().stdout.trim().to_owned()
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.unwrap_or_else(|cause| panic!("{:?}: {cause}", command.get_program()));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    Run {
        code: output.status.code(),
        bytes: output.stdout,
        stdout,
        stderr,
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Each text is in stdout or stderr.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            let is_said = self.stdout.contains(text) || self.stderr.contains(text);
            assert!(is_said, "no {text:?} in\n{}\n{}", self.stdout, self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Exit 1, with each text said.
    #[track_caller]
    pub fn fails(self, texts: &[&str]) -> Self {
        self.exits(1).says(texts)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|cause| panic!("{cause}:\n{}\n{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

/// The one document of this kind and name.
#[track_caller]
pub fn find<'a>(documents: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = documents
        .iter()
        .find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind}/{name}"))
}
