//! Noggin's Godot classes. Each converts its arguments, calls the core and reports.
//!
//! Every method takes `&self` and classes lock what they change, so that threads and callbacks
//! can call in at any time. No lock is held while a script runs.

mod agents;
mod command_line;
mod controls;
mod convert;
mod debugger;
mod editor;
mod evolution;
mod export;
mod files;
mod gmind;
mod habits;
mod help;
mod late_binding;
mod layers;
mod lent;
mod noggin;
mod onnx;
mod panels;
mod properties;
mod renderer;
mod report;
mod resource_formats;
mod script;
mod sensors;
mod sequential;
mod settings;
mod table;
mod tensor;
mod tensor_object;
mod training;
mod workers;

use godot::init::InitStage;
use godot::prelude::*;

struct NogginExtension;

// SAFETY: the library's threads are joined before it is unloaded.
#[gdextension(entry_symbol = start_gdext)]
unsafe impl ExtensionLibrary for NogginExtension {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            report::attempt("NOGGIN_KERNEL", noggin_core::kernels::Isa::check_request);
            files::have_the_browser_keep_them();
            training::register_modes();
            resource_formats::register();
            onnx::register_loader();
            debugger::attach();
        }
        if stage == InitStage::Editor {
            help::finish_loading_if_added_late();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            noggin_core::job::stop_all_jobs();
            resource_formats::unregister();
            onnx::unregister_loader();
            noggin_onnx::shut_down();
            noggin_core::threads::shut_down();
            noggin_core::device::shut_down();
        }
    }
}
