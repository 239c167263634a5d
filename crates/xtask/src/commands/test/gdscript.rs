//! Running the GDScript suites, each in its own Godot, so that a crash or a leak names its suite.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::cross::Target;
use crate::godot::{self, Godot};
use crate::jobs::Job;
use crate::process::{self, Log};
use crate::tally::Tally;
use crate::{addon, cargo, paths};

/// The folder of the suites that run on every kernel.
const KERNEL_DEPENDENT: &str = "numerics/";
/// Best first.
const KERNELS: [&str; 4] = ["avx512", "avx2", "neon", "scalar"];
/// What a suite passes to Godot to start the editor.
const EDITOR_FLAGS: [&str; 3] = ["\"--editor\"", "\"--import\"", "\"--export-"];
const TIME_LIMIT: Duration = Duration::from_secs(900);

pub struct Suites {
    godot: Godot,
    project: PathBuf,
    rival_library: PathBuf,
}

impl Suites {
    pub fn prepare() -> Result<Self> {
        let godot = Godot::find(godot::OLDEST_FOR_TESTS)?;
        let project = addon::tests_project()?;
        Ok(Self { godot, project, rival_library: cargo::build_library(cargo::RIVAL_EXTENSION)? })
    }

    /// For another platform's Godot, in a copy of the project at `folder`.
    pub fn prepare_for(godot: Godot, target: &Target, folder: &Path) -> Result<Self> {
        addon::build_for(target)?;
        let project = folder.join("tests");
        // Some suites read these from beside the project.
        for part in ["tests", "demo_project", "docs"] {
            addon::copy_project(&paths::repository(part), &folder.join(part))?;
        }
        fs::copy(paths::repository("README.md"), folder.join("README.md"))?;
        addon::install(&project)?;
        Ok(Self {
            godot,
            project,
            rival_library: cargo::build_library_for(target, cargo::RIVAL_EXTENSION)?,
        })
    }

