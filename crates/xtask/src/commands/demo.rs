//! `cargo xtask demo`

use std::time::Duration;

use anyhow::{Result, bail};

use crate::godot::{self, Godot};
use crate::{addon, paths, process};

pub fn run() -> Result<()> {
    let godot = Godot::find(godot::OLDEST_SUPPORTED)?;
    let project = paths::repository("demo_project");
    addon::build()?;
    addon::install(&project)?;

    // The demo runs within its first frame; after a script error, Godot would idle for ever.
    let mut command = godot.headless(&project);
    command.args(["--quit-after", "1"]);
    let log = process::log(command, Duration::from_secs(600), |line| println!("{line}"))?;
    if let Some(trouble) = godot::trouble(&log) {
        bail!("the demo failed: {trouble}");
    }
    Ok(())
}
