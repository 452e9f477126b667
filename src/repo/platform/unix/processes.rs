//! The shell, signals and process groups on Unix.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io, thread};

use bytesize::ByteSize;
use nix::unistd::{Pid, getpgid, getpgrp};
use rustix::termios::{self, LocalModes};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

pub const DEFAULT_EDITOR: &str = "vi";

/// The variable that moves the folder of the user's settings, for sops and so for zonegen.
pub const CONFIG_VARIABLE: &str = "XDG_CONFIG_HOME";

/// The variables that any program needs, besides `PATH`.
pub const SYSTEM_VARIABLES: &[&str] = &[];

/// Has the shell run a command line, with a file for its last argument.
pub fn shell_command(line: &str, file: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{line} \"$1\""), "sh"])
        .arg(file);
    shell
}

/// A program that waits until its standard input is closed, and then removes the folder.
pub fn cleaner(folder: &Path) -> Command {
    let mut cleaner = shell_command("trap '' HUP INT TERM; read -r _; rm -rf", folder);
    // In a process group of its own, it outlives a Ctrl-C, which goes to zonegen's whole group.
    cleaner.process_group(0);
    cleaner
}

#[cfg(target_os = "linux")]
pub fn limit_memory(child: &Child, memory: ByteSize) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let limit = Rlimit {
        current: Some(memory.as_u64()),
        maximum: Some(memory.as_u64()),
    };
    // This fails where the limit is lower already, or the child has ended.
    let _ = prlimit(Some(Pid::from_child(child)), Resource::Data, limit);
}

#[cfg(not(target_os = "linux"))]
pub fn limit_memory(_child: &Child, _memory: ByteSize) {}

/// Whether a program is asking for a passphrase at the terminal, which a notice would garble.
pub fn is_prompting() -> bool {
    termios::tcgetattr(io::stderr())
        .is_ok_and(|terminal| !terminal.local_modes.contains(LocalModes::ECHO))
}

/// In a container whose group leader is outside it, the group is 0. nix can say so, and rustix cannot.
pub fn is_in_our_group(process: u32) -> bool {
    let pid = Pid::from_raw(process.cast_signed());
    getpgid(Some(pid)) == Ok(getpgrp())
}

/// Has a signal that would end zonegen set `is_ending`, and call `clear_up` first.
pub fn before_ending(is_ending: &Arc<AtomicBool>, clear_up: fn()) -> io::Result<()> {
    // Ctrl-C reaches git at once, and its children would be lost to init before they are listed.
    // This makes zonegen their parent instead.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));

    let fatal = fatal_signals();
    let mut signals = Signals::new(&fatal)?;
    thread::spawn(move || {
        for signal in &mut signals {
            clear_up();
            let _ = low_level::emulate_default_handler(signal);
        }
    });
    for signal in fatal {
        flag::register(signal, Arc::clone(is_ending))?;
    }
    Ok(())
}

/// The signals that tell zonegen to end, less those that it was started to ignore, as by `nohup`.
/// Only Linux says which those are. Elsewhere a hang-up is left alone, to be safe.
fn fatal_signals() -> Vec<i32> {
    let Some(ignored) = ignored_signals() else {
        return vec![SIGINT, SIGTERM];
    };
    [SIGHUP, SIGINT, SIGTERM]
        .into_iter()
        .filter(|signal| ignored & (1 << (signal - 1)) == 0)
        .collect()
}

/// One bit for each signal, the lowest for signal 1.
fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
