//! Godots for Windows, for the web and with double precision, built from Debian's source package.
//!
//! They have only the modules that the tests need. Each takes up to half an hour on two cores.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::apt::Apt;
use super::debian;
use crate::{paths, process, toolchain};

pub struct Engine {
    name: &'static str,
    options: &'static str,
    product: &'static str,
    /// Names a file to use in its place, such as an official build.
    variable: &'static str,
}

pub const WINDOWS_EDITOR: Engine = Engine {
    name: "windows-editor",
    options: "platform=windows target=editor optimize=none opengl3=no use_mingw=yes \
        windows_subsystem=console module_jolt_physics_enabled=yes module_navigation_2d_enabled=yes",
    product: "godot.windows.editor.x86_64.exe",
    variable: "NOGGIN_WINDOWS_GODOT",
};
pub const WINDOWS_TEMPLATE: Engine = Engine {
    name: "windows-template",
    options: "platform=windows target=template_release optimize=none opengl3=no use_mingw=yes \
        windows_subsystem=console disable_xr=yes disable_navigation_2d=yes disable_navigation_3d=yes",
    product: "godot.windows.template_release.x86_64.exe",
    variable: "NOGGIN_WINDOWS_TEMPLATE",
};
pub const WEB: Engine = Engine {
    name: "web-nothreads",
    options: "platform=web target=template_release optimize=size dlink_enabled=yes threads=no \
        disable_xr=yes disable_navigation_2d=yes disable_navigation_3d=yes",
    product: "godot.web.template_release.wasm32.nothreads.dlink.zip",
    variable: "NOGGIN_WEB_TEMPLATE",
};
pub const WEB_THREADS: Engine = Engine {
    name: "web-threads",
    options: "platform=web target=template_release optimize=size dlink_enabled=yes threads=yes \
        disable_xr=yes disable_navigation_2d=yes disable_navigation_3d=yes",
    product: "godot.web.template_release.wasm32.dlink.zip",
    variable: "NOGGIN_WEB_THREADS_TEMPLATE",
};
pub const DOUBLE_EDITOR: Engine = Engine {
    name: "double-editor",
    options: "platform=linuxbsd target=editor precision=double optimize=none opengl3=no x11=no \
        wayland=no module_jolt_physics_enabled=yes module_navigation_2d_enabled=yes",
    product: "godot.linuxbsd.editor.double.x86_64",
    variable: "NOGGIN_DOUBLE_GODOT",
};

const OPTIONS: &str = "scu_build=yes debug_symbols=no lto=none warnings=no progress=no vulkan=no \
    d3d12=no accesskit=no sdl=no builtin_pcre2_with_jit=no modules_enabled_by_default=no";
const MODULES: &str =
    "gdscript freetype regex svg text_server_fb godot_physics_2d godot_physics_3d zip";

/// Debian strips these from Godot's source. Each has its package, its folder in `thirdparty/`, and
/// the part of its archive that goes there.
const LIBRARIES: [[&str; 3]; 7] = [
    ["brotli", "brotli", "*/c"],
    ["freetype", "freetype", "*"],
    ["libpng1.6", "libpng", "*"],
    ["libzstd", "zstd", "*/lib"],
    ["mbedtls", "mbedtls", "*"],
    ["pcre2", "pcre2", "*"],
    ["zlib", "zlib", "*"],
];
const LIBRARIES_SUITE: &str = "trixie";
/// What the libraries' own builds would make.
const COPIES: [[&str; 2]; 4] = [
    ["libpng/scripts/pnglibconf.h.prebuilt", "libpng/pnglibconf.h"],
    ["pcre2/src/config.h.generic", "pcre2/src/config.h"],
    ["pcre2/src/pcre2.h.generic", "pcre2/src/pcre2.h"],
    ["pcre2/src/pcre2_chartables.c.dist", "pcre2/src/pcre2_chartables.c"],
];
/// Godot's build lists them, but these versions of the libraries need none.
const EMPTY: [&str; 5] = [
    "brotli/dec/prefix.c",
    "brotli/dec/static_init.c",
    "certs/ca-bundle.crt",
    "pcre2/src/pcre2_compile_cgroup.c",
    "pcre2/src/pcre2_match_next.c",
];
const MBEDTLS_PARTS: &str = "AES_C BASE64_C CTR_DRBG_C ENTROPY_C MD_C MD5_C SHA1_C SHA256_C PLATFORM_C \
    CIPHER_MODE_CBC CIPHER_MODE_CFB NO_DEFAULT_ENTROPY_SOURCES ENTROPY_FORCE_SHA256";

