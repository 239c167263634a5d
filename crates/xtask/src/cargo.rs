//! Calling Cargo.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cross::Target;
use crate::{paths, process};

pub const EXTENSION: &str = "noggin";
/// A second extension, which only tests load.
pub const RIVAL_EXTENSION: &str = "rival-extension";

const JSON: &str = "--message-format=json-render-diagnostics";

pub fn command() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(paths::repository(""));
    command
}

/// A command of Cargo's with the library's profile and features, so that it shares the library's
/// compiled dependencies. Features are unified over the selected packages, so the extension must be
/// among those.
pub fn as_for_extension(subcommand: &str) -> Result<Command> {
    let mut command = command();
    command.args([subcommand, "--release"]);
    Ok(command)
}

/// Builds a GDExtension package, optimised, and returns its shared library.
pub fn build_library(package: &str) -> Result<PathBuf> {
    let file = format!("{DLL_PREFIX}{}{DLL_SUFFIX}", package.replace('-', "_"));
    built_file(build_extension()?.args(["--package", package]), &file)
}

/// The same for players of a platform.
pub fn build_library_for(target: &Target, package: &str) -> Result<PathBuf> {
    let file = target.platform.file.replace(EXTENSION, &package.replace('-', "_"));
    target.check_api_file()?;
    if target.is_this_machine() && package == EXTENSION {
        // Only the link differs, so the compiled dependencies serve.
        let mut build = as_for_extension("rustc")?;
        target.select_features(build.args(target.options));
        let mut linker = OsString::from("-Clinker=");
        linker.push(target.portable_linker()?);
        return built_file(
            build.args([JSON, "--package", package, "--lib", "--"]).arg(linker),
            &file,
        );
    }
    let mut build = build_extension()?;
    target.select_features(build.args(["--package", package]));
    if !target.is_this_machine() {
        target.select(&mut build)?;
    }
    built_file(&mut build, &file)
}

fn build_extension() -> Result<Command> {
    let mut build = as_for_extension("build")?;
    build.args([JSON, "--package", EXTENSION]);
    Ok(build)
}

fn built_file(build: &mut Command, name: &str) -> Result<PathBuf> {
    process::read(build)?
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .filter_map(|file| file.as_str().map(PathBuf::from))
        .find(|file| file.ends_with(name))
        .with_context(|| format!("Cargo made no {name}"))
}

/// What `cargo metadata` says.
pub fn metadata(options: &[&str]) -> Result<Value> {
    let text = process::read(command().args(["metadata", "--format-version=1"]).args(options))?;
    Ok(serde_json::from_str(&text)?)
}

pub fn target_folder() -> Result<PathBuf> {
    let metadata = metadata(&["--no-deps"])?;
    Ok(metadata["target_directory"].as_str().context("Cargo names no target folder")?.into())
}
