//! Building the addon and installing it in Godot projects.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::cross::Target;
use crate::platform::{self, Platform};
use crate::{cargo, paths};

pub const FOLDER: &str = "addons/noggin";
const MANIFEST: &str = "noggin.gdextension";
/// The manifest without its libraries.
const MANIFEST_TEMPLATE: &str = "crates/xtask/noggin.gdextension.in";

/// Builds the optimised library and returns its place in the addon.
pub fn build() -> Result<PathBuf> {
    static LIBRARY: Mutex<Option<PathBuf>> = Mutex::new(None);
    once(&LIBRARY, || add_library(&cargo::build_library(cargo::EXTENSION)?, Platform::host()?))
}

/// The project in `tests/`, with a new build of the addon in it.
pub fn tests_project() -> Result<PathBuf> {
    static PROJECT: Mutex<Option<PathBuf>> = Mutex::new(None);
    once(&PROJECT, || {
        let project = paths::repository("tests");
        build()?;
        install(&project).map(|()| project)
    })
}

/// Checks run side by side, and must not replace files that another is using.
fn once(made: &Mutex<Option<PathBuf>>, make: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
    let mut made = made.lock().expect("making it panicked");
    let path = made.take().map_or_else(make, Ok)?;
    Ok(made.insert(path).clone())
}

/// Builds the library that players of a platform get, and returns its place in the addon.
pub fn build_for(target: &Target) -> Result<PathBuf> {
    add_library(&cargo::build_library_for(target, cargo::EXTENSION)?, target.platform)
}

fn add_library(built: &Path, platform: &Platform) -> Result<PathBuf> {
    let library = paths::repository(FOLDER).join(platform.library());
    replace_file(built, &library)?;
    write_manifest()?;
    Ok(library)
}

/// The platforms whose library is in the addon.
pub fn platforms() -> Vec<&'static Platform> {
    let addon = paths::repository(FOLDER);
    platform::ALL.iter().filter(|platform| addon.join(platform.library()).is_file()).collect()
}

/// Lists only the libraries that are there, since a missing one can crash the editor.
pub fn write_manifest() -> Result<()> {
    let mut manifest = fs::read_to_string(paths::repository(MANIFEST_TEMPLATE))?;
    manifest += "\n[libraries]\n\n";
    for platform in platforms() {
        manifest += &format!("{} = \"{}\"\n", platform.key(), platform.library());
    }
    let path = paths::repository(FOLDER).join(MANIFEST);
    // Another check may be reading it.
    if fs::read_to_string(&path).is_ok_and(|present| present == manifest) {
        return Ok(());
    }
    fs::write(&path, manifest).with_context(|| format!("cannot write {}", path.display()))
}

/// Puts a fresh copy of the addon in a Godot project.
pub fn install(project: &Path) -> Result<()> {
    // Without this list a headless run ignores the extension.
    fs::create_dir_all(project.join(".godot"))?;
    let list = format!("res://{FOLDER}/{MANIFEST}\n");
    fs::write(project.join(".godot/extension_list.cfg"), list)?;

    let (source, copy) = (paths::repository(FOLDER), project.join(FOLDER));
    if copy.exists() {
        fs::remove_dir_all(&copy).with_context(|| format!("cannot remove {}", copy.display()))?;
    }
    copy_folder(&source, &copy)
}

/// Copies a project without its addons and without what the editor has left in it.
pub fn copy_project(from: &Path, to: &Path) -> Result<()> {
    let mut files = paths::files_in(from)?;
    files.retain(|file| !file.starts_with("addons/") && !file.starts_with(".godot/"));
    files.iter().try_for_each(|file| replace_file(&from.join(file), &to.join(file)))
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    paths::files_in(from)?
        .iter()
        .try_for_each(|file| replace_file(&from.join(file), &to.join(file)))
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
