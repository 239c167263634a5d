//! `cargo xtask package`

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cross::Target;
use crate::{addon, archive, licences, paths, platform};

/// With `addons/` alone at the top, the Asset Library's installer would take it for a wrapper and
/// drop it.
const READ_ME: (&str, &str) = (
    "noggin-readme.txt",
    "Noggin: neural networks for Godot 4 games.

Put the folder `addons` beside your project.godot, and open the project. Then press F1 and look up
Sequential for a first network, or LearningAgent for a first agent.

You can delete this file.
",
);

pub fn build_and_write() -> Result<PathBuf> {
    addon::build()?;
    write()
}

/// First builds the library of each platform that this machine can.
pub fn build_all_and_write() -> Result<PathBuf> {
    for platform in &platform::ALL {
        let target = Target::named(platform.name, &[])?;
        match target.check_buildable() {
            Ok(()) => eprintln!("Built {}", addon::build_for(&target)?.display()),
            Err(reason) => eprintln!("Leaving out {}: {reason}", platform.name),
        }
    }
    write()
}

/// Writes the addon as it is, and returns the zip's path.
pub fn write() -> Result<PathBuf> {
    let platforms = addon::platforms();
    ensure!(!platforms.is_empty(), "the addon has no library; run `cargo xtask build`");
    addon::write_manifest()?;

    let folder = paths::repository(addon::FOLDER);
    let libraries: Vec<_> = platforms.iter().map(|platform| platform.library()).collect();
    let mut files = Vec::new();
    for name in paths::files_in(&folder)? {
        if !name.starts_with("bin/") || libraries.contains(&name) {
            let content = fs::read(folder.join(&name))?;
            files.push((name, content));
        }
    }
    files.push(("LICENSE.txt".into(), fs::read(paths::repository("LICENSE"))?));
    files.push(("THIRD-PARTY-LICENSES.txt".into(), licences::notices(&platforms)?.into()));
    for (name, _) in &mut files {
        *name = format!("{}/{name}", addon::FOLDER);
    }
    files.push((READ_ME.0.into(), READ_ME.1.into()));

    let zip = paths::repository(&format!("dist/noggin-{}.zip", env!("CARGO_PKG_VERSION")));
    archive::write(&zip, &files)?;
    let names: Vec<_> = platforms.iter().map(|platform| platform.name).collect();
    eprintln!("Packaged the libraries for {}", names.join(", "));
    Ok(zip)
}
