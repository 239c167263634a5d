//! `cargo xtask test`

pub mod export;
mod gdscript;
pub mod interop;
pub mod package;
mod rust;
mod tally;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::cross::Target;
use gdscript::Suites;
use tally::Tally;

pub fn run(filter: &str) -> Result<ExitCode> {
    let suites = Suites::prepare()?;
    let kernels = suites.available_kernels()?;

    let mut tally = Tally::default();
    rust::run_tooling(filter, &mut tally)?;
    for (index, kernel) in kernels.iter().enumerate() {
        println!("\n== kernel {kernel} ==");
        rust::run_libraries(filter, kernel, &mut tally)?;
        let folder = if index == 0 { "" } else { gdscript::KERNEL_DEPENDENT };
        suites.run(folder, filter, kernel, &mut tally)?;
    }

    conclude(&tally, filter)
}

/// Runs the core's tests on another platform's best kernel, or on `$NOGGIN_KERNEL`.
pub fn run_for(target: &Target) -> Result<ExitCode> {
    let mut tally = Tally::default();
    rust::run_core_for(target, &mut tally)?;
    conclude(&tally, "")
}

/// The kernels' tests go through every instruction set by themselves.
pub fn run_in_valgrind(filter: &str) -> Result<ExitCode> {
    let mut tally = Tally::default();
    rust::run_libraries_in_valgrind(filter, &mut tally)?;
    conclude(&tally, filter)
}

fn conclude(tally: &Tally, filter: &str) -> Result<ExitCode> {
    ensure!(!tally.is_empty(), "no test matches `{filter}`");
    println!("\n{tally}");
    Ok(if tally.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
