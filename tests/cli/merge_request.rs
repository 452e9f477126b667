//! `build --push --merge-request`, against stand-ins: a repository whose hook answers as GitLab does,
//! and a script in place of `gh`. The real Gitea is in `tests/reference/gitea.rs`.

use indoc::indoc;

use crate::support::fake_programs::{CALLS_FILE, install_fake, run_with_fakes};
use crate::support::{Run, Sandbox};
use crate::zone::At;

const PROPOSE: [&str; 4] = ["build", "--push", "--branch=review", "--merge-request"];

/// Keeps the push options, one to a line.
const GITLAB: &str = indoc! {r#"
    env | sed -n 's/^GIT_PUSH_OPTION_[0-9]*=//p' >../options
    grep -q merge_request.create ../options || exit 0
    git update-ref refs/merge-requests/7/head review
    echo "View merge request for review:"
    echo "  https://gitlab.example.com/infra/acme/-/merge_requests/7"
"#};

/// A published zone whose spec has changed since.
fn changed(sandbox: Sandbox) -> Sandbox {
    sandbox.run(&["build"]).ok();
    sandbox.run(&["build", "--push"]).ok();
    sandbox.edit("ports: [8000]", "ports: [8001]");
    sandbox
}

fn on_gitlab() -> Sandbox {
    let sandbox = changed(Sandbox::acme());
    let remote = sandbox.remote().replace("file://", "");
    sandbox.git(&[
        "-C",
        &remote,
        "config",
        "receive.advertisePushOptions",
        "true",
    ]);
    std::fs::create_dir_all(format!("{remote}/hooks")).unwrap();
    std::fs::rename(
        sandbox.script("hook", GITLAB),
        format!("{remote}/hooks/post-receive"),
    )
    .unwrap();
    sandbox
}

fn description_on_gitlab(sandbox: &Sandbox) -> String {
    let options = sandbox.read("../options");
    let description = options
        .lines()
        .find_map(|line| line.strip_prefix("merge_request.description="));
    description.unwrap().replace("\\n", "\n")
}

fn markdown(sandbox: &Sandbox) -> String {
    sandbox
        .run(&["diff", "--remote", "--format=markdown"])
        .ok()
        .stdout
}

#[test]
fn gitlab_gets_the_whole_diff_with_each_push() {
    let sandbox = on_gitlab();
    let url = "acme: merge request https://gitlab.example.com/infra/acme/-/merge_requests/7";
    sandbox.run(&PROPOSE).ok().says(&[url]);
    assert_eq!(description_on_gitlab(&sandbox), markdown(&sandbox));
    assert!(
        sandbox
            .read("../options")
            .contains("merge_request.target=main\n")
    );

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&PROPOSE).ok().says(&[url]);
    assert_eq!(description_on_gitlab(&sandbox), markdown(&sandbox));
    sandbox
        .run(&PROPOSE)
        .ok()
        .says(&["no change", "merge request number 7"]);
}

#[test]
fn a_users_text_cannot_start_a_line_that_gitlab_obeys() {
    let sandbox = on_gitlab().and(At::Project, r"annotations: {note: 'a\n/merge\n'}");
    sandbox.run(&PROPOSE).ok();
    let description = description_on_gitlab(&sandbox);
    assert!(
        description.contains("/merge") && !description.contains("\n/"),
        "{description}"
    );
}

#[test]
fn with_nothing_to_merge_no_request_is_opened() {
    let sandbox = on_gitlab();
    sandbox.edit("ports: [8001]", "ports: [8000]");
    sandbox
        .run(&PROPOSE)
        .ok()
        .says(&["no change"])
        .never_says("merge request");
}

#[test]
fn where_none_can_be_opened_the_branch_is_pushed_and_the_message_says_so() {
    let sandbox = changed(Sandbox::acme());
    sandbox.run(&PROPOSE).fails(&[
        "cannot tell which forge",
        "the branch review is pushed",
        "acme: pushed",
    ]);
    assert!(
        sandbox
            .git(&["ls-remote", &sandbox.remote()])
            .contains("refs/heads/review")
    );
}

#[test]
fn a_request_is_not_for_the_watched_branch() {
    let sandbox = on_gitlab();
    let published = sandbox.pushed_commit();
    sandbox
        .run(&["build", "--push", "--branch=main", "--merge-request"])
        .fails(&["Argo CD watches main"]);
    assert_eq!(sandbox.pushed_commit(), published);
}

fn on_github(gh: &str) -> (Sandbox, Run) {
    let (sandbox, url) = (Sandbox::acme(), "https://github.com/infra/acme.git");
    sandbox.edit(&sandbox.remote(), url);
    sandbox.redirect_to_remote(url);
    let sandbox = changed(sandbox);
    install_fake(&sandbox, "gh", gh);
    let run = run_with_fakes(&sandbox, &PROPOSE);
    (sandbox, run)
}

#[test]
fn github_gets_a_new_request_through_gh_and_then_an_update() {
    let (sandbox, run) = on_github(indoc! {r#"
        url=https://github.com/infra/acme/pull/3
        case $2 in
          list) cat ../open 2>/dev/null || echo '[{"url": "a fork", "isCrossRepository": true}]' ;;
          create) cat >../body; echo "[{\"url\": \"$url\"}]" >../open; echo $url ;;
          edit) cat >../body ;;
        esac
    "#});
    let url = "merge request https://github.com/infra/acme/pull/3";
    run.ok().says(&[url]);
    assert_eq!(sandbox.read("../body"), markdown(&sandbox));

    sandbox.edit("cpu: 2", "cpu: 3");
    run_with_fakes(&sandbox, &PROPOSE).ok().says(&[url]);
    assert_eq!(sandbox.read("../body"), markdown(&sandbox));
    let calls = sandbox.read(CALLS_FILE);
    assert_eq!(
        calls.matches("pr create --head=review --base=main").count(),
        1
    );
    assert_eq!(calls.matches("--repo=github.com/infra/acme").count(), 4);
}

#[test]
fn a_gh_that_fails_is_quoted() {
    let (_, run) = on_github("echo 'not logged in' >&2; exit 4");
    run.fails(&[
        "not logged in",
        "gh auth login",
        "the branch review is pushed",
    ]);
}

#[test]
fn a_link_to_the_open_request_does_not_hide_gitlabs_refusal() {
    let sandbox = on_gitlab();
    let hook = format!(
        "{}/hooks/post-receive",
        sandbox.remote().replace("file://", "")
    );
    let refusing = format!("echo 'Error encountered with push options'\n{GITLAB}");
    std::fs::rename(sandbox.script("hook", &refusing), hook).unwrap();
    sandbox
        .run(&PROPOSE)
        .fails(&["GitLab opened none", "the branch review is pushed"]);
}

#[test]
fn a_server_that_says_nothing_is_not_quoted() {
    let sandbox = on_gitlab();
    std::fs::remove_file(sandbox.outside("remote.git/hooks/post-receive")).unwrap();
    sandbox
        .run_line("build --push --branch=review --merge-request=gitlab")
        .fails(&["GitLab opened none, and gave no reason"]);
}
