//! Findings for programs to read.
