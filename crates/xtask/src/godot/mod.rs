//! Finding Godot and running it.

mod apt;
mod debian;
mod foreign;
mod official;
mod preset;
pub mod source;
mod template;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

pub use foreign::System;
pub use preset::Preset;

use crate::paths;
use crate::process::{self, Log};

/// Major and minor.
pub type Version = (u32, u32);

pub const OLDEST_SUPPORTED: Version = (4, 4);
/// The tests catch errors with `Logger`.
pub const OLDEST_FOR_TESTS: Version = (4, 5);

pub struct Godot {
    pub program: PathBuf,
    pub system: System,
    /// As `--version` prints it, such as `4.6.3.stable.official.7d41c59c4`.
    banner: String,
}

impl Godot {
    /// Takes `$GODOT`, else one on the `PATH`, else one in the cache, which it fills if need be.
    pub fn find(oldest: Version) -> Result<Self> {
        if let Some(name) = std::env::var_os("GODOT").filter(|name| !name.is_empty()) {
            let program = which::which(&name)
                .with_context(|| format!("GODOT is {}, which is no program", name.display()))?;
            return Self::checked(program, oldest);
        }
        for program in ["godot", "godot4"].into_iter().filter_map(|name| which::which(name).ok()) {
            match Self::checked(program, oldest) {
                Ok(godot) => return Ok(godot),
                Err(error) => eprintln!("Skipping the Godot on the PATH: {error:#}"),
            }
        }
        Self::checked(cached_or_fetched(oldest)?, oldest)
    }

    fn checked(program: PathBuf, oldest: Version) -> Result<Self> {
        Self::checked_on(System::Own, program, oldest)
    }

    fn checked_on(system: System, program: PathBuf, oldest: Version) -> Result<Self> {
        let banner = process::read(system.command(&program).args(["--headless", "--version"]))?;
        ensure!(
            parse_version(&banner).is_some_and(|version| version >= oldest),
            "{} is version {}, and this needs Godot {}.{} or later",
            program.display(),
            banner.trim(),
            oldest.0,
            oldest.1
        );
        Ok(Self { program, system, banner })
    }

    pub fn headless(&self, project: &Path) -> Command {
        let mut command = self.system.command(&self.program);
        command.args(["--headless", "--no-header", "--path"]).arg(self.system.path(project));
        command
    }
}

/// What went wrong in a run that should log no error. Godot exits with 0 after most errors.
pub fn trouble(log: &Log) -> Option<String> {
    log.lines.iter().find(|line| is_error_or_leak(line)).cloned().or_else(|| log.failure())
}

pub fn is_error_or_leak(line: &str) -> bool {
    line.contains("ERROR:") || (line.contains("WARNING:") && line.contains("leaked"))
}

fn cached_or_fetched(oldest: Version) -> Result<PathBuf> {
    let cache = paths::cache()?;
    if let Some(program) = official::cached(&cache).or_else(|| debian::cached(&cache)) {
        return Ok(program);
    }
    match official::fetch(&cache) {
        Ok(program) => return Ok(program),
        Err(error) => eprintln!("No official Godot: {error:#}"),
    }
    match debian::fetch(&cache) {
        Ok(program) => return Ok(program),
        Err(error) => eprintln!("No Godot from Debian: {error:#}"),
    }
    bail!(
        "install Godot {}.{} or later from https://godotengine.org/download, then put it on the \
         PATH as `godot` or set GODOT to the program",
        oldest.0,
        oldest.1
    )
}

fn parse_version(banner: &str) -> Option<Version> {
    banner.lines().find_map(|line| {
        let mut numbers = line.trim().split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_numbers() {
        assert_eq!(parse_version("4.10.stable.official.abc\n"), Some((4, 10)));
        assert_eq!(parse_version("a warning\n4.6.3.stable.debian4.6.3+ds-2"), Some((4, 6)));
        assert_eq!(parse_version("Python 3.11.7"), None);
    }
}
