//! Teaches `load()` and `ResourceSaver` our formats, which also puts them into exports.

use godot::classes::{IResourceFormatLoader, IResourceFormatSaver, ResourceLoader, ResourceSaver};
use godot::global::Error as Code;
use godot::prelude::*;
use parking_lot::Mutex;

use crate::report::attempt_code;
use crate::script::Shared;
use crate::sequential::Sequential;

const EXTENSIONS: [&str; 2] = ["safetensors", "gmind"];

type Formats = (Gd<NogginFormatLoader>, Gd<NogginFormatSaver>);
static REGISTERED: Mutex<Option<Shared<Formats>>> = Mutex::new(None);

pub fn register_formats() {
    let (loader, saver) = (NogginFormatLoader::new_gd(), NogginFormatSaver::new_gd());
    ResourceLoader::singleton().add_resource_format_loader(&loader);
    ResourceSaver::singleton().add_resource_format_saver(&saver);
    *REGISTERED.lock() = Some(Shared((loader, saver)));
}

pub fn unregister_formats() {
    if let Some(Shared((loader, saver))) = REGISTERED.lock().take() {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
        ResourceSaver::singleton().remove_resource_format_saver(&saver);
    }
}

fn extensions() -> PackedStringArray {
    EXTENSIONS.into_iter().map(GString::from).collect()
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = ResourceFormatLoader)]
struct NogginFormatLoader {}

#[godot_api]
impl IResourceFormatLoader for NogginFormatLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        extensions()
    }

    fn handles_type(&self, class: StringName) -> bool {
        class == "Sequential" || class == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if EXTENSIONS.contains(&super::extension(&path).as_str()) {
            "Sequential".into()
        } else {
            GString::new()
        }
    }

    fn load(&self, path: GString, _original: GString, _threads: bool, _cache_mode: i32) -> Variant {
        let model = Sequential::new_gd();
        let read = |extension: &str, bytes: &[u8]| model.bind().load_contents(extension, bytes);
        match attempt_code("load", || super::load(&path, &EXTENSIONS, read)) {
            Code::OK => model.to_variant(),
            code => code.to_variant(),
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = ResourceFormatSaver)]
struct NogginFormatSaver {}

fn model(resource: Option<Gd<Resource>>) -> Option<Gd<Sequential>> {
    resource?.try_cast().ok()
}

#[godot_api]
impl IResourceFormatSaver for NogginFormatSaver {
    fn recognize(&self, resource: Option<Gd<Resource>>) -> bool {
        model(resource).is_some()
    }

    fn get_recognized_extensions(&self, resource: Option<Gd<Resource>>) -> PackedStringArray {
        model(resource).map(|_| extensions()).unwrap_or_default()
    }

    fn save(&mut self, resource: Option<Gd<Resource>>, path: GString, _flags: u32) -> Code {
        let save = |model: Gd<Sequential>| {
            attempt_code("ResourceSaver.save", || model.bind().write(&path))
        };
        model(resource).map_or(Code::ERR_INVALID_PARAMETER, save)
    }
}
