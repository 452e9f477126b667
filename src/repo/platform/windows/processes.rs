//! The shell on Windows, which has no signals or process groups to look after.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bytesize::ByteSize;
use winapi::um::winbase::CREATE_NO_WINDOW;

pub const DEFAULT_EDITOR: &str = "notepad";

/// The variable that moves the folder of the user's settings, for sops and so for zonegen.
pub const CONFIG_VARIABLE: &str = "APPDATA";

/// The variables that any program needs, besides `PATH`.
pub const SYSTEM_VARIABLES: &[&str] = &[
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERPROFILE",
];

/// Has the shell run a command line, with a file for its last argument.
pub fn shell_command(line: &str, file: &Path) -> Command {
    let mut shell = Command::new("cmd");
    // cmd has its own rules for quotes: with /s it drops the outer pair, and keeps the rest. The path
    // goes in a variable, so that a `%` in it is not expanded.
    shell
        .raw_arg(format!(r#"/d /s /c "{line} "%ZONEGEN_FILE%"""#))
        .env("ZONEGEN_FILE", file);
    // Otherwise a `notepad.cmd` in the spec repository would be run in place of the editor.
    shell.env("NoDefaultCurrentDirectoryInExePath", "1");
    shell
}

/// A program that waits until its standard input is closed, and then removes the folder.
pub fn cleaner(folder: &Path) -> Command {
    let mut cleaner = shell_command("set /p line= & rmdir /s /q", folder);
    // With a hidden console of its own, it outlives a Ctrl-C, and the closing of zonegen's window.
    cleaner.creation_flags(CREATE_NO_WINDOW);
    cleaner
}

pub fn limit_memory(_child: &Child, _memory: ByteSize) {}

/// Whether a program is asking for a passphrase at the terminal. Here that is not known.
pub fn is_prompting() -> bool {
    false
}

pub fn is_in_our_group(_process: u32) -> bool {
    true
}

/// There is nothing to arrange: Ctrl-C reaches every program of the console by itself.
pub fn before_ending(_is_ending: &Arc<AtomicBool>, _clear_up: fn()) -> io::Result<()> {
    Ok(())
}
