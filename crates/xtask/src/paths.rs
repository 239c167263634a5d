//! Where things are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// A path inside the repository.
pub fn repository(relative: &str) -> PathBuf {
    // `cargo run` tells where we are now, which a copied or shared build does not know.
    let xtask = std::env::var_os("CARGO_MANIFEST_DIR");
    let xtask = xtask.unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    let root = Path::new(&xtask).ancestors().nth(2);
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

/// The files under `dir`, as sorted relative paths with forward slashes.
pub fn files_in(dir: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(dir)?.to_string_lossy().replace('\\', "/"));
        }
    }
    Ok(files)
}

/// The GDScript files under `dir`, without those of any addon installed there.
pub fn scripts_in(dir: &Path) -> Result<Vec<String>> {
    let mut files = files_in(dir)?;
    files.retain(|file| file.ends_with(".gd") && !file.starts_with("addons/"));
    Ok(files)
}
