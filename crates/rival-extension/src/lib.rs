//! Stands in for G-Mind's extension, which claims the class name `Dense` as Noggin does.

use godot::prelude::*;

struct RivalExtension;

// SAFETY: the one class holds no state.
#[gdextension]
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
