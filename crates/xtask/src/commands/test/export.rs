//! `cargo xtask test --export`: the test project as a player would get it.
//!
//! The release template checks less than the editor, so what is a script error there can be a
//! crash here.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::gdscript::{self, Suite};
use crate::godot::{self, Godot, Preset};
use crate::tally::Tally;
use crate::{addon, archive, paths};

/// Without a filter, only suites that have this line run.
const MARK: &str = "const ALSO_IN_EXPORT := true";

pub fn run(filter: &str) -> Result<Tally> {
    addon::build()?;
    run_by(&Godot::find(godot::OLDEST_FOR_TESTS)?, filter)
}

/// For the platform of this Godot, whose library must be in the addon.
pub fn run_by(godot: &Godot, filter: &str) -> Result<Tally> {
    let folder = tempfile::Builder::new().prefix("a game ").tempdir()?;
    let game = folder.path().join(if godot.system.is_windows() { "tests.exe" } else { "tests" });
    export_tests(godot, &Preset::desktop(godot)?, &game)?;

    let mut runs = Vec::new();
    for suite in Suite::matching(filter)? {
        if !filter.is_empty() || suite.mentions(&[MARK])? {
            let mut command = godot.system.command(&game);
            command.current_dir(folder.path());
            command.args(["--headless", "--no-header", "--", &suite.argument()]);
            runs.push(gdscript::run_runner(command, &suite.path)?);
        }
    }
    ensure!(!runs.is_empty(), "no suite matches `{filter}`");
    Ok(runs.into_iter().sum::<Tally>().labelled("export"))
}

/// Writes the game, and beside it the zip of the fixtures that no export includes.
pub fn export_tests(godot: &Godot, preset: &Preset, game: &Path) -> Result<()> {
    // A copy, since the editor leaves files in a project.
    let project = tempfile::tempdir()?;
    let (tests, project) = (paths::repository("tests"), project.path());
    for part in ["fixtures", "reference", "suites", "support"] {
        addon::copy_folder(&tests.join(part), &project.join(part))?;
    }
    fs::copy(tests.join("project.godot"), project.join("project.godot"))?;
    preset.export(godot, project, game)?;
    pack_ignored_files(project, &game.with_file_name("ignored.zip"))
}

/// Godot exports nothing under a `.gdignore`, so the runner mounts those fixtures from a zip.
fn pack_ignored_files(project: &Path, zip: &Path) -> Result<()> {
    let mut names = paths::files_in(project)?;
    names.retain(|name| !name.starts_with(".godot/") && !name.starts_with("addons/"));
    let ignored: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".gdignore")).collect();
    let mut files = Vec::new();
    for name in names.iter().filter(|name| ignored.iter().any(|dir| name.starts_with(dir))) {
        files.push((name.clone(), fs::read(project.join(name))?));
    }
    archive::write(zip, &files)
}
