//! ONNX files: the `OnnxModel` class, and how Godot loads and exports them.

mod export_plugin;
mod loading;
mod model;

pub use loading::{register_loader, unregister_loader};
pub use model::OnnxModel;
