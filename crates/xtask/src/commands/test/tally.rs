//! The count of results.

use std::fmt;

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    /// The names of the tests that failed.
    pub failed: Vec<String>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.passed == 0 && self.failed.is_empty()
    }

    /// Adds the results of one run, whose failures are marked with `label`.
    pub fn add(&mut self, run: Tally, label: &str) {
        self.passed += run.passed;
        self.failed.extend(run.failed.iter().map(|name| format!("{name} [{label}]")));
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for name in &self.failed {
            writeln!(formatter, "failed: {name}")?;
        }
        write!(formatter, "{} passed, {} failed", self.passed, self.failed.len())
    }
}
