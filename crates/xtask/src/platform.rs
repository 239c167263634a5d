//! The platforms that the addon can hold a library for.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

pub struct Platform {
    /// Its folder in the addon's `bin/`.
    pub name: &'static str,
    /// Godot's feature tags for it, but for the precision.
    tags: &'static str,
    pub file: &'static str,
    /// The Rust targets that make it.
    pub triples: &'static [&'static str],
}

const fn platform(
    name: &'static str,
    tags: &'static str,
    file: &'static str,
    triples: &'static [&'static str],
) -> Platform {
    Platform { name, tags, file, triples }
}

pub const WEB: &str = "wasm32-unknown-emscripten";
const WINDOWS_X86_64: [&str; 2] = ["x86_64-pc-windows-msvc", "x86_64-pc-windows-gnu"];
const MACOS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-apple-darwin"];

pub static ALL: [Platform; 15] = [
    platform("linux-x86_64", "linux.x86_64", "libnoggin.so", &["x86_64-unknown-linux-gnu"]),
    platform("linux-aarch64", "linux.arm64", "libnoggin.so", &["aarch64-unknown-linux-gnu"]),
    platform("windows-x86_64", "windows.x86_64", "noggin.dll", &WINDOWS_X86_64),
    platform("windows-aarch64", "windows.arm64", "noggin.dll", &["aarch64-pc-windows-msvc"]),
    platform("macos-aarch64", "macos.arm64", "libnoggin.dylib", &[MACOS[0]]),
    platform("macos-x86_64", "macos.x86_64", "libnoggin.dylib", &[MACOS[1]]),
    // The two above, joined by `lipo`, which a universal export needs.
    platform("macos-universal", "macos", "libnoggin.dylib", &MACOS),
    platform("android-aarch64", "android.arm64", "libnoggin.so", &["aarch64-linux-android"]),
    platform("android-x86_64", "android.x86_64", "libnoggin.so", &["x86_64-linux-android"]),
    platform("ios-aarch64", "ios.arm64", "libnoggin.dylib", &["aarch64-apple-ios"]),
    platform("web-wasm32", "web.threads.wasm32", "noggin.wasm", &[WEB]),
    platform("web-wasm32-nothreads", "web.nothreads.wasm32", "noggin.wasm", &[WEB]),
    platform("linux-x86_64-double", "linux.x86_64", "libnoggin.so", &["x86_64-unknown-linux-gnu"]),
    platform("windows-x86_64-double", "windows.x86_64", "noggin.dll", &WINDOWS_X86_64),
    platform("macos-aarch64-double", "macos.arm64", "libnoggin.dylib", &[MACOS[0]]),
];

impl Platform {
    pub fn host() -> Result<&'static Self> {
        let name = format!("{OS}-{ARCH}");
        let found = ALL.iter().find(|platform| platform.name == name);
        found.with_context(|| format!("the addon has no place for a library for {name}"))
    }

    /// By its own name, or by one of its triples.
    pub fn named(name: &str) -> Result<&'static Self> {
        let is_meant = |platform: &&Self| platform.name == name || platform.triples.contains(&name);
        ALL.iter().find(is_meant).with_context(|| {
            let known: Vec<_> = ALL.iter().map(|platform| platform.name).collect();
            format!("unknown target {name}; use a Rust triple, or one of {}", known.join(", "))
        })
    }

    pub fn has_threads(&self) -> bool {
        !self.tags.contains("nothreads")
    }

    /// Whether it is for a Godot that was built with `precision=double`.
    pub fn is_double(&self) -> bool {
        self.name.ends_with("-double")
    }

    /// In the `.gdextension`. A Godot of the other precision must not load the library.
    pub fn key(&self) -> String {
        format!("{}.{}", self.tags, if self.is_double() { "double" } else { "single" })
    }

    /// The library's path within the addon.
    pub fn library(&self) -> String {
        format!("bin/{}/{}", self.name, self.file)
    }
}
