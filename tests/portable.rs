//! What Linux, macOS and Windows each do in their own way, tried through the binary. Unlike the
//! other tests of the binary, these need no Unix shell.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "support/program.rs"]
mod program;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use indoc::indoc;
use program::{Run, run};
use tempfile::TempDir;

const TARGET: &str = "https://git.example.com/infra/acme.git";

const PROJECT: &str = indoc! {"
    apps:
      api:
        source:
          repo: https://git.example.com/shop/api.git
          revision: main
          path: deploy
          type: directory
        selector: { app: api }
    secrets:
      db: { keys: { password: { generate: 32 } } }
    quota: { cpu: 2, memory: 4Gi }
    environments:
      dev: {}
"};

/// A user's machine, with a zone that `init` has just made.
struct Desk {
    scratch: TempDir,
}

impl Desk {
    fn new() -> Self {
        let desk = Self {
            scratch: TempDir::with_prefix("with space ").unwrap(),
        };
        for folder in ["spec", "home", "tmp"] {
            fs::create_dir(desk.path(folder)).unwrap();
        }
        desk.run(&["init", "acme", "--repo", TARGET]).ok();
        desk.write("spec/zones/acme/projects/shop.yaml", PROJECT);
        desk
    }

    fn path(&self, path: &str) -> PathBuf {
        let mut full = self.scratch.path().to_owned();
        full.extend(path.split('/'));
        full
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("spec"));
        for variable in ["HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"] {
            command.env(variable, self.path("home"));
        }
        for variable in ["SOPS_AGE_KEY", "SOPS_AGE_KEY_FILE", "SOPS_AGE_KEY_CMD"] {
            command.env_remove(variable);
        }
        command.env("TMPDIR", self.path("tmp"));
        command.env("ZONEGEN_CACHE", self.path("cache"));
        command
    }

    fn zonegen(&self, arguments: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_zonegen"), arguments)
    }

    fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.zonegen(arguments), b"")
    }

    fn git(&self, arguments: &[&str]) -> String {
        run(&mut self.command("git", arguments), b"").ok().stdout
    }

    fn preview(&self) -> git2::Repository {
        git2::Repository::open(self.path("spec/out/acme")).unwrap()
    }

    fn preview_commit(&self) -> git2::Oid {
        self.preview().refname_to_id("HEAD").unwrap()
    }

    fn assert_preview_is_clean(&self) {
        assert_eq!(self.preview().statuses(None).unwrap().len(), 0);
    }
}

#[test]
fn a_second_build_changes_nothing() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    let first = desk.preview_commit();

    desk.run(&["build"]).ok().never_says("warning");
    desk.run(&["check", "--locked"]).ok();

    assert_eq!(desk.preview_commit(), first);
    desk.assert_preview_is_clean();
}

#[test]
fn a_build_removes_what_left_the_spec() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    fs::remove_file(desk.path("spec/zones/acme/projects/shop.yaml")).unwrap();
    fs::remove_dir_all(desk.path("spec/secrets/acme/shop")).unwrap();
    let folder = desk.path("spec/out/acme/zone-acme/environments/shop/main/dev/namespace");
    assert!(folder.exists());

    desk.run(&["build", "--allow-delete", "all"]).ok();

    assert!(!folder.exists());
    desk.assert_preview_is_clean();
}

#[test]
fn only_the_user_can_open_a_private_key() {
    let desk = Desk::new();

    assert_private(&desk.path("home/sops/age/keys.txt"));
    assert_private(&desk.path("home/zonegen/acme/main.agekey"));
}

#[test]
fn a_key_file_that_was_there_is_made_private_before_it_gets_a_key() {
    let desk = Desk::new();
    let file = "home/zonegen/beta/main.agekey";
    desk.write(file, "");

    desk.run(&["init", "beta", "--repo", TARGET]).ok();

    assert_private(&desk.path(file));
}

#[cfg(windows)]
#[test]
fn the_editor_is_not_looked_for_in_the_spec_repository() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    desk.write("spec/our-editor.cmd", "@exit 0\r\n");

    let mut edit = desk.zonegen(&["secret", "edit", "shop/dev/db"]);
    run(edit.env("EDITOR", "our-editor"), b"").fails(&["the editor failed"]);
}

#[test]
fn an_editor_may_have_arguments_and_leaves_no_file_behind() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    desk.write("typed.yaml", "password: correct-horse\n");
    let copy = if cfg!(windows) { "copy /y" } else { "cp" };
    let editor = format!("{copy} \"{}\"", desk.path("typed.yaml").display());

    let mut edit = desk.zonegen(&["secret", "edit", "shop/dev/db"]);
    run(edit.env("EDITOR", editor), b"").ok();

    let read = desk.run(&["secret", "get", "shop/dev/db", "password"]).ok();
    assert_eq!(read.stdout, "correct-horse");
    assert_eq!(fs::read_dir(desk.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_finding_names_a_source_with_forward_slashes() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    let pod = indoc! {"
        apiVersion: v1
        kind: Pod
        metadata: { name: api, labels: { app: api } }
        spec: { containers: [{ name: api, image: api:1.0.0 }] }
    "};
    desk.write("api/deploy/pod.yaml", pod);

    let source = "https://git.example.com/shop/api.git=../api";
    desk.run(&["verify", "--only", "shop", "--source", source])
        .exits(1)
        .says(&["deploy/pod.yaml"]);
}

#[test]
fn git_takes_a_push() {
    let desk = Desk::new();
    desk.run(&["build"]).ok();
    desk.git(&["init", "--bare", "--initial-branch=main", "../remote.git"]);
    let redirect = format!("url.{}.insteadOf", desk.path("remote.git").display());
    desk.git(&["config", "--global", &redirect, TARGET]);

    desk.run(&["build", "--push"]).ok();

    let files = desk.git(&["-C", "../remote.git", "ls-tree", "-r", "main"]);
    assert!(files.contains("zone-acme/bootstrap/root.yaml"), "{files}");
}

#[cfg(unix)]
fn assert_private(file: &Path) {
    use std::os::unix::fs::PermissionsExt;

    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[cfg(windows)]
fn assert_private(file: &Path) {
    use windows_permissions::constants::{SeObjectType, SecurityInformation};
    use windows_permissions::utilities::current_process_sid;
    use windows_permissions::wrappers::GetNamedSecurityInfo;

    let kind = SeObjectType::SE_FILE_OBJECT;
    let descriptor = GetNamedSecurityInfo(file, kind, SecurityInformation::Dacl).unwrap();
    let list = descriptor.dacl().unwrap();
    let user = current_process_sid().unwrap().to_string();
    let local_system = "S-1-5-18";

    for index in 0..list.len() {
        let named = list.get_ace(index).unwrap().sid().unwrap().to_string();
        assert!(named == user || named == local_system, "{named}");
    }
}
