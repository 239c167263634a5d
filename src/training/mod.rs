//! Training from examples.

mod class_losses;
mod figures;
mod held_out;
mod losses;
mod optimizers;
mod outbox;
mod scheduler;
mod spread;
mod trainer;

pub use figures::named;
pub use losses::{LatestLoss, MSELoss};
pub use scheduler::register_modes;
