//! `cargo xtask demo`

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::godot::{self, Godot};
use crate::{addon, paths, process};

/// Learns the digits in the console.
pub fn run() -> Result<()> {
    let (godot, project) = prepare()?;

    // The demo runs within its first frame; after a script error, Godot would idle for ever.
    let mut command = godot.headless(&project);
    command.args(["--quit-after", "1"]);
    let log = process::log(command, Duration::from_secs(600), |line| println!("{line}"))?;
    if let Some(trouble) = godot::trouble(&log) {
        bail!("the demo failed: {trouble}");
    }
    Ok(())
}

/// Opens the menu of demos, and waits until its window is closed.
pub fn open_window() -> Result<()> {
    let (godot, project) = prepare()?;
    process::run_for_result(Command::new(godot.program).arg("--path").arg(project))
}

fn prepare() -> Result<(Godot, PathBuf)> {
    let godot = Godot::find(godot::OLDEST_SUPPORTED)?;
    let project = paths::repository("demo_project");
    addon::build()?;
    addon::install(&project)?;
    Ok((godot, project))
}
