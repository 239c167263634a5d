//! `cargo xtask test`

mod ctrl_c;
pub mod export;
pub mod gdscript;
pub mod interop;
pub mod package;
pub mod platforms;
pub mod rust;

use std::process::ExitCode;

use anyhow::Result;

use crate::jobs::{self, Job};
use gdscript::Suites;

/// The Rust tests and the GDScript suites.
pub fn run(filter: &str) -> Result<ExitCode> {
    let suites = Suites::prepare()?;
    let kernels = suites.available_kernels()?;
    let (with_editor, others) = suites.jobs(filter, &kernels)?;
    let mut jobs = vec![Job::in_turn(rust::jobs(filter, &kernels)?), Job::in_turn(with_editor)];
    jobs.extend(others);
    jobs::run(jobs).conclude(filter)
}

/// Builds no Rust test.
pub fn run_suites(filter: &str) -> Result<ExitCode> {
    let suites = Suites::prepare()?;
    let (with_editor, mut jobs) = suites.jobs(filter, &suites.available_kernels()?)?;
    jobs.insert(0, Job::in_turn(with_editor));
    jobs::run(jobs).conclude(filter)
}
