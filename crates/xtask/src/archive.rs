//! Writing zip files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Writes names and contents in order and without dates, so the same files give the same bytes.
pub fn write(path: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let write = || {
        let folder = path.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, content) in files {
            zip.start_file(name, SimpleFileOptions::DEFAULT)?;
            zip.write_all(content)?;
        }
        anyhow::Ok(std::fs::write(path, zip.finish()?.into_inner())?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
