//! What exists only for G-Mind's users.

mod activations;
mod dense;
mod file;
mod grad_funcs;
mod history;
mod latest;
mod loss;
mod scaler;
mod script_layer;

pub use activations::initialize_activation;
pub use dense::DensePart;
pub use file::{DEFAULT_PATH, decode, encode};
pub use grad_funcs::{clear_grad_funcs, reshape_keeping_history, set_grad_funcs};
pub use history::{History, Passed, forward_with_history, with_history};
pub use latest::{Side, forward_either, latest, set_latest, watch};
pub use loss::LatestLoss;
pub use scaler::{scaler_limit, set_scaler_range};
pub use script_layer::{SelfTrained, forward_script_layer, takes_packed_arrays};
