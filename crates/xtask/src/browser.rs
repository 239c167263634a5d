//! Chromium, which Python scripts drive through `tests/web/browser.py`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{cargo, paths, python, toolchain};

/// A folder for exported pages. They stay there, for a look in another browser.
pub fn site(has_threads: bool) -> Result<PathBuf> {
    Ok(cargo::target_folder()?.join(if has_threads { "web-threads" } else { "web" }))
}

pub fn script(path: &str) -> Result<Command> {
    if which::which("chromium").is_err() {
        toolchain::install_packages(&["chromium"])?;
    }
    let folder = paths::repository("tests/web");
    let mut command = Command::new(python::environment("web", &folder.join("requirements.txt"))?);
    command.arg("-u").arg(paths::repository(path)).env("PYTHONPATH", folder);
    Ok(command)
}
