//! Debian's build of Godot, unpacked into the cache without root.
//!
//! Stable Debian has no Godot 4, so it comes from a newer suite, with that suite's own libraries
//! and loader.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;

const SUITE: &str = "forky";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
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
    ensure!(Path::new(KEYRING).exists(), "this is not a Debian system");
    let tree = folder(cache);
    eprintln!("Unpacking Debian's Godot into {}", tree.display());
    let apt_root = tempfile::tempdir_in(cache)?;
    let packages = download_packages(apt_root.path())?;
    if tree.exists() {
        fs::remove_dir_all(&tree)?;
    }
    for package in packages {
        process::run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(&tree))?;
    }
    link_to_own_libraries(&tree)?;
    fs::write(tree.join(READY), "")?;
    Ok(tree.join(PROGRAM))
}

fn folder(cache: &Path) -> PathBuf {
    cache.join(format!("godot-debian-{SUITE}"))
}

/// Runs apt on private state in which nothing is installed, so that it downloads every dependency.
fn download_packages(apt_root: &Path) -> Result<Vec<PathBuf>> {
    for dir in ["lists/partial", "archives/partial", "no-sources"] {
        fs::create_dir_all(apt_root.join(dir))?;
    }
    fs::write(apt_root.join("status"), "")?;
    let source = format!("deb [signed-by={KEYRING}] {} {SUITE} main\n", mirror()?);
    fs::write(apt_root.join("sources.list"), source)?;

    let user = process::read(Command::new("id").arg("-un"))?;
    let apt = |arguments: &[&str]| {
        let mut apt = Command::new("apt-get");
        for (option, path) in [
            ("Dir::Cache", ""),
            ("Dir::Cache::Archives", "archives"),
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "no-sources"),
            ("Dir::State::Lists", "lists"),
            ("Dir::State::Status", "status"),
        ] {
            apt.arg("-o").arg(format!("{option}={}", apt_root.join(path).display()));
        }
        apt.arg("-o").arg(format!("APT::Sandbox::User={}", user.trim()));
        process::run(apt.args(["-o", "Debug::NoLocking=true", "-qq"]).args(arguments))
    };
    apt(&["update"])?;
    let packages = ["godot", "godot-template-release", "patchelf"];
    apt(&[["install", "--download-only", "--no-install-recommends"], packages].concat())?;
    files_in(&apt_root.join("archives"), |name| name.ends_with(".deb"))
}

/// The Debian mirror that this system already uses.
fn mirror() -> Result<String> {
    let query = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
    let repositories = process::read(Command::new("apt-get").args(query))?;
    let mirror = repositories.lines().find(|uri| uri.ends_with("/debian/"));
    mirror.map(str::to_owned).context("apt has no Debian mirror among its sources")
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

/// The regular files in `dir` with a wanted name.
fn files_in(dir: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && wanted(&entry.file_name().to_string_lossy()) {
            files.push(entry.path());
        }
    }
    Ok(files)
}
