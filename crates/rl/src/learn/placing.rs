//! Which device a policy learns on.

use std::ops::Range;

use noggin_core::device::Choice;
use noggin_core::{Device, Result};

use crate::Policy;
use crate::experience::Experience;

/// For `Choice::Auto`, it times a copy of the policy on `batch_size` decisions of the experience.
pub fn device_for(
    choice: Choice,
    policy: &Policy,
    experience: &Experience,
    batch_size: usize,
) -> Result<Device> {
    choice.open(|device| {
        let rows = Vec::from_iter(experience.trajectories().flatten().take(batch_size));
        let runs: Vec<Range<usize>> =
            rows.iter().cycle().take(batch_size).map(|row| *row..row + 1).collect();
        let mut copy = policy.duplicate()?;
        copy.move_to(device)?;
        Ok(move || {
            let body = &copy.network()?.body;
            let loss = body.forward_batch(&copy.trunk.unroll(experience, &runs)?)?.sum_all()?;
            loss.gradients(1.0, false)?;
            loss.item().map(drop)
        })
    })
}
