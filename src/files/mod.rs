//! Files as Godot names them.

mod onnx_notes;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use godot::classes::file_access::ModeFlags;
use godot::classes::{Engine, FileAccess, Os, ProjectSettings, ResourceSaver, ResourceUid};
use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::formats::{AFTER_WRITING, write_atomically};
use noggin_core::limits::{MAX_FILE_BYTES, check_room};
use noggin_core::{Result, bail, ensure, error};
pub use onnx_notes::{onnx_notes_of, with_onnx_notes};

static ARE_WRITTEN: AtomicBool = AtomicBool::new(true);

/// From now on a save succeeds and writes nothing, since other processes run the same game.
pub fn write_none() {
    ARE_WRITTEN.store(false, Relaxed);
}

/// A browser holds `user://` in memory. Godot has it stored only after its own writes, or when asked.
pub fn have_the_browser_keep_them() {
    let ask = || {
        Engine::singleton()
            .get_singleton("JavaScriptBridge")
            .map(|mut it| it.call("force_fs_sync", &[]));
    };
    if cfg!(target_family = "wasm") {
        AFTER_WRITING.get_or_init(|| ask);
    }
}

pub fn are_written() -> bool {
    ARE_WRITTEN.load(Relaxed)
}

/// The path behind a `uid://`, which is what dragging a file into a script can give.
pub fn resolved(path: &GString) -> GString {
    let uids = ResourceUid::singleton();
    let id = uids.text_to_id(path);
    if uids.has_id(id) { uids.get_id_path(id) } else { path.clone() }
}

pub fn extension(path: &GString) -> String {
    path.get_extension().to_string().to_lowercase()
}

fn known_extension(path: &GString, known: &[&str]) -> Result<String> {
    let extension = extension(path);
    if known.contains(&extension.as_str()) {
        return Ok(extension);
    }
    let reason = match extension.as_str() {
        "tres" | "res" | "tscn" | "scn" => {
            "Godot's own formats can carry scripts, so only load() and ResourceSaver take them; "
        }
        _ => "",
    };
    bail!(FileUnrecognized: "{reason}the name must end in .{}", known.join(" or ."))
}

pub fn read(path: &GString) -> Result<PackedByteArray> {
    let Some(mut file) = FileAccess::open(path, ModeFlags::READ) else {
        match FileAccess::get_open_error() {
            Code::ERR_FILE_NOT_FOUND => bail!(FileNotFound: "there is no such file"),
            code => {
                bail!(FileUnreadable: "cannot open the file: {}", godot::global::error_string(code.ord().into()))
            }
        }
    };
    let length = file.get_length();
    ensure!(length <= MAX_FILE_BYTES, FileUnreadable: "it has {length} bytes; a file has at most {MAX_FILE_BYTES}");
    check_room((length as usize).next_power_of_two())?;
    Ok(file.get_buffer(length as i64))
}

/// Reads a file with one of the `known` extensions. `decode` gets that, in lower case.
pub fn load<R>(
    path: &GString,
    known: &[&str],
    decode: impl FnOnce(&str, &[u8]) -> Result<R>,
) -> Result<R> {
    let path = resolved(path);
    let loaded = known_extension(&path, known)
        .and_then(|extension| decode(&extension, read(&path)?.as_slice()));
    loaded.map_err(|error| error.within(format_args!("\"{path}\"")))
}

/// Where a file or folder that is to be written lies on disk.
pub fn path_to_write(path: &GString) -> Result<PathBuf> {
    let path = resolved(path);
    let settings = ProjectSettings::singleton();
    // An editor that plays a pack has no project folder either.
    let is_packed =
        || Os::singleton().has_feature("template") || settings.globalize_path("res://").is_empty();
    ensure!(
        !(path.begins_with("res://") && is_packed()),
        FileUnwritable: "an exported game cannot write to res://; save under user://"
    );
    Ok(settings.globalize_path(&path).to_string().into())
}

/// Where a file with one of the `known` extensions would be written.
pub fn place(path: &GString, known: &[&str]) -> Result<PathBuf> {
    known_extension(&resolved(path), known)?;
    std::path::absolute(path_to_write(path)?).map_err(|cause| error!(FileUnwritable: "{cause}"))
}

/// Writes a file with one of the `known` extensions, atomically.
pub fn save(
    path: &GString,
    known: &[&str],
    encode: impl FnOnce(&str) -> Result<Vec<u8>>,
) -> Result<()> {
    let path = resolved(path);
    let saved = known_extension(&path, known).and_then(|extension| {
        let bytes = encode(&extension)?;
        let length = bytes.len() as u64;
        ensure!(
            length <= MAX_FILE_BYTES,
            "it would have {length} bytes; a file has at most {MAX_FILE_BYTES}"
        );
        if are_written() { write_atomically(&path_to_write(&path)?, &bytes) } else { Ok(()) }
    });
    saved.map_err(|error| error.within(format_args!("\"{path}\"")))
}

/// What Godot would write for a resource. It saves only to paths, and not atomically.
pub fn resource_bytes(resource: &Gd<Resource>, extension: &str) -> Result<Vec<u8>> {
    let failed = |cause| error!(FileUnwritable: "cannot write a temporary file: {cause}");
    let folder = tempfile::tempdir().map_err(failed)?;
    let path = folder.path().join(format!("resource.{extension}"));
    let save =
        || ResourceSaver::singleton().save_ex(resource).path(&*path.to_string_lossy()).done();
    let code = crate::report::without_errors(save)?;
    ensure!(code == Code::OK, FileUnwritable: "Godot cannot save it: {code:?}");
    let bytes = fs::read(&path).map_err(failed)?;
    // Godot does not notice if its last write finds the disk full, but one more would.
    let file = fs::OpenOptions::new().append(true).open(path);
    file.and_then(|mut file| file.write_all(&[0])).map_err(failed)?;
    Ok(bytes)
}
