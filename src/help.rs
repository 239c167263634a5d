//! The editor's help, which gdext makes of the `///` comments.

use godot::classes::{EditorInterface, Engine, GDScript};
use godot::prelude::*;

/// Hands the help to the tests and to the class reference. Godot has no way to read it.
#[derive(GodotClass)]
#[class(tool, init, internal)]
struct NogginHelp {}

#[godot_api]
impl NogginHelp {
    /// Returns one XML document for each class.
    #[func]
    fn pages() -> PackedStringArray {
        godot::docs::__gather_xml_docs().map(|xml| GString::from(&xml)).collect()
    }
}

/// Keeps a project's first `--import` from crashing as it exits.
///
/// On finding a new extension the editor reloads its help in a thread, whose last act is to queue a
/// call that uses the help. If the editor is quitting by then, that call comes after the help is
/// freed (godotengine/godot#111048). So wait for the thread while there is still a frame to run.
pub fn finish_loading_if_added_late() {
    let engine = Engine::singleton();
    if engine.is_editor_hint() && engine.get_main_loop().is_some() {
        Callable::from_fn("wait_for_help", |_| wait_for_help()).call_deferred(&[]);
    }
}

/// Any edit of the help waits for its thread, so this removes that of a script that has none.
fn wait_for_help() {
    let Some(mut scripts) = EditorInterface::singleton().get_script_editor() else { return };
    let mut script = GDScript::new_gd();
    script.set_source_code("extends Object");
    script.reload();
    if scripts.has_method("clear_docs_from_script") {
        scripts.call("clear_docs_from_script", vslice![script]);
    } else {
        scripts.update_docs_from_script(&script);
    }
}
