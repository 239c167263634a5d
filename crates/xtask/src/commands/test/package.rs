//! `cargo xtask test --package` and `--clone`: the set-up. The checks are in `tests/package/`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::gdscript;
use crate::commands::package;
use crate::godot::{self, Godot};
use crate::tally::Tally;
use crate::{addon, cargo, paths, process};

/// gdext depends on this crate of ours, so a newer date on it means minutes of compiling.
const BENEATH_GDEXT: &str = "crates/godot-cell";

pub fn of_zip() -> Result<Tally> {
    check(&package::build_and_write()?)
}

/// Checks what `cargo xtask build` leaves in a clone of what is committed. Unless `cold`, the clone
/// starts with this checkout's compiled dependencies.
pub fn of_clone(cold: bool) -> Result<Tally> {
    addon::build()?;
    let folder = tempfile::tempdir()?;
    let clone = folder.path().join("a clone");
    let url = format!("file://{}", paths::repository("").display());
    process::run(Command::new("git").args(["clone", "--quiet", &url]).arg(&clone))?;
    if !cold {
        lend_dependencies(&clone)?;
    }
    let mut build = cargo::command();
    process::run(
        build.current_dir(&clone).env_remove("CARGO_TARGET_DIR").args(["xtask", "build"]),
    )?;
    check(&clone.join(addon::FOLDER))
}

/// `package` is a zip, or an addon's folder.
fn check(package: &Path) -> Result<Tally> {
    let godot = Godot::find(godot::OLDEST_FOR_TESTS)?;
    let mut command = godot.headless(&addon::tests_project()?);
    command.env("NOGGIN_PACKAGE", package).env("NOGGIN_EXPORT_TEMPLATE", godot.release_template()?);
    command.args(["--script", "run.gd", "--", "--suites=res://package"]);
    Ok(gdscript::run_runner(command, "package")?.labelled("package"))
}

/// Cargo goes by dates, so it builds the clone's own crates anew and keeps the rest.
fn lend_dependencies(clone: &Path) -> Result<()> {
    let target = cargo::target_folder()?;
    for part in ["release/.fingerprint", "release/build", "release/deps"] {
        let (from, to) = (target.join(part), clone.join("target").join(part));
        addon::copy_folder(&from, &to)?;
        for file in paths::files_in(&to)? {
            copy_date(&from.join(&file), &to.join(&file))?;
        }
    }
    let (ours, theirs) = (paths::repository(BENEATH_GDEXT), clone.join(BENEATH_GDEXT));
    for file in paths::files_in(&theirs)? {
        if fs::read(ours.join(&file)).ok() == Some(fs::read(theirs.join(&file))?) {
            copy_date(&ours.join(&file), &theirs.join(&file))?;
        }
    }
    Ok(())
}

fn copy_date(from: &Path, to: &Path) -> Result<()> {
    let copy = || File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?);
    copy().with_context(|| format!("cannot copy the date of {}", from.display()))
}
