//! Writes a file so that a crash or a full disk leaves the old one whole.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, io};

use tempfile::NamedTempFile;

use crate::{Result, error};

/// Is called after each file that was written, on the thread that wrote it.
pub static AFTER_WRITING: OnceLock<fn()> = OnceLock::new();

/// Makes missing folders.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // Through a link, not over it.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        // Hidden, so that the editor does not scan it, and with a new file's usual permissions.
        let mut file = tempfile::Builder::new()
            .prefix(".saving")
            .make_in(folder, |at| fs::File::create_new(at))?;
        file.as_file_mut().write_all(bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            if old.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        replace(file, &path)?;
        AFTER_WRITING.get().inspect(|tell| tell());
        io::Result::Ok(())
    };
    write().map_err(|cause| error!(FileUnwritable: "cannot write the file: {cause}"))
}

/// Windows cannot replace a file that is open, as when a virus scanner or `watch` is reading it.
fn replace(mut file: NamedTempFile, path: &Path) -> io::Result<()> {
    const TRIES: u32 = 20;
    const PAUSE: Duration = Duration::from_millis(10);
    for _ in 0..TRIES {
        match file.persist(path) {
            Err(failure) if cfg!(windows) && path.is_file() => file = failure.file,
            outcome => return outcome.map(drop).map_err(Into::into),
        }
        std::thread::sleep(PAUSE);
    }
    Err(io::Error::other("Windows will not replace it; another program may have it open"))
}
