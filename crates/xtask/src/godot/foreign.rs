//! Running another platform's Godot on this machine.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Godot, debian, source};
use crate::{paths, process, toolchain};

/// Every Windows 10 has this function, which Rust's standard library calls, but Wine before 8.1 lacks it.
const PROCESS_PRNG: &str = "
    unsigned char SystemFunction036(void *, unsigned long);
    __declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
        return SystemFunction036(bytes, count);
    }";

#[derive(Clone)]
pub enum System {
    Own,
    /// This machine, with the stack that an unoptimised Godot needs for deep calls.
    LargeStack,
    /// With its prefix.
    Wine(PathBuf),
    /// With the root that has the libraries.
    Qemu(PathBuf),
}

impl System {
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(match self {
            Self::Own => return Command::new(program),
            Self::LargeStack => "prlimit",
            Self::Wine(_) => "wine",
            Self::Qemu(_) => "qemu-aarch64",
        });
        match self {
            // Without a UTF-8 locale, Wine cannot name files in other alphabets.
            Self::Wine(prefix) => {
                command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8")
            }
            Self::Qemu(root) => command.arg("-L").arg(root),
            Self::LargeStack => command.arg(format!("--stack={}:", 128 << 20)),
            Self::Own => &mut command,
        };
        command.arg(program);
        command
    }

    pub fn is_windows(&self) -> bool {
        cfg!(windows) || matches!(self, Self::Wine(_))
    }

    /// An absolute path of this machine, as a program there knows it.
    pub fn path(&self, path: &Path) -> OsString {
        let mut named = OsString::from(if matches!(self, Self::Wine(_)) { "Z:" } else { "" });
        named.push(path);
        named
    }
}

impl Godot {
    pub fn for_windows() -> Result<Self> {
        toolchain::install_packages(&["wine", "wine64", "g++-mingw-w64-x86-64-posix"])?;
        let prefix = paths::cache()?.join("wine");
        let (system, library) = (
            System::Wine(prefix.clone()),
            prefix.join("drive_c/windows/system32/bcryptprimitives.dll"),
        );
        if !prefix.exists() {
            process::run(system.command(Path::new("winecfg")).args(["-v", "win10"]))?;
        }
        if !library.exists() {
            let source = library.with_extension("c");
            fs::write(&source, PROCESS_PRNG)?;
            process::run(
                Command::new("x86_64-w64-mingw32-gcc-posix")
                    .args(["-shared", "-o"])
                    .args([library, source]),
            )?;
        }
        Self::checked_on(system, source::WINDOWS_EDITOR.built()?, super::OLDEST_FOR_TESTS)
    }

    pub fn with_double_precision() -> Result<Self> {
        Self::checked_on(
            System::LargeStack,
            source::DOUBLE_EDITOR.built()?,
            super::OLDEST_FOR_TESTS,
        )
    }

    /// The list of its classes and methods. It stays as it is, since Cargo rebuilds after a change.
    pub fn api_file(&self) -> Result<PathBuf> {
        let folder = paths::cache()?.join("api").join(self.banner.trim());
        let file = folder.join("extension_api.json");
        if !file.exists() {
            fs::create_dir_all(&folder)?;
            let mut dump = self.system.command(&self.program);
            process::run(dump.current_dir(folder).args(["--headless", "--dump-extension-api"]))?;
        }
        Ok(file)
    }

    pub fn for_arm64() -> Result<Self> {
        toolchain::install_packages(&["qemu-user"])?;
        let [root, program] = debian::for_arm64()?;
        Self::checked_on(System::Qemu(root), program, super::OLDEST_FOR_TESTS)
    }
}
