//! Building and running for another platform.

use std::env::consts::{ARCH, OS};
use std::process::Command;

/// A Rust target, and further options for Cargo such as `-Zbuild-std`.
pub struct Target<'a> {
    pub triple: &'a str,
    pub options: &'a [&'a str],
}

impl Target<'_> {
    /// Points a Cargo command at this target, with Debian's tools unless the caller named others.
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

    fn tools(&self) -> &'static [(&'static str, &'static str)] {
        match self.triple {
            "aarch64-unknown-linux-gnu" if (OS, ARCH) != ("linux", "aarch64") => &[
                ("LINKER", "aarch64-linux-gnu-gcc"),
                ("RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
            ],
            "x86_64-pc-windows-gnu" if OS != "windows" => &[("RUNNER", "wine")],
            _ => &[],
        }
    }
}
