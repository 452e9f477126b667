//! `build --push --merge-request` against a real Gitea, on loopback.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use indoc::formatdoc;
use serde_json::Value;

use crate::support::{Sandbox, run};

struct Gitea<'a> {
    sandbox: &'a Sandbox,
    url: String,
    login: String,
    server: Child,
}

impl<'a> Gitea<'a> {
    /// Has the user `infra`, as whom the sandbox's git signs in, and their empty repository `acme`.
    fn start(sandbox: &'a Sandbox) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let settings = formatdoc! {"
            [server]
            HTTP_ADDR = 127.0.0.1
            HTTP_PORT = {port}
            ROOT_URL = http://127.0.0.1:{port}/
            DISABLE_SSH = true
            OFFLINE_MODE = true
            [database]
            DB_TYPE = sqlite3
            [security]
            INSTALL_LOCK = true
            [cron.update_checker]
            ENABLED = false
        "};
        sandbox.write("../gitea/custom/conf/app.ini", settings);
        let password = format!("p{:x}", fastrand::u128(..));
        run(gitea(sandbox).arg("migrate"), b"").ok();
        let create = "admin user create --username infra --email infra@example.com --must-change-password=false";
        run(
            gitea(sandbox)
                .args(create.split(' '))
                .args(["--password", &password]),
            b"",
        )
        .ok();
        let helper = format!("!f() {{ echo username=infra; echo password={password}; }}; f");
        sandbox.git(&["config", "--global", "credential.helper", &helper]);

        let started = Self {
            sandbox,
            url: format!("http://127.0.0.1:{port}"),
            login: format!("infra:{password}"),
            server: gitea(sandbox)
                .arg("web")
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        };
        started.until("version", |answer| answer["version"].is_string());
        started.ask(
            "user/repos",
            &["--json", r#"{"name": "acme", "default_branch": "main"}"#],
        );
        started
    }

    fn ask(&self, path: &str, flags: &[&str]) -> Value {
        let mut curl = self.sandbox.command("curl");
        curl.args(["--silent", "--user", &self.login]).args(flags);
        let answer = run(curl.arg(format!("{}/api/v1/{path}", self.url)), b"");
        serde_json::from_str(&answer.stdout).unwrap_or_default()
    }

    #[track_caller]
    fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        for _attempt in 0..600 {
            let answer = self.ask(path, &[]);
            if holds(&answer) {
                return answer;
            }
            thread::sleep(Duration::from_millis(100));
        }
        panic!("{path}: {}", self.ask(path, &[]));
    }
}

impl Drop for Gitea<'_> {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

/// Gitea does not run as root, so it gets a user namespace in which it is another user.
fn gitea(sandbox: &Sandbox) -> Command {
    let mut gitea = sandbox.command("unshare");
    gitea.args(["--map-user=1000", "--map-group=1000", "gitea"]);
    gitea
        .env("GITEA_WORK_DIR", sandbox.outside("gitea"))
        .env("USER", "git");
    gitea
}

#[test]
#[ignore = "needs gitea"]
fn a_request_is_opened_with_the_diff_and_then_updated() {
    let sandbox = Sandbox::acme();
    let gitea = Gitea::start(&sandbox);
    let repository = format!("{}/infra/acme", gitea.url);
    sandbox.edit(&sandbox.remote(), &format!("{repository}.git"));
    sandbox.run(&["build"]).ok();
    sandbox.run(&["build", "--push"]).ok();
    gitea.until("repos/infra/acme", |answer| answer["empty"] == false);

    let propose = || {
        let run = sandbox.run(&["build", "--push", "--branch=review", "--merge-request"]);
        run.ok()
            .says(&[&format!("acme: merge request {repository}/pulls/1\n")])
    };
    sandbox.edit("ports: [8000]", "ports: [8001]");
    propose().never_says("first description");
    let diff = sandbox
        .run(&["diff", "--remote", "--format=markdown"])
        .ok()
        .stdout;
    let request = gitea.ask("repos/infra/acme/pulls/1", &[]);
    assert_eq!(request["title"], "Zone acme: update 2 environments");
    assert!(
        request["body"].as_str().unwrap().contains(diff.trim_end()),
        "{request}"
    );

    sandbox.edit("cpu: 2", "cpu: 3");
    propose().says(&["keeps its first description"]);
    let listing = sandbox.git(&["ls-remote", &repository, "refs/heads/review"]);
    let open = gitea.until("repos/infra/acme/pulls", |open| {
        open[0]["head"]["sha"] == listing[..40]
    });
    assert_eq!(open.as_array().unwrap().len(), 1);
    propose().says(&["no change"]);
}
