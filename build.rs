//! Rebuilds the crate when the built-in catalogue changes, and gives it a digest of the code that
//! decides a rendering, so that no zonegen reads what another one has cached. On
//! Windows, it also gives the main thread as large a stack as it has elsewhere.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

const RENDERING_CODE: [&str; 3] = ["src/review/rendered", "src/sources", "src/text"];

/// Windows gives 1 MiB by default, and zonegen is tested with the 8 MiB of Linux.
const STACK_BYTES: usize = 8 << 20;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=catalog");

    let mut hasher = DefaultHasher::new();
    for folder in RENDERING_CODE {
        println!("cargo::rerun-if-changed={folder}");
        add_files(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=ZONEGEN_CODE_DIGEST={:x}", hasher.finish());
    enlarge_stack();
    Ok(())
}

fn enlarge_stack() {
    let target = env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    } else if target.ends_with("windows-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    }
}

fn add_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let children = fs::read_dir(path)?.map(|child| Ok(child?.path()));
    let mut children = children.collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children
        .iter()
        .try_for_each(|child| add_files(child, hasher))
}
