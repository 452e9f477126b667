//! A spec repository in a scratch folder, with a HOME, git configuration and age keys of its own.
//!
//! ```text
//! spec/         the spec repository, where programs run and where relative paths start
//! remote.git/   a bare repository, the target of a push
//! home/         HOME
//! tmp/          TMPDIR
//! ```

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use indoc::formatdoc;
use serde_json::Value;

use super::{Key, Run, documents, run};

/// The zone that most tests start from: one cluster, one project, one app and two environments.
/// [`Sandbox::fill`] replaces `ADMIN`, `CLUSTER` and `REMOTE`.
pub const ZONE: &str = r#"apiVersion: zonegen/v1
kind: Zone
name: acme
target:
  repo: REMOTE
admins: [ADMIN]
clusters:
  main:
    kubernetes: "1.34"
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
"#;

pub const ZONE_FILE: &str = "zones/acme/zone.yaml";

/// The scratch folder is deleted when the sandbox is dropped.
pub struct Sandbox {
    scratch: tempfile::TempDir,
    /// The key of the zone's administrator.
    pub admin: Key,
    /// The key of the cluster `main`.
    pub cluster: Key,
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

    /// A sandbox whose zone.yaml is [`ZONE`].
    pub fn acme() -> Self {
        Self::with(ZONE)
    }

    /// A sandbox with a copy of the project's own zones, overlays and secrets.
    pub fn demo() -> Self {
        let sandbox = Self::empty();
        let project = Path::new(env!("CARGO_MANIFEST_DIR"));
        for folder in ["zones", "overlays", "secrets"] {
            let mut copy = sandbox.command("cp");
            copy.arg("-R").arg(project.join(folder)).arg(".");
            run(&mut copy, b"").ok();
        }
        sandbox
    }

    /// A sandbox whose zone.yaml is this text, after [`Self::fill`].
    pub fn with(zone: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.write(ZONE_FILE, sandbox.fill(zone));
        sandbox
    }

    /// Puts this sandbox's public keys for `ADMIN` and `CLUSTER`, and its target for `REMOTE`.
    pub fn fill(&self, text: &str) -> String {
        text.replace("ADMIN", &self.admin.public)
            .replace("CLUSTER", &self.cluster.public)
            .replace("REMOTE", &self.remote())
    }

    /// The URL of the bare repository.
    pub fn remote(&self) -> String {
        format!("file://{}", self.outside("remote.git").display())
    }

    /// The newest commit on the bare repository's `main`, which must exist.
    #[track_caller]
    pub fn pushed_commit(&self) -> String {
        self.git(&["-C", "../remote.git", "rev-parse", "main"])
    }

    /// Writes a git configuration that leads `url` to the bare repository, and that keeps git from
    /// reaching any server.
    pub fn redirect_to_remote(&self, url: &str) {
        let remote = self.remote();
        let git_config = formatdoc! {r#"
            [url "{remote}"]
            insteadOf = {url}
            [protocol]
            allow = never
            [protocol "file"]
            allow = always
        "#};
        self.write("../home/.gitconfig", git_config);
    }

    /// A path beside the spec repository.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    /// A path in the spec repository.
    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("spec").join(path)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes an executable shell script beside the spec repository, and returns its full path.
    pub fn script(&self, path: &str, body: &str) -> String {
        let path = self.outside(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();

        // A child process writes the script. Were it open in this process, another test's fork
        // could inherit it, and Linux does not run a file that is open for writing.
        let mut writer = self.command("sh");
        writer.args(["-c", r#"cat > "$0""#]).arg(&path);
        run(&mut writer, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();

        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        match fs::read_to_string(self.path(path)) {
            Ok(text) => text,
            Err(cause) => panic!("{path}: {cause}"),
        }
    }

    /// Replaces the first `old` in zone.yaml with `new`, after [`Self::fill`].
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let zone = self.read(ZONE_FILE);
        assert!(zone.contains(old), "zone.yaml has no {old:?}");
        self.write(ZONE_FILE, zone.replacen(old, &self.fill(new), 1));
    }

    /// The documents of a file that `build` wrote, by its path below `out/acme/zone-acme`.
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
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.outside("home"))
            .env("TMPDIR", self.outside("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .stdin(Stdio::null());
        command
    }

    /// zonegen, not yet started, for a test that sets a variable or a stream.
    pub fn zonegen(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_zonegen"));
        command.args(arguments);
        command
    }

    /// Runs zonegen with no input, and no age identity in its environment.
    pub fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.zonegen(arguments), b"")
    }

    /// Runs zonegen with the admin's identity, so that it can decrypt.
    pub fn run_as_admin(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut zonegen = self.zonegen(arguments);
        zonegen.env("SOPS_AGE_KEY", &self.admin.private);
        run(&mut zonegen, input)
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.args(arguments);
        run(&mut git, b"").ok().stdout.trim().to_owned()
    }
}
