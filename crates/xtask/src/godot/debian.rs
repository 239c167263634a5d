//! Debian's build of Godot, unpacked into the cache without root.
//!
//! Stable Debian has no Godot 4, so it comes from a newer suite, with that suite's own libraries
//! and loader.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::apt::{Apt, files_in};
use crate::{paths, process};

pub const SUITE: &str = "forky";
const PROGRAM: &str = "usr/bin/godot";
const TEMPLATE: &str = "usr/bin/godot-template-release";
/// Written last. The tree cannot be staged and renamed, since its path is patched into it.
const READY: &str = "ready";

pub fn cached(cache: &Path) -> Option<PathBuf> {
    let tree = folder(cache);
    tree.join(READY).exists().then(|| tree.join(PROGRAM))
}

/// The release template, which is unpacked with the editor.
pub fn template(cache: &Path) -> Result<PathBuf> {
    let template = folder(cache).join(TEMPLATE);
    if cached(cache).is_none() || !template.exists() {
        fetch(cache)?;
    }
    Ok(template)
}

pub fn fetch(cache: &Path) -> Result<PathBuf> {
    let (tree, architecture) = (folder(cache), if ARCH == "aarch64" { "arm64" } else { "amd64" });
    unpack(&tree, architecture, &["godot", "godot-template-release", "patchelf"])?;
    link_to_own_libraries(&tree)?;
    fs::write(tree.join(READY), "")?;
    Ok(tree.join(PROGRAM))
}

fn folder(cache: &Path) -> PathBuf {
    cache.join(format!("godot-debian-{SUITE}"))
}

/// Godot for arm64, with its libraries, as a root for qemu. Returns the root and the program.
pub fn for_arm64() -> Result<[PathBuf; 2]> {
    let tree = paths::cache()?.join(format!("godot-debian-{SUITE}-arm64"));
    if !tree.join(READY).exists() {
        unpack(&tree, "arm64", &["godot"])?;
        process::run(Command::new("ln").args(["-s", "usr/lib"]).arg(tree.join("lib")))?;
        fs::write(tree.join(READY), "")?;
    }
    Ok([tree.clone(), tree.join(PROGRAM)])
}

fn unpack(tree: &Path, architecture: &str, names: &[&str]) -> Result<()> {
    eprintln!("Unpacking Debian's Godot into {}", tree.display());
    let apt = Apt::new("deb", SUITE, architecture)?;
    let packages = apt.download(names)?;
    if tree.exists() {
        fs::remove_dir_all(tree)?;
    }
    let extract =
        |package| process::run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(tree));
    packages.into_iter().try_for_each(extract)
}

/// Edits the programs instead of wrapping them in scripts, because Godot starts its own path.
fn link_to_own_libraries(tree: &Path) -> Result<()> {
    let libraries = tree.join(format!("usr/lib/{ARCH}-linux-gnu"));
    let loader = files_in(&libraries, |name| name.starts_with("ld-linux"))?;
    let loader = loader.first().context("the packages hold no loader")?;
    let patchelf = || {
        let mut command = Command::new(loader);
        command.arg("--library-path").arg(&libraries).arg(tree.join("usr/bin/patchelf"));
        command
    };
    let search_path = std::env::join_paths([libraries.clone(), libraries.join("pulseaudio")])?;
    for program in [PROGRAM, TEMPLATE].map(|program| tree.join(program)) {
        process::run(patchelf().arg("--set-interpreter").arg(loader).arg(&program))?;
        let set_search_path = ["--force-rpath", "--set-rpath"];
        process::run(patchelf().args(set_search_path).arg(&search_path).arg(&program))?;
    }

    // The program's search path does not reach through a library that has one of its own.
    for library in files_in(&libraries, |name| name.contains(".so."))? {
        if !process::read(patchelf().arg("--print-rpath").arg(&library))?.trim().is_empty() {
            process::run(patchelf().arg("--remove-rpath").arg(&library))?;
        }
    }
    Ok(())
}
