//! HTTP servers on loopback, which end with the test. `tests/publish` uses this file too.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::run;

const OK: &[u8] = b"HTTP/1.0 200 OK\r\n\r\n";
const NOT_FOUND: &[u8] = b"HTTP/1.0 404 Not Found\r\n\r\n";
const UNAUTHORIZED: &[u8] =
    b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n";

/// Serves the files of a folder, and returns the server's URL.
pub fn serve_files(folder: PathBuf) -> String {
    serve(move |request| read_file(&folder, request))
}

/// As [`serve_files`], to those who give `login`, as `user:password`.
pub fn serve_private_files(folder: PathBuf, login: &str) -> String {
    serve_to(login, move |request| read_file(&folder, request))
}

fn read_file(folder: &Path, request: &Request) -> Vec<u8> {
    match fs::read(folder.join(request.path.trim_start_matches('/'))) {
        Ok(content) => [OK, &content].concat(),
        Err(_) => NOT_FOUND.to_vec(),
    }
}

/// Serves the git repositories of a folder to those who give `login`, as `user:password`.
/// Returns the server's URL.
pub fn serve_git(folder: PathBuf, login: &str) -> String {
    serve_to(login, move |request| ask_git_backend(&folder, request))
}

fn serve_to(login: &str, respond: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> String {
    let authorization = format!("Basic {}", BASE64_STANDARD.encode(login));
    serve(move |request| {
        if request.header("authorization") != authorization {
            return UNAUTHORIZED.to_vec();
        }
        respond(request)
    })
}

/// `git http-backend` is a CGI program: it takes the request from its environment, and prints the
/// response less its first line.
fn ask_git_backend(folder: &Path, request: &Request) -> Vec<u8> {
    let mut backend = Command::new("git");
    backend
        .arg("http-backend")
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("GIT_PROJECT_ROOT", folder)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", "known")
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", &request.path)
        .env("QUERY_STRING", &request.query)
        .env("CONTENT_TYPE", request.header("content-type"))
        .env("HTTP_CONTENT_ENCODING", request.header("content-encoding"));
    let answer = run(&mut backend, &request.body);

    // A CGI program prints a `Status` header only when the status is not 200.
    let first_header = answer.stdout.lines().next().unwrap_or_default();
    let status = first_header.strip_prefix("Status: ").unwrap_or("200 OK");
    [format!("HTTP/1.0 {status}\r\n").as_bytes(), &answer.bytes].concat()
}

fn serve(respond: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            // A client that hangs up tries again, so neither failure ends the server.
            if let Ok(request) = Request::read(&stream) {
                let _ = stream.write_all(&respond(&request));
            }
        }
    });
    url
}

struct Request {
    method: String,
    path: String,
    query: String,
    headers: Vec<String>,
    body: Vec<u8>,
}

impl Request {
    fn read(stream: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());

        // As in `GET /remote.git/info/refs?service=git-upload-pack HTTP/1.1`. A request that is
        // cut short has empty fields, and is refused like any other that names nothing.
        let request_line = head.next().unwrap_or_default();
        let mut words = request_line.split(' ');
        let method = words.next().unwrap_or_default();
        let target = words.next().unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));

        let mut request = Self {
            method: method.to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            headers: head.collect(),
            body: Vec::new(),
        };

        // With no length there is no body: git sends one in chunks only beyond a megabyte, which
        // no test reaches.
        let length = request.header("content-length").parse().unwrap_or(0);
        request.body.resize(length, 0);
        reader.read_exact(&mut request.body)?;
        Ok(request)
    }

    /// The value of a header, or "" if it was not sent.
    fn header(&self, wanted: &str) -> &str {
        for line in &self.headers {
            if let Some((name, value)) = line.split_once(": ")
                && name.eq_ignore_ascii_case(wanted)
            {
                return value;
            }
        }
        ""
    }
}
