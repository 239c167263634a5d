//! Running the Rust tests.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Tally;
use crate::cargo;
use crate::cross::Target;
use crate::process::{self, Log};

const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// Tests xtask in the profile in which it is already built.
pub fn run_tooling(filter: &str, tally: &mut Tally) -> Result<()> {
    let mut command = cargo::command();
    command.args(["test", "--package", "xtask"]);
    tally.add(run(command, filter)?, "xtask");
    Ok(())
}

/// The extensions and the ONNX crate are tested from GDScript. Selecting them here, with other
/// packages' features mixed in, would compile gdext and rten again.
fn libraries() -> Command {
    let mut command = cargo::command();
    command.args(["test", "--release", "--workspace"]);
    for package in [cargo::EXTENSION, cargo::RIVAL_EXTENSION, "noggin-onnx", "xtask"] {
        command.args(["--exclude", package]);
    }
    command
}

pub fn run_libraries(filter: &str, kernel: &str, tally: &mut Tally) -> Result<()> {
    let mut command = libraries();
    command.env("NOGGIN_KERNEL", kernel);
    tally.add(run(command, filter)?, kernel);
    Ok(())
}

/// By default Valgrind would forgive an aligned vector that is only partly inside its block.
pub fn run_libraries_in_valgrind(filter: &str, tally: &mut Tally) -> Result<()> {
    let runner = "valgrind --quiet --error-exitcode=1 --partial-loads-ok=no";
    let mut command = libraries();
    command.args(["--lib", "--config", &format!("target.'cfg(unix)'.runner='{runner}'")]);
    tally.add(run(command, filter)?, "valgrind");
    Ok(())
}

pub fn run_core_for(target: &Target, tally: &mut Tally) -> Result<()> {
    let mut command = cargo::command();
    target.select(command.args(["test", "--release", "--package", "noggin-core"]));
    tally.add(run(command, "")?, target.triple);
    Ok(())
}

fn run(mut command: Command, filter: &str) -> Result<Tally> {
    command.args(["--no-fail-fast", "--", filter]);
    Ok(count(&process::log(command, TIME_LIMIT, |line| println!("{line}"))?))
}

fn count(log: &Log) -> Tally {
    let mut tally = Tally::default();
    for line in &log.lines {
        match line.strip_prefix("test ").and_then(|result| result.rsplit_once(" ... ")) {
            Some((_, "ok")) => tally.passed += 1,
            Some((name, "FAILED")) => tally.failed.push(name.to_owned()),
            _ => {}
        }
    }
    if tally.failed.is_empty() {
        tally.failed.extend(log.failure().map(|why| format!("cargo test {why}")));
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_lines(text: &str) -> Tally {
        count(&Log { lines: text.lines().map(String::from).collect(), status: None })
    }

    #[test]
    fn results_are_counted_by_name() {
        let tally = count_lines("test a ... ok\ntest b ... FAILED\ntest c ... ignored");
        assert_eq!((tally.passed, tally.failed), (1, vec!["b".to_owned()]));
    }

    #[test]
    fn a_run_that_breaks_off_is_a_failure() {
        assert_eq!(count_lines("test a ... ok").failed, ["cargo test timed out"]);
    }
}
