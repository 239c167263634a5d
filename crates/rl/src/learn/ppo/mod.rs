//! Proximal policy optimization (Schulman et al. 2017, arXiv:1707.06347).

mod bonus;
mod coach;
pub(crate) mod groups;
pub(super) mod learner;
mod objective;
mod rescaling;
mod reuse;
pub(crate) mod rollout;
mod settings;
mod soap;

pub use settings::PpoSettings;
