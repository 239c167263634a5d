//! Getting more from each decision: an update also draws on the updates before it, so that a rare
//! mishap counts several times (Queeney et al. 2021, arXiv:2111.00072).

use noggin_core::{Result, Variable};

use super::PpoSettings;
use super::soap::Soap;
use crate::Policy;
use crate::experience::{Experience, Form};

/// The most earlier decisions for each new one.
const EARLIER_PER_NEW: usize = 3;
/// Half for the earlier decisions, and half for the new.
pub const MOST_BYTES: usize = 64 << 20;

pub struct Reuse {
    latest: Experience,
    /// Trains the critic's matrices.
    pub soap: Soap,
}

impl Reuse {
    /// What a trunk has learned, an opponent, a group's credit and a bonus would go out of date.
    pub fn suits(policy: &Policy, new: &Experience, settings: &PpoSettings) -> Result<bool> {
        Ok(settings.n_steps == 0
            && policy.trunk.parameters()?.is_empty()
            && !settings.league.self_play
            && new.ties.is_empty()
            && settings.curiosity + settings.imitation == 0.0
            && new.bytes() <= MOST_BYTES / 2)
    }

    /// `parameters` end with the critic's.
    pub fn new(policy: &Policy, parameters: &[Variable]) -> Result<Self> {
        let first = parameters.len() - policy.critics.models[0].parameters()?.len();
        Ok(Self { latest: Experience::new(Form::of(policy)), soap: Soap::new(parameters, first)? })
    }

    /// The earlier decisions, and then the new ones.
    pub fn join(&mut self, new: &Experience) -> Experience {
        self.latest.trim(EARLIER_PER_NEW * new.decisions(), MOST_BYTES / 2);
        self.latest.append(new);
        self.latest.clone()
    }
}
