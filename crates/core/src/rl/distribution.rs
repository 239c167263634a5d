//! From a network's outputs to actions, their probabilities, and the derivatives of those.

use rand::RngExt;
use rand_distr::StandardNormal;
use smallvec::SmallVec;

use super::{ActionSpace, Kind};
use crate::random::Generator;

/// ln √(2π).
pub const LOG_SQRT_TAU: f32 = 0.918_938_5;

pub type Row = SmallVec<[f32; 16]>;

fn options<'a>(scores: &'a [f32], allowed: &'a [u8]) -> impl Iterator<Item = (usize, f32)> + 'a {
    scores.iter().copied().enumerate().filter(|(index, _)| allowed.get(*index) != Some(&0))
}

/// The allowed option with the highest score. The first wins a tie.
pub fn best(scores: &[f32], allowed: &[u8]) -> usize {
    let best =
        options(scores, allowed).reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(index, _)| index)
}

/// Each option's probability; exactly 0 for a forbidden one.
pub fn softmax(logits: &[f32], allowed: &[u8], temperature: f32) -> Row {
    let top = logits[best(logits, allowed)];
    let mut shares = Row::from_elem(0.0, logits.len());
    for (index, logit) in options(logits, allowed) {
        shares[index] = ((logit - top) / temperature).exp();
    }
    let total: f32 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    shares
}

pub fn draw(probabilities: &[f32], generator: &mut Generator) -> usize {
    let (mut left, mut drawn) = (generator.random::<f32>(), 0);
    for (index, probability) in probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0) {
        (drawn, left) = (index, left - probability);
        if left < 0.0 {
            break;
        }
    }
    drawn
}

/// Appends an action that is as likely as any other allowed one.
pub fn draw_uniformly(
    space: &ActionSpace,
    mask: &[u8],
    generator: &mut Generator,
    out: &mut Vec<f32>,
) {
    for span in space.spans() {
        match span.kind {
            Kind::Continuous => {
                out.extend((0..span.size).map(|_| generator.random_range(-1.0..=1.0_f32)))
            }
            Kind::Discrete => {
                let alike = softmax(&Row::from_elem(0.0, span.size), span.allowed(mask), 1.0);
                out.push(draw(&alike, generator) as f32);
            }
        }
    }
}

fn ln(probability: f32) -> f32 {
    probability.max(f32::MIN_POSITIVE).ln()
}

/// Independent normal values and categorical choices, for one row of outputs.
pub struct Distribution<'a> {
    pub space: &'a ActionSpace,
    pub outputs: &'a [f32],
    /// One per continuous value. Without them, values are never sampled.
    pub log_std: &'a [f32],
    pub mask: &'a [u8],
}

/// What a loss gains per unit of an action's log-probability, and of the entropy.
pub struct Weights {
    pub log_probability: f32,
    pub entropy: f32,
}

impl Distribution<'_> {
    /// Values are not clamped. A temperature of 0 gives the most likely action.
    pub fn sample(&self, temperature: f32, generator: &mut Generator, action: &mut [f32]) {
        for span in self.space.spans() {
            let (outputs, action) = (span.of(self.outputs), &mut action[span.action..]);
            match span.kind {
                Kind::Continuous => {
                    action[..span.size].copy_from_slice(outputs);
                    let spreads = self.log_std.iter().skip(span.value).take(span.size);
                    for (value, log_std) in
                        action.iter_mut().zip(spreads).filter(|_| temperature > 0.0)
                    {
                        *value += temperature
                            * log_std.exp()
                            * generator.sample::<f32, _>(StandardNormal);
                    }
                }
                Kind::Discrete if temperature > 0.0 => {
                    let probabilities = softmax(outputs, span.allowed(self.mask), temperature);
                    action[0] = draw(&probabilities, generator) as f32;
                }
                Kind::Discrete => action[0] = best(outputs, span.allowed(self.mask)) as f32,
            }
        }
    }

    /// The action's log-probability, and the entropy.
    pub fn measure(&self, action: &[f32]) -> (f32, f32) {
        let (mut log_probability, mut entropy) = (0.0, 0.0);
        for span in self.space.spans() {
            let (outputs, action) = (span.of(self.outputs), &action[span.action..]);
            if span.kind == Kind::Discrete {
                let probabilities = softmax(outputs, span.allowed(self.mask), 1.0);
                log_probability += ln(probabilities[action[0] as usize]);
                entropy -= probabilities.iter().map(|&p| p * ln(p)).sum::<f32>();
                continue;
            }
            for ((mean, value), log_std) in
                outputs.iter().zip(action).zip(&self.log_std[span.value..])
            {
                let z = (value - mean) * (-log_std).exp();
                log_probability -= 0.5 * z * z + log_std + LOG_SQRT_TAU;
                entropy += 0.5 + log_std + LOG_SQRT_TAU;
            }
        }
        (log_probability, entropy)
    }

    /// The derivatives of `measure`, weighted: writes those by the outputs, and adds those by `log_std`.
    pub fn slopes(
        &self,
        action: &[f32],
        weights: Weights,
        of_outputs: &mut [f32],
        of_log_std: &mut [f32],
    ) {
        for span in self.space.spans() {
            let (outputs, action) = (span.of(self.outputs), &action[span.action..]);
            let slopes = &mut of_outputs[span.output..][..span.size];
            if span.kind == Kind::Discrete {
                let probabilities = softmax(outputs, span.allowed(self.mask), 1.0);
                let entropy = -probabilities.iter().map(|&p| p * ln(p)).sum::<f32>();
                for (slope, &p) in slopes.iter_mut().zip(&probabilities) {
                    *slope = -p * (weights.log_probability + weights.entropy * (ln(p) + entropy));
                }
                slopes[action[0] as usize] += weights.log_probability;
                continue;
            }
            for (index, slope) in slopes.iter_mut().enumerate() {
                let precision = (-self.log_std[span.value + index]).exp();
                let z = (action[index] - outputs[index]) * precision;
                *slope = weights.log_probability * z * precision;
                of_log_std[span.value + index] +=
                    weights.log_probability * (z * z - 1.0) + weights.entropy;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_match_finite_differences_in_a_masked_mixed_space() {
        let mut space = ActionSpace::default();
        space.add("choice", Kind::Discrete, 3).unwrap();
        space.add("values", Kind::Continuous, 2).unwrap();
        let (space, mask, action) = (&space, &[1, 0, 1], [2.0, 0.4, -1.3]);
        let loss = |all: [f32; 7]| {
            let (outputs, log_std) = all.split_at(5);
            let (log_probability, entropy) =
                Distribution { space, outputs, log_std, mask }.measure(&action);
            0.7 * log_probability - 0.3 * entropy
        };
        let (at, mut slopes) = ([0.2, 3.0, -0.5, 0.1, -0.6, -0.3, 0.2], [0.0; 7]);
        let ((outputs, log_std), (of_outputs, of_log_std)) =
            (at.split_at(5), slopes.split_at_mut(5));
        let weights = Weights { log_probability: 0.7, entropy: -0.3 };
        Distribution { space, outputs, log_std, mask }
            .slopes(&action, weights, of_outputs, of_log_std);
        for (index, slope) in slopes.into_iter().enumerate() {
            let moved =
                |by: f32| loss(std::array::from_fn(|i| at[i] + if i == index { by } else { 0.0 }));
            assert!(((moved(0.01) - moved(-0.01)) / 0.02 - slope).abs() < 1e-3, "{index}");
        }
    }
}
