//! Building and running for another platform.

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::process::Command;

/// The oldest that Godot 4.6 runs on.
const ANDROID_API: u32 = 24;

/// A Rust target, and further options for Cargo such as `-Zbuild-std`.
pub struct Target<'a> {
    pub triple: &'a str,
    pub options: &'a [&'a str],
}

impl Target<'_> {
    /// Points a Cargo command at this target, with the usual tools unless the caller named others.
    pub fn select(&self, cargo: &mut Command) {
        cargo.args(["--target", self.triple]).args(self.options);
        let prefix = format!("CARGO_TARGET_{}", self.triple.to_uppercase().replace('-', "_"));
        for (tool, program) in self.tools() {
            let variable = format!("{prefix}_{tool}");
            if std::env::var_os(&variable).is_none() {
                cargo.env(variable, program);
            }
        }
    }

    fn tools(&self) -> Vec<(&'static str, OsString)> {
        match self.triple {
            "aarch64-unknown-linux-gnu" if (OS, ARCH) != ("linux", "aarch64") => vec![
                ("LINKER", "aarch64-linux-gnu-gcc".into()),
                ("RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu".into()),
            ],
            "x86_64-pc-windows-gnu" if OS != "windows" => vec![("RUNNER", "wine".into())],
            triple if triple.ends_with("-android") => {
                android_linker(triple).map(|linker| ("LINKER", linker)).into_iter().collect()
            }
            _ => Vec::new(),
        }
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
