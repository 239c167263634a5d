//! Building and running for another platform.

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::platform::{Platform, WEB};
use crate::toolchain;

/// The oldest that Godot 4.6 runs on.
const ANDROID_API: u32 = 24;
const ZIG_LINUX: &str = "linux-gnu.2.28";
const ZIG_MACOS: &str = "macos.11.0-none";
/// gdext reads this variable.
const API_FILE: &str = "GDRUST_GODOT_API_JSON";

/// A platform, the Rust target that makes it, and further options for Cargo.
pub struct Target<'a> {
    pub platform: &'static Platform,
    pub triple: &'a str,
    pub options: &'a [&'a str],
    /// What a double-precision Godot writes with `--dump-extension-api`.
    pub api_file: Option<PathBuf>,
}

impl<'a> Target<'a> {
    /// By a triple or by a platform's name.
    pub fn named(name: &'a str, options: &'a [&'a str]) -> Result<Self> {
        let platform = Platform::named(name)?;
        // Only Windows has Microsoft's linker.
        let is_usable = |triple: &&&str| !triple.ends_with("-msvc") || OS == "windows";
        let usual = platform.triples.iter().find(is_usable).unwrap_or(&platform.triples[0]);
        let triple = if platform.name == name { usual } else { name };
        Ok(Self { platform, triple, options, api_file: std::env::var_os(API_FILE).map(From::from) })
    }

    /// Fails, with the reason, if this machine cannot link it.
    pub fn check_buildable(&self) -> Result<()> {
        let (triple, is_mac) = (self.triple, OS == "macos");
        ensure!(self.platform.name != "macos-universal", "`lipo` makes it from the other two");
        ensure!(is_mac || !triple.ends_with("-apple-ios"), "it needs a Mac");
        ensure!(OS != "windows" || !triple.ends_with("-darwin"), "it needs a Mac or Linux");
        ensure!(OS == "windows" || !triple.ends_with("-msvc"), "it needs Windows");
        ensure!(OS == "linux" || !triple.ends_with("-linux-gnu"), "it needs Linux");
        ensure!(
            !triple.ends_with("-android") || android_linker(triple).is_some(),
            "it needs the NDK, in ANDROID_NDK_HOME"
        );
        self.check_api_file()
    }

    /// gdext would accept the file of a single-precision Godot, whose methods differ.
    pub fn check_api_file(&self) -> Result<()> {
        if !self.platform.is_double() {
            return Ok(());
        }
        let wanted = "the file that a double-precision Godot writes with --dump-extension-api";
        let path = self.api_file.as_ref().filter(|path| path.is_absolute());
        let path =
            path.with_context(|| format!("it needs {API_FILE}: the full path of {wanted}"))?;
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let api: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        ensure!(api["header"]["precision"] == "double", "{} is not {wanted}", path.display());
        Ok(())
    }

    pub fn is_this_machine(&self) -> bool {
        self.triple == format!("{ARCH}-unknown-{OS}-gnu")
    }

    /// Without the SDK, Zig links the library, and has none of Apple's frameworks.
    fn lacks_apple_sdk(&self) -> bool {
        self.triple.ends_with("-apple-darwin") && OS != "macos"
    }

    /// Zig, which for Linux asks for no newer glibc than Godot's own builds do.
    pub fn portable_linker(&self) -> Result<OsString> {
        let architecture = self.triple.split('-').next().context("an empty triple")?;
        let system = if self.lacks_apple_sdk() { ZIG_MACOS } else { ZIG_LINUX };
        Ok(toolchain::zig_linker(&format!("{architecture}-{system}"))?.into())
    }

    /// Chooses the extension's features for a Cargo command.
    pub fn select_features(&self, cargo: &mut Command) {
        // A browser gives wgpu no GPU, and Metal is a framework.
        let has_gpu = self.triple != WEB && !self.lacks_apple_sdk();
        if has_gpu && !self.platform.is_double() {
            return;
        }
        let gpu = if has_gpu { ",gpu" } else { "" };
        let threads = if self.platform.has_threads() { "threads" } else { "no-threads" };
        let precision = if self.platform.is_double() { "double" } else { "single" };
        let features = format!("--features={threads},{precision}-precision{gpu}");
        cargo.args(["--no-default-features", &features]);
        cargo.envs(self.api_file.iter().map(|file| (API_FILE, file)));
    }

    /// Points a Cargo command at this target, with the usual tools unless the caller named others.
    pub fn select(&self, cargo: &mut Command) -> Result<()> {
        cargo.args(["--target", self.triple]).args(self.options);
        // The web's flags differ from those that Rust's own library was built with.
        if self.triple == WEB || !toolchain::has_standard_library(self.triple)? {
            toolchain::install_rust_source()?;
            // A change of this variable would rebuild all that this machine's own library shares.
            let folder = crate::cargo::target_folder()?.join("with-std");
            cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", folder);
            cargo.args(match self.triple {
                WEB => ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features="],
                _ => ["-Zbuild-std=std,panic_unwind", "-Zbuild-std-features=panic-unwind"],
            });
        }
        if self.triple == WEB {
            toolchain::put_emscripten_on_path(cargo)?;
        }
        if self.triple == WEB && self.platform.has_threads() {
            let flags = r#"["-Clink-arg=-pthread", "-Ctarget-feature=+atomics"]"#;
            cargo.arg(format!("--config=target.{WEB}.rustflags={flags}"));
            // LLVM does not finish optimising gdext's table of Godot's methods for WebAssembly.
            cargo.arg("--config=profile.release.package.godot-ffi.opt-level=0");
        }
        let prefix = format!("CARGO_TARGET_{}", self.triple.to_uppercase().replace('-', "_"));
        for (tool, program) in self.tools()? {
            let variable = format!("{prefix}_{tool}");
            if std::env::var_os(&variable).is_none() {
                cargo.env(variable, program);
            }
        }
        Ok(())
    }

    fn tools(&self) -> Result<Vec<(&'static str, OsString)>> {
        Ok(match self.triple {
            "aarch64-unknown-linux-gnu" if !self.is_this_machine() => vec![
                ("LINKER", self.portable_linker()?),
                ("RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu".into()),
            ],
            "x86_64-pc-windows-gnu" if OS != "windows" => {
                toolchain::install_packages(&["g++-mingw-w64-x86-64-posix"])?;
                vec![("RUNNER", "wine".into())]
            }
            _ if self.lacks_apple_sdk() => vec![("LINKER", self.portable_linker()?)],
            triple if triple.ends_with("-android") => {
                android_linker(triple).map(|linker| ("LINKER", linker)).into_iter().collect()
            }
            _ => Vec::new(),
        })
    }
}

fn android_linker(triple: &str) -> Option<OsString> {
    let host = if OS == "macos" { "darwin" } else { OS };
    let suffix = if OS == "windows" { ".cmd" } else { "" };
    let mut linker = std::env::var_os("ANDROID_NDK_HOME")?;
    linker.push(format!("/toolchains/llvm/prebuilt/{host}-x86_64/bin/"));
    linker.push(format!("{triple}{ANDROID_API}-clang{suffix}"));
    Some(linker)
}
