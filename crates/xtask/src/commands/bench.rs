//! `cargo xtask bench`: the set-up. The measuring is in `benches/`.

use std::process::Command;

use anyhow::Result;

use crate::godot::{self, Godot, Preset};
use crate::{addon, browser, paths, process, python};

const WEB_PEER: &str = "onnxruntime-web@1.31.1";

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

pub fn run_in_browser() -> Result<()> {
    let (godot, preset) = (Godot::find(godot::OLDEST_SUPPORTED)?, Preset::web(false)?);
    addon::build()?;
    let (site, project) = (browser::site(false)?.join("bench"), tempfile::tempdir()?);
    addon::copy_project(&paths::repository("benches/web"), project.path())?;
    std::fs::remove_file(project.path().join(".gdignore"))?;
    preset.export(&godot, project.path(), &site.join("index.html"))?;
    process::run(
        Command::new("npm").args(["install", "--silent", "--prefix"]).arg(&site).arg(WEB_PEER),
    )?;
    process::run_for_result(browser::script("benches/web/race.py")?.arg(site))
}

/// That case needs a second large environment, which the others should not wait for.
fn selects_remote_training(options: &[&str]) -> bool {
    let mut words = options.iter().flat_map(|option| option.split_whitespace());
    words.all(|word| ["remote", "CartPole", "--json"].contains(&word))
}