    /// The kernels that the library grants when asked; only `$NOGGIN_KERNEL`, if that is set.
    pub fn available_kernels(&self) -> Result<Vec<&'static str>> {
        let only = std::env::var("NOGGIN_KERNEL").ok();
        let mut available = Vec::new();
        for kernel in KERNELS.into_iter().filter(|k| only.as_ref().is_none_or(|only| only == k)) {
            let mut command = self.godot.headless(&self.project);
            command.env("NOGGIN_KERNEL", kernel);
            command.args(["--quit-after", "1", "--script", "support/print_kernel.gd"]);
            let log = process::log(command, TIME_LIMIT, |_| ())?;
            if godot::trouble(&log).is_some() {
                bail!("the library does not load cleanly:\n{}", log.lines.join("\n"));
            }
            available.extend(log.lines.iter().any(|line| line == kernel).then_some(kernel));
        }
        let required = only.as_deref().unwrap_or("scalar");
        ensure!(available.contains(&required), "the library does not offer the kernel {required}");
        Ok(available)
    }

    /// A job for each suite that matches `filter`, on each of its kernels: first those that start
    /// the editor, then the others. Editors must take turns, because they share their settings, and
    /// Godot's exports all write to one temporary file.
    pub fn jobs(&self, filter: &str, kernels: &[&'static str]) -> Result<(Vec<Job>, Vec<Job>)> {
        self.jobs_of(Suite::matching(filter)?, kernels)
    }

    pub fn jobs_of(
        &self,
        suites: Vec<Suite>,
        kernels: &[&'static str],
    ) -> Result<(Vec<Job>, Vec<Job>)> {
        let (mut with_editor, mut others) = (Vec::new(), Vec::new());
        for suite in suites {
            let jobs = if suite.mentions(&EDITOR_FLAGS)? { &mut with_editor } else { &mut others };
            let count = if suite.path.starts_with(KERNEL_DEPENDENT) { kernels.len() } else { 1 };
            jobs.extend(
                kernels[..count]
                    .iter()
                    .map(|kernel| self.job(std::slice::from_ref(&suite), kernel)),
            );
        }
        Ok((with_editor, others))
    }

    /// One Godot for these suites, which goes by the first one's name.
    pub fn job(&self, suites: &[Suite], kernel: &'static str) -> Job {
        let mut command = self.godot.headless(&self.project);
        command.env("NOGGIN_KERNEL", kernel);
        command.env("NOGGIN_RIVAL_LIBRARY", self.godot.system.path(&self.rival_library));
        command.args(["--script", "run.gd", "--"]).args(suites.iter().map(Suite::argument));
        let path = suites[0].path.clone();
        Job::tests(&format!("{path} [{kernel}]"), move || {
            Ok(run_runner(command, &path)?.labelled(kernel))
        })
    }
}

pub struct Suite {
    /// Within `tests/suites/`.
    pub path: String,
    test_filter: String,
}

impl Suite {
    /// `filter` is `SUITE` or `SUITE::TEST`.
    pub fn matching(filter: &str) -> Result<Vec<Self>> {
        let (suite_filter, test_filter) = filter.split_once("::").unwrap_or((filter, ""));
        let mut paths = paths::scripts_in(&paths::repository("tests/suites"))?;
        paths.retain(|path| path.rsplit('/').next().is_some_and(|name| name.starts_with("test_")));
        paths.retain(|path| path.contains(suite_filter));
        Ok(paths.into_iter().map(|path| Self { path, test_filter: test_filter.into() }).collect())
    }

    pub fn source(&self) -> Result<String> {
        Ok(fs::read_to_string(paths::repository("tests/suites").join(&self.path))?)
    }

    /// Whether its source has any of these words.
    pub fn mentions(&self, words: &[&str]) -> Result<bool> {
        let source = self.source()?;
        Ok(words.iter().any(|word| source.contains(word)))
    }

    /// What makes the runner pick this suite.
    pub fn argument(&self) -> String {
        format!("res://suites/{}::{}", self.path, self.test_filter)
    }
}

/// Runs a command that starts the tests' runner, and counts its results.
pub fn run_runner(command: Command, title: &str) -> Result<Tally> {
    // Errors that tests expect are logged too, so the rest is shown only after a failure.
    let log = process::log(command, TIME_LIMIT, |line| {
        if line.starts_with(PASSED) || line.starts_with(SKIPPED) {
            println!("{line}");
        }
    })?;
    let tally = count(title, &log);
    if !tally.failed.is_empty() {
        let rest = log.lines.iter().filter(|line| !line.starts_with(PASSED));
        // At once, so that no other suite's lines come between.
        let rest: Vec<_> = rest.filter(|line| !is_summary(line)).cloned().collect();
        println!("{}", rest.join("\n"));
    }
    Ok(tally)
}

const PASSED: &str = "ok    ";
const FAILED: &str = "FAIL  ";
const SKIPPED: &str = "skipped: ";

fn is_summary(line: &str) -> bool {
    line.contains(" passed, ") && line.ends_with(" failed")
}

fn count(suite: &str, log: &Log) -> Tally {
    let lines = || log.lines.iter();
    let passed = lines().filter(|line| line.starts_with(PASSED)).count();
    let mut failed: Vec<_> =
        lines().filter_map(|l| l.strip_prefix(FAILED)).map(From::from).collect();
    let trouble = match lines().rposition(|line| is_summary(line)) {
        None => Some(log.failure().unwrap_or_else(|| "quit before its last test".into())),
        Some(summary) => {
            let at_exit = lines().skip(summary).find(|line| godot::is_error_or_leak(line));
            at_exit.cloned().or_else(|| log.failure().filter(|_| failed.is_empty()))
        }
    };
    failed.extend(trouble.map(|why| format!("{suite}: {why}")));
    Tally { passed, failed, ..Tally::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(text: &str) -> Vec<String> {
        let lines = text.lines().map(String::from).collect();
        count("suite", &Log { lines, status: Some(Default::default()) }).failed
    }

    #[test]
    fn errors_that_tests_expected_are_no_failure() {
        assert!(failures("ERROR: expected\nok    a\n1 passed, 0 failed").is_empty());
    }

    #[test]
    fn failed_tests_are_named() {
        assert_eq!(failures("ok    a\nFAIL  b\n1 passed, 1 failed"), ["b"]);
    }

    #[test]
    fn a_leak_at_exit_fails_the_suite() {
        let leak = "WARNING: ObjectDB instances leaked at exit";
        assert_eq!(failures(&format!("1 passed, 0 failed\n{leak}")), [format!("suite: {leak}")]);
    }

    #[test]
    fn quitting_early_fails_the_suite() {
        assert_eq!(failures("ok    a"), ["suite: quit before its last test"]);
    }
}
