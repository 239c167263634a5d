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
    if selects_remote_training(options) {
        command.env("NOGGIN_INTEROP_PYTHON", super::test::interop::environment()?);
    }
    process::run_for_result(&mut command)
}

/// That case needs a second large environment, which the others should not wait for.
fn selects_remote_training(options: &[&str]) -> bool {
    let mut words = options.iter().flat_map(|option| option.split_whitespace());
    words.all(|word| ["remote", "CartPole", "--json"].contains(&word))
}
