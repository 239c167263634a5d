//! Running the Rust tests.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::cargo;
use crate::cross::Target;
use crate::jobs::Job;
use crate::process::{self, Log};
use crate::tally::Tally;

const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// xtask's tests, in the profile in which it is already built, and the libraries' on each kernel.
pub fn jobs(filter: &str, kernels: &[&'static str]) -> Result<Vec<Job>> {
    let job = |command, label: &'static str| {
        let filter = filter.to_owned();
        Job::tests(&format!("Rust tests [{label}]"), move || run(command, &filter, label))
    };
    let mut tooling = cargo::command();
    tooling.args(["test", "--package", "xtask"]);
    let mut jobs = vec![job(tooling, "xtask")];
    for kernel in kernels {
        let mut command = libraries()?;
        command.env("NOGGIN_KERNEL", kernel);
        jobs.push(job(command, kernel));
    }
    Ok(jobs)
}

/// xtask would add features to the dependencies, which would then be compiled again.
fn libraries() -> Result<Command> {
    let mut command = cargo::as_for_extension("test")?;
    command.args(["--workspace", "--exclude", "xtask"]);
    Ok(command)
}

/// The quick loop: one crate's tests, on one kernel, with only the edited code compiled again.
pub fn run_crate(name: &str, filter: &str) -> Result<Tally> {
    let mut command = cargo::as_for_extension("test")?;
    command.args(["--package", cargo::EXTENSION, "--package", name]);
    command.args(["--config", &format!("profile.release.package.{name}.incremental=true")]);
    run(command, filter, name)
}

/// The kernels' tests go through every instruction set by themselves.
pub fn run_in_valgrind(filter: &str) -> Result<Tally> {
    // By default Valgrind would forgive an aligned vector that is only partly inside its block.
    let runner = "valgrind --quiet --error-exitcode=1 --partial-loads-ok=no";
    let mut command = libraries()?;
    command.args(["--tests", "--config", &format!("target.'cfg(unix)'.runner='{runner}'")]);
    let tally = run(command, filter, "valgrind")?;
    ensure!(tally.passed + tally.failed.len() > 0, "no test matches `{filter}`");
    Ok(tally)
}

/// Runs the core's tests on another platform's best kernel, or on `$NOGGIN_KERNEL`.
pub fn run_core_for(target: &Target) -> Result<Tally> {
    let mut command = cargo::command();
    target.select(command.args(["test", "--release", "--package", "noggin-core"]))?;
    run(command, "", target.triple)
}

fn run(mut command: Command, filter: &str, label: &str) -> Result<Tally> {
    command.args(["--no-fail-fast", "--", filter]);
    Ok(count(&process::log(command, TIME_LIMIT, |line| println!("{line}"))?).labelled(label))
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
