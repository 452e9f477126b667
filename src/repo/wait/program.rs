//! Runs a program to its end, or until its time is up.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use secrecy::zeroize::Zeroizing;

use super::{DEFAULT_LIMIT, TICK, Wait, descendants};
use crate::repo::platform::processes;
use crate::text::{Context, Result, error};

/// How long the output of a program that has ended may stay open and silent. A daemon that the
/// program started, such as ssh's control master, can hold it open for hours.
const LINGER: Duration = Duration::from_secs(1);

const CHUNK_BYTES: usize = 16 * 1024;

/// What a program reads or prints. It may be a secret.
type Bytes = Zeroizing<Vec<u8>>;

/// One call of a program, yet to be run.
pub struct Program {
    command: Command,
    /// Completes "waiting for ...".
    awaited: String,
    default_limit: Duration,
    input: Bytes,
    bounds: Option<Bounds>,
}

/// What a program may use on other people's input.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Of all that it prints.
    pub output: ByteSize,
    /// Only Linux holds it to this.
    pub memory: ByteSize,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Bytes,
    pub stderr: Bytes,
}

enum Event {
    Stdout(Bytes),
    Stderr(Bytes),
    Ended(io::Result<ExitStatus>),
}

impl Program {
    /// The program gets no input, and all that it prints is kept. It can still ask questions
    /// through `/dev/tty`, as ssh and gpg do.
    pub fn new(mut command: Command, awaited: String) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self {
            command,
            awaited,
            default_limit: DEFAULT_LIMIT,
            input: Bytes::default(),
            bounds: None,
        }
    }

    pub fn input(mut self, input: &str) -> Self {
        self.input = Zeroizing::new(input.into());
        self
    }

    /// For a program that is known to be slow. The user's own limit still overrides it.
    pub fn default_limit(mut self, limit: Duration) -> Self {
        self.default_limit = limit;
        self
    }

    pub fn within(mut self, bounds: Bounds) -> Self {
        self.bounds = Some(bounds);
        self
    }

    /// Lets the program's messages through to the user.
    pub fn showing_errors(mut self) -> Self {
        self.command.stderr(Stdio::inherit());
        self
    }

    /// A program that fails is still [`Finished`]. It is an error if it cannot be started, or has
    /// to be stopped.
    pub fn run(mut self) -> Result<Finished> {
        let wait = Wait::start(&self.awaited, self.default_limit)?;
        let child = descendants::spawn(&mut self.command).map_err(|cause| {
            let name = self.command.get_program().display();
            error(format!("cannot run {name}: {cause}")).hint("install it, and put it on PATH")
        })?;

        if let Some(bounds) = self.bounds {
            processes::limit_memory(&child, bounds.memory);
        }

        let id = child.id();
        let most_output = self.bounds.map(|bounds| bounds.output);
        let finished = collect(&watch(child, self.input), wait, most_output);
        if finished.is_err() {
            descendants::stop(Some(id));
        }
        finished
    }
}

/// Gives each stream a thread, so that a full pipe stalls neither program. The threads are never
/// joined, since a daemon may keep a pipe open.
fn watch(mut child: Child, input: Bytes) -> Receiver<Event> {
    let (sender, events) = mpsc::channel();
    if let Some(mut stdin) = child.stdin.take()
        && !input.is_empty()
    {
        // A failed write is ignored: if the program exits without reading, its status says why.
        thread::spawn(move || stdin.write_all(&input));
    }
    if let Some(stdout) = child.stdout.take() {
        forward(stdout, Event::Stdout, sender.clone());
    }
    if let Some(stderr) = child.stderr.take() {
        forward(stderr, Event::Stderr, sender.clone());
    }
    thread::spawn(move || sender.send(Event::Ended(child.wait())));
    events
}

fn forward(mut pipe: impl Read + Send + 'static, event: fn(Bytes) -> Event, sender: Sender<Event>) {
    thread::spawn(move || {
        loop {
            let mut chunk = Zeroizing::new(vec![0; CHUNK_BYTES]);
            match pipe.read(&mut chunk) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => return,
                Ok(length) => chunk.truncate(length),
            }
            if sender.send(event(chunk)).is_err() {
                return;
            }
        }
    });
}

fn collect(
    events: &Receiver<Event>,
    mut wait: Wait,
    most_output: Option<ByteSize>,
) -> Result<Finished> {
    // Keys fit in the first allocation, so growing leaves no copy of one behind.
    let mut stdout = Zeroizing::new(Vec::with_capacity(CHUNK_BYTES));
    let mut stderr = Bytes::default();
    let mut status = None;
    let mut last_event = Instant::now();

    loop {
        match events.recv_timeout(TICK) {
            Ok(event) => {
                last_event = Instant::now();
                match event {
                    Event::Stdout(chunk) => stdout.extend_from_slice(&chunk),
                    Event::Stderr(chunk) => stderr.extend_from_slice(&chunk),
                    Event::Ended(ended) => status = Some(ended),
                }
            }
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) if status.is_some() && last_event.elapsed() > LINGER => {
                break;
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        wait.go_on()?;
        if let Some(most) = most_output
            && (stdout.len() + stderr.len()) as u64 > most.as_u64()
        {
            let awaited = wait.awaited;
            return Err(error(format!(
                "stopped waiting for {awaited}: it printed over {most}"
            ))
            .into());
        }
    }

    descendants::hold_if_ending();
    let status = status
        .unwrap_or_else(|| Err(io::Error::other("it gave no exit status")))
        .context(|| format!("cannot wait for {}", wait.awaited))?;
    Ok(Finished {
        status,
        stdout,
        stderr,
    })
}
