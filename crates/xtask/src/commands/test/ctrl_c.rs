//! Ctrl-C in a Windows console, which a suite cannot press.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::godot::Godot;
use crate::{addon, paths};

const TRAIN: &str = "-s addons/noggin/cli.gd -- train game.tscn --steps 1e9 --out p.safetensors";
const PATIENCE: Duration = Duration::from_secs(300);

/// Wine makes a console of the terminal that `script` gives it.
pub fn check_that_train_saves(godot: &Godot) -> Result<()> {
    let project = tempfile::tempdir()?;
    let project = project.path();
    addon::copy_folder(&paths::repository("tests/endless"), project)?;
    addon::install(project)?;
    let (wine, checkpoint) = (godot.headless(project), project.join("p.checkpoint.safetensors"));
    let mut script = Command::new("script");
    script.envs(wine.get_envs().filter_map(|(name, value)| Some((name, value?))));
    script.env("PROGRAM", &godot.program).current_dir(project);
    script.args(["--quiet", "--return", "--flush", "log", "--command"]);
    script.arg(format!(r#"stty cols 200 rows 50; exec wine "$PROGRAM" --headless {TRAIN}"#));
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    let mut keyboard = child.stdin.take().context("no pipe")?;

    let (deadline, mut before) = (Instant::now() + PATIENCE, None);
    while child.try_wait()?.is_none() && Instant::now() < deadline {
        if before.is_none() && checkpoint.exists() {
            before = Some(fs::read(&checkpoint)?);
            keyboard.write_all(b"\x03")?;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    child.kill()?;
    let (status, log) = (child.wait()?, fs::read(project.join("log"))?);
    let has_saved = before.is_some() && before != fs::read(&checkpoint).ok();
    ensure!(status.code() == Some(130) && has_saved, "{status}\n{}", String::from_utf8_lossy(&log));
    Ok(())
}
