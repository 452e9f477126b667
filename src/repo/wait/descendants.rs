//! Stops the programs that zonegen has started, and those that they started in turn.
//!
//! A process group of their own would make that one call. But only the terminal's foreground group
//! may read from it, and ssh and gpg ask for passphrases there. So the programs stay in zonegen's
//! group, and are found by following parents in the list of processes.

use std::collections::HashSet;
use std::process::{self, Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use nix::unistd::{self, getpgid, getpgrp};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use super::TICK;

/// How long programs get to clear up before they are killed. git removes its lock files, Helm marks
/// its release as failed, and ssh restores the terminal.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

/// Whether zonegen has been told to end. The first look at it starts listening for that.
static IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let is_ending = Arc::default();
    // If this fails, programs still have their time limit, which is better than running none.
    let _ = stop_on_signals(&is_ending);
    is_ending
});

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    hold_if_ending();
    command.spawn()
}

/// Never returns once zonegen has been told to end. A program that was stopped for that reason must
/// not be reported as failed, and no other may be started.
pub fn hold_if_ending() {
    while IS_ENDING.load(Ordering::SeqCst) {
        thread::park();
    }
}

/// Asks a child and its descendants to end, and kills those that do not. With no `child`, it does so
/// for every one.
pub fn stop(child: Option<u32>) {
    let started = Instant::now();
    let mut asked = HashSet::new();
    loop {
        let mut system = System::new();
        let ids_only = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ids_only);

        let running = running_descendants(&system, child, &asked);
        let is_overdue = started.elapsed() > GRACE_PERIOD;
        for process in &running {
            if is_overdue {
                process.kill();
            } else if asked.insert(process.pid()) {
                process.kill_with(Signal::Term);
            }
        }
        if running.is_empty() || is_overdue {
            return;
        }
        thread::sleep(TICK);
    }
}

/// `known` are those found earlier, whose parents may have ended since.
fn running_descendants<'a>(
    system: &'a System,
    only: Option<u32>,
    known: &HashSet<Pid>,
) -> Vec<&'a Process> {
    let zonegen = Pid::from_u32(process::id());
    let mut found = HashSet::new();
    let mut running = Vec::new();

    // A child that has left the group is meant to outlive zonegen: a daemon such as gpg-agent, or
    // the cleaner of `secret edit`.
    let mut unvisited: Vec<&Process> = children(system, zonegen)
        .filter(|child| is_in_our_group(child.pid()))
        .filter(|child| only.is_none_or(|only| child.pid().as_u32() == only))
        .chain(known.iter().filter_map(|pid| system.process(*pid)))
        .collect();
    while let Some(process) = unvisited.pop() {
        if process.status() != ProcessStatus::Zombie && found.insert(process.pid()) {
            running.push(process);
            unvisited.extend(children(system, process.pid()));
        }
    }
    running
}

fn children(system: &System, parent: Pid) -> impl Iterator<Item = &Process> {
    let processes = system.processes().values();
    processes.filter(move |process| process.parent() == Some(parent))
}

/// In a container whose group leader is outside it, the group is 0. nix can say so, and rustix cannot.
fn is_in_our_group(pid: Pid) -> bool {
    let pid = unistd::Pid::from_raw(pid.as_u32().cast_signed());
    getpgid(Some(pid)) == Ok(getpgrp())
}

/// Has a signal that would end zonegen stop the descendants first.
fn stop_on_signals(is_ending: &Arc<AtomicBool>) -> io::Result<()> {
    // Ctrl-C reaches git at once, and its children would be lost to init before they are listed.
    // This makes zonegen their parent instead.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));

    let fatal = fatal_signals();
    let mut signals = Signals::new(&fatal)?;
    thread::spawn(move || {
        for signal in &mut signals {
            stop(None);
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
