//! What PPO's actor is trained on.

use noggin_core::kernels::Unary;
use noggin_core::nn::{Criterion, Loss};
use noggin_core::{Result, Tensor};

use crate::{ActionSpace, Kind};

/// Of the cost in `with_overshoot`, beside advantages that vary by 1.
const OVERSHOOT_WEIGHT: f64 = 0.5;
/// Keeps a ratio finite.
const MOST_LOG_RATIO: f32 = 20.0;

/// Eq. 7, negated, for one minibatch.
pub struct Surrogate {
    /// Its derivative by each decision's log-probability.
    pub slopes: Vec<f32>,
    pub loss: f64,
    pub kl: f64,
    pub clip_fraction: f64,
}

impl Surrogate {
    /// Each decision has the logarithm of its probability's ratio to the anchor and its advantage,
    /// and then its weight in `kl`.
    pub fn of(decisions: impl ExactSizeIterator<Item = ((f32, f32), f64)>, epsilon: f32) -> Self {
        let count = decisions.len() as f64;
        let (mut objective, mut kl, mut beyond) = (0.0, 0.0, 0.0);
        let slopes = Vec::from_iter(decisions.map(|((log_ratio, advantage), weight)| {
            let bounded = log_ratio.clamp(f32::NEG_INFINITY, MOST_LOG_RATIO);
            let ratio = bounded.exp();
            let (plain, clipped) =
                (ratio * advantage, ratio.clamp(1.0 - epsilon, 1.0 + epsilon) * advantage);
            objective += f64::from(plain.min(clipped));
            kl += weight * f64::from(ratio - 1.0 - bounded).max(0.0);
            beyond += f64::from((ratio - 1.0).abs() > epsilon);
            let is_flat = clipped < plain || bounded < log_ratio;
            if is_flat { 0.0 } else { -plain / count as f32 }
        }));
        Self { slopes, loss: -objective / count, kl: kl / count, clip_fraction: beyond / count }
    }
}

/// Adds a cost for means beyond the range of actions. The game gets most draws around such a mean
/// as the same clamped value, so nothing else would bring it back or narrow the draws.
pub fn with_overshoot(mut loss: Tensor, space: &ActionSpace, outputs: &Tensor) -> Result<Tensor> {
    for span in space.spans().filter(|span| span.kind == Kind::Continuous) {
        let means = outputs.narrow(1, span.output, span.size)?;
        let within = means.detach().unary(Unary::Clamp { low: -1.0, high: 1.0 })?;
        let weight = OVERSHOOT_WEIGHT * span.size as f64 / space.continuous_size() as f64;
        loss = loss.add(&Loss::MeanSquared.loss(&means, &within)?.scale(weight)?)?;
    }
    Ok(loss)
}
