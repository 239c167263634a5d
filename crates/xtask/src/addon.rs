//! Building the addon and installing it in Godot projects.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::{cargo, paths};

pub const FOLDER: &str = "addons/noggin";

/// Builds the optimised library and returns its place in the addon.
pub fn build() -> Result<PathBuf> {
    let built = cargo::build_library(cargo::EXTENSION)?;
    let library = paths::repository(FOLDER)
        .join(format!("bin/{OS}-{ARCH}/{DLL_PREFIX}{}{DLL_SUFFIX}", cargo::EXTENSION));
    replace_file(&built, &library)?;
    Ok(library)
}

/// Puts a fresh copy of the addon in a Godot project.
pub fn install(project: &Path) -> Result<()> {
    // Without this list a headless run ignores the extension, and the first import crashes.
    fs::create_dir_all(project.join(".godot"))?;
    let list = format!("res://{FOLDER}/noggin.gdextension\n");
    fs::write(project.join(".godot/extension_list.cfg"), list)?;

    let (source, copy) = (paths::repository(FOLDER), project.join(FOLDER));
    if copy.exists() {
        fs::remove_dir_all(&copy).with_context(|| format!("cannot remove {}", copy.display()))?;
    }
    for entry in WalkDir::new(&source) {
        let entry = entry?;
        if entry.file_type().is_file() {
            replace_file(entry.path(), &copy.join(entry.path().strip_prefix(&source)?))?;
        }
    }
    Ok(())
}

/// Unlinks first, because writing into a library that an open editor has mapped crashes it.
fn replace_file(from: &Path, to: &Path) -> Result<()> {
    let replace = || {
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        if to.exists() {
            fs::remove_file(to)?;
        }
        fs::copy(from, to).map(drop)
    };
    replace().with_context(|| format!("cannot write {}", to.display()))
}
