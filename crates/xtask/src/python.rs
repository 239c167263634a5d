//! Private Python environments in the cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{paths, process};

/// Returns the interpreter of the environment `name`, which is remade when `requirements` change.
pub fn environment(name: &str, requirements: &Path) -> Result<PathBuf> {
    let dir = paths::cache()?.join(format!("python-{name}"));
    let python = dir.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let wanted = fs::read_to_string(requirements)?;
    let stamp = dir.join("installed-requirements.txt");
    if python.exists() && fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(python);
    }
    eprintln!("Making a Python environment in {}", dir.display());
    let system = if cfg!(windows) { "python" } else { "python3" };
    process::run(Command::new(system).args(["-m", "venv", "--clear"]).arg(&dir))
        .context("install Python 3.11 or later, with its venv module")?;
    install(&python, requirements)?;
    fs::write(stamp, wanted)?;
    Ok(python)
}

/// Adds to an environment whatever it lacks of `requirements`.
pub fn install(python: &Path, requirements: &Path) -> Result<()> {
    // Little of what is installed is ever imported, so compiling it all is wasted time and space.
    let install = ["-m", "pip", "install", "--quiet", "--no-compile", "--requirement"];
    process::run(Command::new(python).args(install).arg(requirements))
}
