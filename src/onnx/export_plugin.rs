//! Puts a model's data files into exported games. Godot would leave them out, as no resources.

use godot::classes::{EditorExportPlugin, EditorPlugin, IEditorExportPlugin, IEditorPlugin};
use godot::prelude::*;
use noggin_core::Result;
use noggin_onnx::external;

use super::loading;
use crate::files;
use crate::report::attempt;

/// The editor starts this by itself, so exports work with the addon's plugin turned off.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct NogginOnnxPlugin {
    exporter: Option<Gd<NogginOnnxExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for NogginOnnxPlugin {
    fn enter_tree(&mut self) {
        let exporter = NogginOnnxExporter::new_gd();
        self.base_mut().add_export_plugin(&exporter);
        self.exporter = Some(exporter);
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct NogginOnnxExporter {
    base: Base<EditorExportPlugin>,
}

impl NogginOnnxExporter {
    fn add_data_of(&mut self, model: &GString) -> Result<()> {
        files::load(model, loading::EXTENSIONS, |_, bytes| {
            for name in external::files_of(bytes.to_vec())? {
                let path = loading::beside(model, &name)?;
                let data =
                    files::read(&path).map_err(|error| error.within(format_args!("{name:?}")))?;
                self.base_mut().add_file(&path, &data, false);
            }
            Ok(())
        })
    }
}

#[godot_api]
impl IEditorExportPlugin for NogginOnnxExporter {
    fn get_name(&self) -> GString {
        "NogginOnnx".into()
    }

    fn export_file(&mut self, path: GString, _class: GString, _features: PackedStringArray) {
        if loading::is_onnx(&path) {
            attempt("export", || self.add_data_of(&path));
        }
    }

    // gdext requires the last three, which Godot calls only for plugins that customize.
    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}
