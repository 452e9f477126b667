//! Sources that are fetched with git, and the cache that keeps them.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::{API_URL, Shop, object};
use crate::support::fake_programs::{CALLS_FILE, install_fake, path_with_fakes};
use crate::support::{Run, run};

const CACHE: &str = "home/.cache/zonegen/zonegen-v1";

impl Shop {
    /// The app's repository is a real one on disk, with one commit.
    pub fn in_git() -> Self {
        let shop = Self::new();
        shop.git(&["init", "--quiet", "--initial-branch=main", "../repo"]);
        shop.commit();
        shop.edit(
            API_URL,
            &format!("file://{}", shop.outside("repo").display()),
        );
        shop
    }

    pub fn commit(&self) -> String {
        self.git(&["-C", "../repo", "add", "--all"]);
        self.git(&[
            "-C",
            "../repo",
            "commit",
            "--quiet",
            "--allow-empty",
            "--message=Change",
        ]);
        self.git(&["-C", "../repo", "rev-parse", "HEAD"])
    }

    /// Commits a ConfigMap that says `release`.
    fn release(&self, release: &str) -> String {
        let fields = format!("{{data: {{release: {release}}}}}");
        self.put("release", &[object("v1", "ConfigMap", "release", &fields)])
            .commit()
    }

    fn render(&self, flags: &[&str]) -> Run {
        self.run(&[&["render", "shop/dev/api"], flags].concat())
    }

    fn entries(&self, shelf: &str) -> usize {
        fs::read_dir(self.outside(CACHE).join(shelf))
            .unwrap()
            .count()
    }
}

#[test]
fn a_revision_is_a_branch_a_tag_a_range_or_a_commit() {
    let shop = Shop::in_git();
    let first = shop.release("first");
    shop.git(&[
        "-C",
        "../repo",
        "tag",
        "--annotate",
        "--message=One",
        "v1.0.0",
    ]);
    let untagged = shop.release("untagged");
    shop.release("second");
    shop.git(&["-C", "../repo", "tag", "v1.1.0"]);
    shop.release("latest");

    let mut last = "main";
    for (revision, release) in [
        ("HEAD", "latest"),
        ("v1.0.0", "first"),
        ("1.x", "second"),
        (&first, "first"),
        (&untagged, "untagged"),
        (&untagged[..8], "untagged"),
    ] {
        shop.edit(
            &format!("revision: {last}"),
            &format!("revision: {revision}"),
        );
        shop.render(&[])
            .ok()
            .says(&[&format!("release: {release}")]);
        last = revision;
    }
    shop.edit(last, "mian");
    shop.render(&[])
        .fails(&["[source-unavailable]", "did you mean `main`?"]);
}

