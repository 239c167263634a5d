//! The tools that other platforms need, which are installed at their first use.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::{addon, paths, process, python};

/// A library must be linked by about the version that built Godot's web templates.
const EMSCRIPTEN: &str = "emscripten=4.0.9";
/// The version that comes with that package is too old for it.
const BINARYEN: &str = "binaryen=121";

fn succeeds(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
}

fn rustc(arguments: &[&str]) -> Result<String> {
    Ok(process::read(Command::new("rustc").args(arguments))?.trim().into())
}

/// Debian's packages, as root or through `sudo`.
pub fn install_packages(names: &[&str]) -> Result<()> {
    let is_missing = |name: &&&str| !succeeds(Command::new("dpkg").args(["-s", name]));
    let missing = Vec::from_iter(names.iter().filter(is_missing).copied());
    let is_root = || process::read(Command::new("id").arg("-u")).is_ok_and(|id| id.trim() == "0");
    let steps =
        [vec!["update"], [&["install", "--yes", "--no-install-recommends"], &missing[..]].concat()];
    for step in steps.into_iter().filter(|_| !missing.is_empty()) {
        let mut apt = Command::new(if is_root() { "env" } else { "sudo" });
        process::run(apt.args(["apt-get", "-qq"]).args(step))
            .with_context(|| format!("install Debian's {}", missing.join(", ")))?;
    }
    Ok(())
}

/// A folder in the cache with this package of conda-forge.
fn from_conda(folder: &str, package: &[&str]) -> Result<PathBuf> {
    let folder = paths::cache()?.join(folder);
    if !folder.exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "--yes", "--channel=conda-forge", "--prefix"]);
        process::run(create.arg(&folder).args(package))?;
    }
    Ok(folder)
}

/// Installs it if rustup can.
pub fn has_standard_library(triple: &str) -> Result<bool> {
    let folder = rustc(&["--print=target-libdir", "--target", triple])?;
    Ok(Path::new(&folder).exists()
        || succeeds(Command::new("rustup").args(["target", "add", triple])))
}

pub fn install_rust_source() -> Result<()> {
    const PLACE: &str = "lib/rustlib/src";
    let folder = Path::new(&rustc(&["--print=sysroot"])?).join(PLACE);
    if folder.exists() || succeeds(Command::new("rustup").args(["component", "add", "rust-src"])) {
        return Ok(());
    }
    let banner = rustc(&["--version"])?;
    let package = format!("rust-src={}", banner.split(' ').nth(1).unwrap_or_default());
    let copy = from_conda(&package.replace('=', "-"), &["--no-deps", &package]);
    addon::copy_folder(&copy.context("install Rust's component rust-src")?.join(PLACE), &folder)
}

pub fn put_emscripten_on_path(command: &mut Command) -> Result<()> {
    if which::which("emcc").is_err() {
        let folder =
            from_conda("emscripten", &[EMSCRIPTEN]).context("put Emscripten 4.0 on the PATH")?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = [folder.join("bin")].into_iter().chain(std::env::split_paths(&path));
        command.env("PATH", std::env::join_paths(folders)?);
        command.env("EM_BINARYEN_ROOT", from_conda("binaryen", &[BINARYEN])?);
    }
    Ok(())
}

/// A program that links for one of Zig's targets, which can name a version of glibc.
pub fn zig_linker(target: &str) -> Result<PathBuf> {
    let python =
        python::environment("zig", &paths::repository("crates/xtask/zig-requirements.txt"))?;
    let linker = python.with_file_name(format!("link-{target}"));
    if !linker.exists() {
        let lines = [
            "#!/bin/sh",
            r#"export CARGO_ZIGBUILD_PYTHON_PATH="${0%/*}/python""#,
            &format!(r#"exec "${{0%/*}}/cargo-zigbuild" zig cc -- -target {target} "$@""#),
        ];
        fs::write(&linker, lines.join("\n"))?;
        fs::set_permissions(&linker, python.metadata()?.permissions())?;
    }
    Ok(linker)
}
