//! Calling Cargo.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{paths, process};

pub const EXTENSION: &str = "noggin";
/// A second extension, which only tests load.
pub const RIVAL_EXTENSION: &str = "rival-extension";

pub fn command() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(paths::repository(""));
    command
}

/// Builds a GDExtension package, optimised, and returns its shared library.
pub fn build_library(package: &str) -> Result<PathBuf> {
    // Features are unified over the selected packages. With the extension always among them they
    // never change, so gdext, which takes minutes, is compiled once.
    let mut build = command();
    build.args(["build", "--release", "--message-format=json-render-diagnostics"]);
    let messages = process::read(build.args(["--package", EXTENSION, "--package", package]))?;
    let target = package.replace('-', "_");
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == target.as_str())
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .filter_map(|file| file.as_str().map(PathBuf::from))
        .find(|file| is_shared_library(file))
        .with_context(|| format!("Cargo made no shared library for {package}"))
}

fn is_shared_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == DLL_EXTENSION)
}