#[test]
fn a_repository_is_fetched_once_shallow_and_not_again_until_it_moves() {
    let shop = Shop::in_git();
    let git = run(shop.command("sh").args(["-c", "command -v git"]), b"").stdout;
    install_fake(&shop, "git", &format!(r#"exec {} "$@""#, git.trim()));
    let fetches = || {
        let mut verify = shop.zonegen(&["verify", "--only=shop"]);
        run(verify.env("PATH", path_with_fakes(&shop)), b"").ok();
        let calls = shop.read(CALLS_FILE);
        let fetches = calls.lines().filter(|call| call.contains(" fetch "));
        fetches
            .inspect(|call| assert!(call.contains("--depth=1")))
            .count()
    };

    assert_eq!([fetches(), fetches()], [1, 1]);
    shop.release("new");
    assert_eq!(fetches(), 2);
}

#[test]
fn offline_uses_what_was_last_fetched_and_nothing_else() {
    let shop = Shop::in_git();
    shop.release("first");
    shop.render(&["--offline"]).fails(&["is not in the cache"]);
    shop.render(&[]).ok();

    fs::remove_dir_all(shop.outside("repo")).unwrap();
    shop.render(&["--offline"]).ok().says(&["release: first"]);
    shop.run(&["verify", "--only=shop", "--offline"]).ok();
    shop.render(&[])
        .fails(&["cannot fetch from", "[source-unavailable]"]);
}

#[test]
fn a_local_checkout_is_read_as_it_is_less_what_git_ignores() {
    let shop = Shop::new();
    shop.git(&["init", "--quiet", "../repo"]);
    shop.put("scratch", &[object("v1", "Bogus", "a", "{}")])
        .finds(&["error unserved-api"]);
    shop.write("../repo/.gitignore", "scratch.yaml");
    shop.passes();
}

#[test]
fn no_link_may_lead_out_of_the_repository() {
    let shop = Shop::in_git();
    shop.write(
        "../outside.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}",
    );
    let link = shop.outside("repo/chart/link.yaml");
    // The last goes through a link that stays inside by itself.
    symlink(".", shop.outside("repo/chart/here")).unwrap();
    for target in [
        shop.outside("outside.yaml"),
        "../../outside.yaml".into(),
        "here/here/../..".into(),
    ] {
        symlink(target, &link).unwrap();
        shop.commit();
        shop.render(&[])
            .fails(&["chart/link.yaml leads out of its repository"])
            .never_says("canary");
        fs::remove_file(&link).unwrap();
    }
}

#[test]
fn a_submodule_is_fetched_unless_it_is_on_this_machine() {
    let shop = Shop::in_git();
    let id = shop.release("shared");
    shop.git(&["clone", "--quiet", "--bare", "../repo", "../shared.git"]);
    shop.write(
        "../repo/.gitmodules",
        "[submodule \"a\"]\npath = shared\nurl = ../shared.git\n",
    );
    shop.commit();
    shop.git(&[
        "-C",
        "../repo",
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{id},shared"),
    ]);
    shop.git(&["-C", "../repo", "commit", "--quiet", "--message=Share"]);
    shop.edit("path: chart,", "path: shared/chart,");

    shop.render(&[]).fails(&["transport 'file' not allowed"]);
    shop.git(&["config", "--global", "protocol.file.allow", "always"]);
    shop.render(&[]).ok().says(&["release: shared"]);
}

#[test]
fn runs_share_the_cache_at_the_same_time() {
    let shop = Shop::in_git();
    let start = |_run| {
        let mut verify = shop.zonegen(&["verify", "--only=shop"]);
        verify.stdout(Stdio::null()).spawn().unwrap()
    };
    for mut run in Vec::from_iter((0..6).map(start)) {
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(
        [shop.entries("commits"), shop.entries("renderings")],
        [1, 2]
    );
}

#[test]
fn a_run_that_is_killed_while_it_fetches_leaves_nothing_that_lasts() {
    let shop = Shop::in_git();
    let git = run(shop.command("sh").args(["-c", "command -v git"]), b"").stdout;
    let script = format!(
        r#"{} "$@" && case "$*" in *" fetch "*) kill -9 $PPID; esac"#,
        git.trim()
    );
    install_fake(&shop, "git", &script);
    let mut verify = shop.zonegen(&["verify", "--only=shop"]);
    assert_eq!(
        run(verify.env("PATH", path_with_fakes(&shop)), b"").code,
        None
    );
    assert_eq!([shop.entries("commits"), shop.entries("tmp")], [0, 1]);

    shop.render(&[]).ok();
    assert_eq!([shop.entries("commits"), shop.entries("tmp")], [1, 0]);
}

#[test]
fn a_damaged_entry_is_made_again() {
    let shop = Shop::in_git();
    let before = shop.render(&[]).ok().stdout;
    let spoil = |shelf: &str| {
        let script = r#"find "$0" -type f -exec sh -c 'rm -f "$0"; echo spoilt >"$0"' {} ';'"#;
        run(
            shop.command("sh")
                .args(["-c", script])
                .arg(shop.outside(CACHE).join(shelf)),
            b"",
        )
        .ok();
    };

    spoil("renderings");
    assert_eq!(shop.render(&[]).ok().stdout, before);
    spoil("renderings");
    spoil("commits");
    shop.render(&[]).fails(&["run this again"]);
    assert_eq!(shop.render(&[]).ok().stdout, before);
}

#[test]
fn the_cache_keeps_to_its_size_by_dropping_what_was_used_longest_ago() {
    let shop = Shop::in_git();
    shop.write("../home/.cache/zonegen/not-ours", "kept");
    let render_within = |size: &str| {
        let mut render = shop.zonegen(&["render", "shop/dev/api"]);
        run(render.env("ZONEGEN_CACHE_SIZE", size), b"")
    };
    for release in 0..8 {
        shop.release(&format!("r{release}"));
        render_within("200KiB").ok();
    }
    assert!((1..5).contains(&shop.entries("commits")));
    shop.run(&["verify", "--only=shop", "--offline"]).ok();

    assert_eq!(shop.read("../home/.cache/zonegen/not-ours"), "kept");
    render_within("plenty").fails(&["ZONEGEN_CACHE_SIZE is not a size"]);
}
