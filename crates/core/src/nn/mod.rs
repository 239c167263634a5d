//! Layers, losses, optimizers and fitting.

mod breed;
mod chain;
pub mod fit;
mod layer;
mod loss;
mod module;
pub mod optimizer;
mod plan;
mod plateau;
pub mod publication;
mod scaler;
mod spec;
mod state;
mod summary;

pub use loss::{Criterion, Loss};
pub use module::{Body, CustomLayer, Module, Observer};
pub use plan::{evaluating, is_evaluating, row_width};
pub use plateau::Plateau;
pub use scaler::Scaling;
pub use spec::Spec;
pub use state::NamedTensors;
