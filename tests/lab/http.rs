//! HTTP servers on loopback, which end with the test.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::run;

/// Serves a folder, and returns its URL.
pub fn serve_files(folder: PathBuf) -> String {
    serve(
        move |request| match fs::read(folder.join(request.target.trim_start_matches('/'))) {
            Ok(body) => [b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat(),
            Err(_) => b"HTTP/1.0 404 Not Found\r\n\r\n".to_vec(),
        },
    )
}

/// Serves the git repositories of a folder to those who give `login`, as `user:password`.
pub fn serve_git(folder: PathBuf, login: &str) -> String {
    let authorization = format!("Basic {}", BASE64_STANDARD.encode(login));
    serve(move |request| {
        if request.header("authorization") != authorization {
            return b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n"
                .to_vec();
        }
        let (path, query) = request
            .target
            .split_once('?')
            .unwrap_or((&request.target, ""));
        let mut backend = Command::new("git");
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", &folder)
            .envs([
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("REMOTE_USER", "known"),
                ("REQUEST_METHOD", &request.method),
                ("PATH_INFO", path),
                ("QUERY_STRING", query),
                ("CONTENT_TYPE", request.header("content-type")),
                ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
            ]);
        let answer = run(&mut backend, &request.body);
        let status = answer
            .stdout
            .strip_prefix("Status: ")
            .and_then(|it| it.lines().next())
            .unwrap_or("200 OK");
        [format!("HTTP/1.0 {status}\r\n").as_bytes(), &answer.bytes].concat()
    })
}

/// Git sends a body in chunks only beyond a megabyte, which no test reaches.
struct Request {
    method: String,
    target: String,
    headers: Vec<String>,
    body: Vec<u8>,
}

impl Request {
    fn read(stream: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let first = lines.next().unwrap_or_default();
        let [method, target] =
            [0, 1].map(|word| first.split(' ').nth(word).unwrap_or_default().to_owned());
        let mut request = Self {
            method,
            target,
            headers: lines.collect(),
            body: Vec::new(),
        };
        request
            .body
            .resize(request.header("content-length").parse().unwrap_or(0), 0);
        reader.read_exact(&mut request.body)?;
        Ok(request)
    }

    fn header(&self, name: &str) -> &str {
        let mut headers = self.headers.iter().filter_map(|line| line.split_once(": "));
        headers
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or("", |(_, value)| value)
    }
}

fn serve(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            // A client that hangs up tries again.
            let _ = Request::read(&stream).and_then(|request| stream.write_all(&answer(&request)));
        }
    });
    url
}
