//! `cargo xtask bench`: the set-up. The measuring is in `benches/`.

use std::process::Command;

use anyhow::Result;

use crate::godot::{self, Godot};
use crate::{addon, paths, process, python};

pub fn run(options: &[&str]) -> Result<()> {
    let project = paths::repository("benches");
    let python = match std::env::var_os("NOGGIN_PYTHON") {
        Some(python) => python.into(),
        None => python::environment("bench", &project.join("requirements.txt"))?,
    };
    let mut command = Command::new(python);
    command.arg(project.join("run.py")).args(options);
    if !options.contains(&"--help") {
        command.env("GODOT", Godot::find(godot::OLDEST_SUPPORTED)?.program);
        addon::build()?;
        addon::install(&project)?;
    }
    process::run_for_result(&mut command)
}