impl Engine {
    pub fn built(&self) -> Result<PathBuf> {
        if let Some(given) = std::env::var_os(self.variable).filter(|path| !path.is_empty()) {
            return Ok(std::path::absolute(given)?);
        }
        let tree = paths::cache()?.join("godot-source").join(self.name);
        let product = tree.join("bin").join(self.product);
        if product.exists() {
            return Ok(product);
        }
        if !tree.exists() {
            let staged = tempfile::tempdir_in(paths::cache()?)?;
            fetch_source(staged.path())?;
            fs::create_dir_all(tree.with_file_name(""))?;
            fs::rename(staged.keep(), &tree)?;
        }
        eprintln!("Building Godot in {}", tree.display());
        let mut scons = Command::new("scons");
        if self.options.contains("platform=web") {
            toolchain::put_emscripten_on_path(&mut scons)?;
        }
        let is_windows = self.options.contains("platform=windows");
        let compiler = if is_windows { "g++-mingw-w64-x86-64-posix" } else { "g++" };
        toolchain::install_packages(&["scons", "pkgconf", compiler])?;
        scons.current_dir(&tree).arg(format!("--jobs={}", std::thread::available_parallelism()?));
        scons.args(MODULES.split(' ').map(|module| format!("module_{module}_enabled=yes")));
        process::run(scons.args(OPTIONS.split(' ').chain(self.options.split(' '))))?;
        Ok(product)
    }
}

fn extract(archive: &Path, part: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut tar = Command::new("tar");
    tar.arg("--extract").arg("--file").arg(archive).arg("--directory").arg(folder);
    process::run(
        tar.arg(format!("--strip-components={}", part.split('/').count()))
            .args(["--wildcards", part]),
    )
}

fn fetch_source(tree: &Path) -> Result<()> {
    extract(&Apt::new("deb-src", debian::SUITE, "amd64")?.upstream("godot")?, "*", tree)?;
    let (apt, others) = (Apt::new("deb-src", LIBRARIES_SUITE, "amd64")?, tree.join("thirdparty"));
    for [package, folder, part] in LIBRARIES {
        extract(&apt.upstream(package)?, part, &others.join(folder))?;
    }
    for [from, to] in COPIES {
        fs::copy(others.join(from), others.join(to))?;
    }
    fs::create_dir_all(others.join("certs"))?;
    for file in EMPTY.map(|file| others.join(file)).iter().filter(|file| !file.exists()) {
        fs::write(file, "")?;
    }
    let parts = MBEDTLS_PARTS.split(' ').map(|part| format!("#define MBEDTLS_{part}\n"));
    fs::write(
        others.join("mbedtls/include/godot_core_mbedtls_config.h"),
        String::from_iter(parts),
    )?;
    enlarge_windows_stack(&tree.join("platform/windows/detect.py"))?;
    let platform = "#include \"platform.c\"\n#include \"platform_util.c\"\n";
    Ok(fs::write(others.join("mbedtls/library/godot_core_mbedtls_platform.c"), platform)?)
}

/// Unoptimised, one call of GDScript takes over 100 KB. No option of Godot's build sets the size.
fn enlarge_windows_stack(script: &Path) -> Result<()> {
    const USUAL: &str = "STACK_SIZE = 8388608";
    let text = fs::read_to_string(script)?;
    ensure!(text.contains(USUAL), "{} does not set the stack's size", script.display());
    Ok(fs::write(script, text.replace(USUAL, "STACK_SIZE = 128 << 20"))?)
}
