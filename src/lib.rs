//! Noggin's Godot classes.

use godot::prelude::*;

struct NogginExtension;

// SAFETY: the classes follow gdext's rules for threads and do not outlive the engine.
#[gdextension]
unsafe impl ExtensionLibrary for NogginExtension {}
