//! Layers, losses, optimizers and fitting.

mod breed;
mod chain;
mod confusion;
pub mod fit;
mod layer;
pub mod layers;
mod loss;
mod module;
mod moving;
pub mod onnx;
pub mod optimizer;
mod plan;
mod plateau;
pub mod publication;
mod quantized;
mod scaler;
mod sequences;
mod shape;
mod spec;
mod state;
mod summary;
mod weighted_loss;

pub use confusion::Confusion;
pub use layer::{Context, Family, Layer, Slot};
pub use loss::{Criterion, Loss};
pub use module::{Body, CustomLayer, Module, Observer};
pub use plan::{evaluating, is_evaluating, row_width};
pub use plateau::Plateau;
pub(crate) use quantized::Rounded;
pub use scaler::Scaling;
pub use shape::{Shape, Takes, value_count};
pub use spec::Spec;
pub use state::NamedTensors;
pub use weighted_loss::WeightedLoss;
