//! Stands in for G-Mind's extension, which claims the class name `Dense` as Noggin does.

#[path = "../../../src/late_binding.rs"]
mod late_binding;

use godot::prelude::*;

struct RivalExtension;

// SAFETY: the one class holds no state.
#[gdextension(entry_symbol = start_gdext)]
unsafe impl ExtensionLibrary for RivalExtension {}

#[derive(GodotClass)]
#[class(init)]
struct Dense {}

#[godot_api]
impl Dense {
    /// Lets a test see whose `Dense` the engine has.
    #[func]
    fn is_rival() -> bool {
        true
    }
}
