//! Proximal policy optimization (Schulman et al. 2017, arXiv:1707.06347).

mod bonus;
mod coach;
pub(crate) mod groups;
pub(super) mod learner;
mod objective;
mod rescaling;
pub(crate) mod rollout;
mod settings;

pub use settings::PpoSettings;
