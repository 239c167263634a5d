//! Reads `.onnx` files, for `from_file` and for `load()`.

use std::fs;

use godot::classes::{IResourceFormatLoader, ProjectSettings, ResourceLoader};
use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::limits::check_room;
use noggin_core::{Result, ensure};
use noggin_onnx::Model;
use parking_lot::Mutex;

use super::model::OnnxModel;
use crate::files;
use crate::report::attempt_code;
use crate::script::Shared;

pub const EXTENSIONS: &[&str] = &["onnx"];

pub fn read(path: &GString) -> Result<Model> {
    files::load(path, EXTENSIONS, |_, bytes| {
        let path = files::resolved(path);
        Model::load(owned(bytes)?, &mut |name| {
            owned(files::read(&beside(&path, name)?)?.as_slice())
        })
    })
}

pub fn owned(bytes: &[u8]) -> Result<Vec<u8>> {
    // Loading makes further copies of the weights.
    check_room(bytes.len().saturating_mul(4)).map(|()| bytes.to_vec())
}

/// The path of a model's data file. `name` stays within the folder, but a link on disk may not.
pub fn beside(model: &GString, name: &str) -> Result<GString> {
    let (folder, settings) = (model.get_base_dir(), ProjectSettings::singleton());
    let path = folder.path_join(name);
    // In an exported game the path leads into the pack, which has no links.
    let on_disk = |path: &GString| fs::canonicalize(settings.globalize_path(path).to_string());
    if let Ok(target) = on_disk(&path) {
        let folder = on_disk(&folder).or_else(|_| fs::canonicalize("."));
        ensure!(
            folder.is_ok_and(|folder| target.starts_with(folder)),
            FileCorrupt: "it is a link that leads out of the model's own folder"
        );
    }
    Ok(path)
}

static REGISTERED: Mutex<Option<Shared<Gd<NogginOnnxLoader>>>> = Mutex::new(None);

pub fn register_loader() {
    let loader = NogginOnnxLoader::new_gd();
    ResourceLoader::singleton().add_resource_format_loader(&loader);
    *REGISTERED.lock() = Some(Shared(loader));
}

pub fn unregister_loader() {
    if let Some(Shared(loader)) = REGISTERED.lock().take() {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}

pub fn is_onnx(path: &GString) -> bool {
    EXTENSIONS.contains(&files::extension(path).as_str())
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = ResourceFormatLoader)]
struct NogginOnnxLoader {}

#[godot_api]
impl IResourceFormatLoader for NogginOnnxLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        EXTENSIONS.iter().copied().map(GString::from).collect()
    }

    fn handles_type(&self, class: StringName) -> bool {
        class == "OnnxModel" || class == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if is_onnx(&path) { "OnnxModel".into() } else { GString::new() }
    }

    fn load(&self, path: GString, _original: GString, _threads: bool, _cache_mode: i32) -> Variant {
        let mut model = Variant::nil();
        match attempt_code("load", || OnnxModel::read(&path).map(|read| model = read.to_variant()))
        {
            Code::OK => model,
            code => code.to_variant(),
        }
    }
}
