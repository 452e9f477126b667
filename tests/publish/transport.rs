//! Pushes over HTTP and SSH use git's own configuration, never prompt, and never print a credential.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::repositories::{REMOTE, files};
use crate::support::{Sandbox, ZONE, run};

const PUSH: [&str; 2] = ["build", "--push"];
const TOKEN: &str = "tok3n-of-the-job";

/// A zone whose target is `git http-backend` on loopback, behind a password. Returns the server's address too.
fn served() -> (Sandbox, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let sandbox =
        Sandbox::with(&ZONE.replace("REMOTE", &format!("http://{address}/remote.git"))).sealed();
    let root = sandbox.outside("");
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut backend = Command::new("git");
            backend
                .arg("http-backend")
                .env_clear()
                .env("PATH", std::env::var_os("PATH").unwrap());
            backend
                .env("GIT_PROJECT_ROOT", &root)
                .envs([("GIT_HTTP_EXPORT_ALL", "1"), ("REMOTE_USER", "ci")]);
            answer(&stream, backend);
        }
    });
    (sandbox, address)
}

/// One request, passed on as CGI.
fn answer(mut stream: &TcpStream, mut backend: Command) {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|it| !it.is_empty())
        .collect();
    let header = |name: &str| {
        let mut fields = head.iter().filter_map(|line| line.split_once(": "));
        fields
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or("", |(_, value)| value)
    };
    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    if header("authorization") != format!("Basic {}", BASE64_STANDARD.encode(format!("ci:{TOKEN}")))
    {
        let challenge = "WWW-Authenticate: Basic realm=\"git\"\r\nContent-Length: 0";
        return write!(
            stream,
            "HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n{challenge}\r\n\r\n"
        )
        .unwrap();
    }
    let request: Vec<&str> = head[0].split(' ').collect();
    let (path, query) = request[1].split_once('?').unwrap_or((request[1], ""));
    backend.envs([
        ("REQUEST_METHOD", request[0]),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
    ]);
    backend.envs([
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
    ]);
    let response = run(&mut backend, &body).bytes;
    stream
        .write_all(&[b"HTTP/1.1 200 OK\r\nConnection: close\r\n", &response[..]].concat())
        .unwrap();
}

#[test]
fn http_takes_credentials_from_a_helper() {
    let (sandbox, _) = served();
    sandbox.push_file("README.md", "The zone\n");
    let helper = sandbox.script(
        "helper",
        &format!("echo username=ci; echo password={TOKEN}"),
    );
    sandbox.configure("credential.helper", &helper);
    sandbox.run(&PUSH).ok().says(&["pushed"]).never_says(TOKEN);
    assert_eq!(sandbox.commit_count(REMOTE), 2);
    sandbox.run(&["diff", "--remote", "--exit-code"]).ok();
}

#[test]
fn with_no_credentials_and_no_terminal_it_fails_without_asking() {
    let (sandbox, _) = served();
    sandbox.run(&PUSH).fails(&[
        "cannot fetch from http://127.0.0.1",
        "git's own credentials",
    ]);
    assert_eq!(sandbox.tip(REMOTE), "");
}

#[test]
fn a_credential_that_git_puts_in_the_url_is_never_printed_or_stored() {
    let (sandbox, address) = served();
    let push_as = |user: &str| {
        let rewrite = format!("url.http://{user}@{address}/.insteadOf");
        let mut zonegen = sandbox.zonegen(&PUSH);
        zonegen.envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", &rewrite)]);
        run(
            zonegen.env("GIT_CONFIG_VALUE_0", format!("http://{address}/")),
            b"",
        )
        .never_says(TOKEN)
    };
    push_as(&format!("ci:{TOKEN}-expired")).fails(&["Authentication failed"]);
    push_as(TOKEN).fails(&["cannot fetch"]);
    push_as(&format!("ci:{TOKEN}")).ok();

    sandbox.push_file("README.md", "The zone\n");
    sandbox.script("remote.git/hooks/pre-receive", "echo frozen; exit 1");
    sandbox.edit("cpu: 2", "cpu: 3");
    push_as(&format!("ci:{TOKEN}")).fails(&["frozen"]);
    for (path, bytes) in files(&sandbox.outside("")) {
        assert!(
            !String::from_utf8_lossy(&bytes).contains(TOKEN),
            "{} holds the token",
            path.display()
        );
    }
}

#[test]
fn a_credential_in_the_spec_is_refused_without_being_printed() {
    for url in [
        "https://ci:TOKEN@git.invalid/a.git",
        "https://TOKEN@git.invalid/a.git",
        "ssh://ci:TOKEN@git.invalid/a",
    ] {
        let sandbox = Sandbox::with(&ZONE.replace("REMOTE", &url.replace("TOKEN", TOKEN)));
        sandbox
            .run(&["build"])
            .fails(&["holds a credential"])
            .never_says(TOKEN);
    }
}

/// Pushes with a stand-in for ssh, which runs `body` and reaches no host.
fn push_over_ssh(sandbox: &Sandbox, body: &str) -> crate::support::Run {
    let ssh = sandbox.script("ssh", body);
    run(sandbox.zonegen(&PUSH).env("GIT_SSH_COMMAND", ssh), b"")
}

#[test]
fn ssh_goes_through_the_command_that_git_is_given() {
    for url in [
        "git@git.invalid:remote.git",
        "ssh://git@git.invalid:2222/remote.git",
    ] {
        let sandbox = Sandbox::with(&ZONE.replace("REMOTE", url)).sealed();
        sandbox.push_file("README.md", "The zone\n");
        let serve = format!(
            "for last; do :; done; exec ${{last%% *}} {:?}",
            sandbox.outside("remote.git")
        );
        push_over_ssh(&sandbox, &serve).ok().says(&["pushed", url]);
        assert_eq!(sandbox.commit_count(REMOTE), 2);
    }
}

#[test]
fn ssh_is_told_not_to_ask_and_its_refusal_is_quoted() {
    let sandbox = Sandbox::with(&ZONE.replace("REMOTE", "git@git.invalid:remote.git")).sealed();
    let refuse = "echo \"Permission denied (askpass: $SSH_ASKPASS_REQUIRE)\" >&2; exit 255";
    push_over_ssh(&sandbox, refuse).fails(&["Permission denied (askpass: force)"]);
}
