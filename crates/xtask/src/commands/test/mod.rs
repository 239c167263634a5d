//! `cargo xtask test`

mod gdscript;
pub mod interop;
mod rust;
mod tally;

use std::process::ExitCode;

use anyhow::{Result, ensure};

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

    ensure!(!tally.is_empty(), "no test matches `{filter}`");
    println!("\n{tally}");
    Ok(if tally.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
