//! Where things are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// A path inside the repository.
pub fn repository(relative: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("xtask lives in crates/xtask").join(relative)
}

/// The folder for downloaded tools, shared by all checkouts.
pub fn cache() -> Result<PathBuf> {
    let dir = match std::env::var_os("NOGGIN_CACHE") {
        Some(dir) => std::path::absolute(dir)?,
        None => dirs::cache_dir().context("no cache folder; set NOGGIN_CACHE")?.join("noggin"),
    };
    std::fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
    Ok(dir)
}

/// The GDScript files under `dir`, without those of any addon installed there, as sorted relative
/// paths with forward slashes.
pub fn scripts_in(dir: &Path) -> Result<Vec<String>> {
    let mut scripts = Vec::new();
    let walk = WalkDir::new(dir).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.path() != dir.join("addons")) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "gd") {
            scripts.push(path.strip_prefix(dir)?.to_string_lossy().replace('\\', "/"));
        }
    }
    Ok(scripts)
}
