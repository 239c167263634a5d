//! What an exported game gets: the library and its models' data files, but not the addon's tools.

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::editor_export_preset::ExportFilter;
use godot::classes::{
    ConfigFile, EditorExportPlatform, EditorExportPlugin, EditorPlugin, FileAccess,
    IEditorExportPlugin, IEditorPlugin, ProjectSettings,
};
use godot::prelude::*;
use noggin_core::{Result, ensure};

use crate::report::attempt;
use crate::{editor, onnx};

/// The files and folders of the addon that only the editor and the command line use.
const TOOLS: [&str; 9] = [
    "cli",
    "cli.gd",
    "command.gd",
    "commands",
    "editor",
    "icons",
    "migrate",
    "plugin.cfg",
    "plugin.gd",
];

/// An export of selected scenes or resources holds only those, the autoloads, and what they depend
/// on. No plugin can add to that list, so the manifest poses as an autoload while Godot makes it.
const STAND_IN_AUTOLOAD: &str = "autoload/NogginDuringExport";

/// The editor starts this by itself, so exports work with the addon's plugin turned off.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct NogginExportPlugin {
    exporter: Option<Gd<NogginExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for NogginExportPlugin {
    fn enter_tree(&mut self) {
        let exporter = NogginExporter::new_gd();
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
struct NogginExporter {
    /// The full paths of `TOOLS`.
    tools: Vec<String>,
    base: Base<EditorExportPlugin>,
}

impl NogginExporter {
    fn is_tool(&self, path: &str) -> bool {
        let mut rests = self.tools.iter().filter_map(|tool| path.strip_prefix(tool));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Godot would export a game that cannot start. Its own warning misses a web export's threads.
fn check_library(manifest: &GString, features: &[GString]) -> Result<()> {
    let mut file = ConfigFile::new_gd();
    if file.load(manifest) != godot::global::Error::OK || !file.has_section("libraries") {
        return Ok(());
    }
    let keys = Vec::from_iter(
        file.get_section_keys("libraries").as_slice().iter().map(GString::to_string),
    );
    let fits = |key: &String| key.split('.').all(|tag| features.iter().any(|it| *it == tag));
    ensure!(
        keys.iter().any(fits),
        "the addon has no library for this export's platform, so the game would not start; \
         it has {}. Use a zip of Noggin that has the platform, or build it",
        keys.join(", ")
    );
    Ok(())
}

fn remove_stand_in_autoload() {
    ProjectSettings::singleton().set_setting(STAND_IN_AUTOLOAD, &Variant::nil());
}

#[godot_api]
impl IEditorExportPlugin for NogginExporter {
    // Plugins see a file in the order of their names, and Godot's "GDScript" keeps what it takes.
    fn get_name(&self) -> GString {
        "AddonNoggin".into()
    }

    fn export_begin(
        &mut self,
        features: PackedStringArray,
        _is_debug: bool,
        _path: GString,
        _flags: u32,
    ) {
        let Some(manifest) = editor::manifest_path() else { return };
        if let Err(error) = check_library(&manifest, features.as_slice())
            && let Some(mut platform) = self.base().get_export_platform()
        {
            platform.add_message(ExportMessageType::ERROR, "Noggin", &error.to_string());
        }
        // A manifest that was moved out of the addon lies among the game's own files.
        let beside = |name: &str| manifest.get_base_dir().path_join(name);
        let tools = TOOLS.map(|name| beside(name).to_string());
        self.tools = if FileAccess::file_exists(&beside("cli.gd")) { tools.into() } else { vec![] };

        let filter = self.base().get_export_preset().map(|preset| preset.get_export_filter());
        let narrow =
            [ExportFilter::EXPORT_SELECTED_SCENES, ExportFilter::EXPORT_SELECTED_RESOURCES];
        if filter.is_some_and(|filter| narrow.contains(&filter)) {
            ProjectSettings::singleton().set_setting(STAND_IN_AUTOLOAD, &manifest.to_variant());
        }
    }

    // Godot calls this once it has listed the files, and before it writes the game's settings.
    fn begin_customize_resources(
        &self,
        _: Option<Gd<EditorExportPlatform>>,
        _: PackedStringArray,
    ) -> bool {
        remove_stand_in_autoload();
        false
    }

    // The export may have failed before that.
    fn export_end(&mut self) {
        remove_stand_in_autoload();
    }

    fn export_file(&mut self, path: GString, _class: GString, _features: PackedStringArray) {
        if self.is_tool(&path.to_string()) {
            return self.base_mut().skip();
        }
        attempt("export", || {
            // They are no resources, so Godot would leave them out.
            for (path, data) in onnx::data_files(&path)? {
                self.base_mut().add_file(&path, &data, false);
            }
            Ok(())
        });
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
