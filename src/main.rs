//! The `zonegen` program.

/// A build makes millions of small strings, which this allocator handles much faster than the
/// system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    zonegen::run(std::env::args_os())
}
