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
use std::{io, thread};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use super::TICK;
use crate::repo::platform::processes;

/// How long programs get to clear up before they are killed. git removes its lock files, Helm marks
/// its release as failed, and ssh restores the terminal.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

/// Whether zonegen has been told to end. The first look at it starts listening for that.
static IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let is_ending = Arc::default();
    // If this fails, programs still have their time limit, which is better than running none.
    let _ = processes::before_ending(&is_ending, || stop(None));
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
                // Windows has no way to ask.
                process
                    .kill_with(Signal::Term)
                    .unwrap_or_else(|| process.kill());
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
        .filter(|child| processes::is_in_our_group(child.pid().as_u32()))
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
    // On Windows an orphan keeps its parent's id, which a later process may be given.
    let born = system.process(parent).map_or(0, Process::start_time);
    let processes = system.processes().values();
    processes
        .filter(move |process| process.parent() == Some(parent) && process.start_time() >= born)
}
