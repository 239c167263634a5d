//! The one op that the algorithms add to the core's: log-probability and entropy, in one pass.

use std::iter::zip;

use noggin_core::kernels::Unary;
use noggin_core::{Result, Tensor};

use super::distribution::{LOG_SQRT_TAU, best};
use crate::{ActionSpace, Kind};

/// Each is a column with a row for each decision.
pub struct Likelihood {
    pub log_probability: Tensor,
    pub entropy: Tensor,
}

/// One result of the op, with each row's derivatives by that row's outputs and by `log_std`.
struct Linearized {
    values: Vec<f32>,
    by_outputs: Vec<f32>,
    by_log_std: Vec<f32>,
}

impl Linearized {
    fn new(space: &ActionSpace, rows: usize) -> Self {
        let zeros = |width| vec![0.0; rows * width];
        Self {
            values: zeros(1),
            by_outputs: zeros(space.output_size()),
            by_log_std: zeros(space.continuous_size()),
        }
    }

    fn record(self, name: &'static str, outputs: &Tensor, log_std: &Tensor) -> Result<Tensor> {
        let rows = self.values.len();
        let result = Tensor::from_slice(&self.values, &[rows, 1])?;
        Ok(result.with_derivative(name, &[outputs, log_std], move |gradient| {
            let gradient = gradient.row_major()?;
            let chained = |slopes: &[f32]| {
                let width = slopes.len() / rows;
                let product = |out: &mut [f32]| {
                    let pairs = zip(out.chunks_exact_mut(width), slopes.chunks_exact(width));
                    for ((out, slopes), factor) in pairs.zip(gradient.values::<f32>()) {
                        zip(out, slopes).for_each(|(out, slope)| *out = slope * factor);
                    }
                    Ok(())
                };
                (width > 0).then(|| Tensor::build(&[rows, width], product)).transpose()
            };
            Ok(vec![chained(&self.by_outputs)?, chained(&self.by_log_std)?])
        }))
    }
}

impl Likelihood {
    /// Of independent normal values and categorical choices. `decisions` gives each row's mask, in
    /// which 0 forbids an option, and its action.
    pub fn of<'a>(
        space: &ActionSpace,
        outputs: &Tensor,
        log_std: &Tensor,
        decisions: impl Iterator<Item = (&'a [f32], &'a [f32])>,
    ) -> Result<Self> {
        if !outputs.is_on_host() {
            return Self::by_ordinary_ops(space, outputs, log_std, decisions);
        }
        let (rows, flat) = (outputs.shape()[0], outputs.row_major()?);
        let (flat, log_stds) = (flat.values::<f32>(), log_std.values::<f32>());
        let precisions: Vec<_> = log_stds.iter().map(|log_std| (-log_std).exp()).collect();
        let (mut log, mut entropy) = (Linearized::new(space, rows), Linearized::new(space, rows));
        let mut allowed = Vec::new();
        for (row, (mask, action)) in decisions.enumerate() {
            for span in space.spans() {
                let start = row * space.output_size() + span.output;
                let (place, action) = (start..start + span.size, &action[span.action..]);
                let (own, slopes) = (&flat[place.clone()], &mut log.by_outputs[place.clone()]);
                if span.kind == Kind::Discrete {
                    allowed.clear();
                    allowed.extend(mask[span.mask..][..span.size].iter().map(|flag| *flag as u8));
                    let slopes = [slopes, &mut entropy.by_outputs[place]];
                    let results = categorical(own, &allowed, action[0] as usize, slopes);
                    log.values[row] += results[0];
                    entropy.values[row] += results[1];
                    continue;
                }
                for (index, value) in (span.value..span.value + span.size).enumerate() {
                    let z = (action[index] - own[index]) * precisions[value];
                    log.values[row] -= 0.5 * z * z + log_stds[value] + LOG_SQRT_TAU;
                    entropy.values[row] += 0.5 + log_stds[value] + LOG_SQRT_TAU;
                    slopes[index] = z * precisions[value];
                    log.by_log_std[row * log_stds.len() + value] = z * z - 1.0;
                }
            }
        }
        entropy.by_log_std.fill(1.0);
        Ok(Self {
            log_probability: log.record("log_probability", outputs, log_std)?,
            entropy: entropy.record("entropy", outputs, log_std)?,
        })
    }

    /// The same for any device.
    fn by_ordinary_ops<'a>(
        space: &ActionSpace,
        outputs: &Tensor,
        log_std: &Tensor,
        decisions: impl Iterator<Item = (&'a [f32], &'a [f32])>,
    ) -> Result<Self> {
        let (rows, (masks, actions)): (_, (Vec<_>, Vec<_>)) =
            (outputs.shape()[0], decisions.unzip());
        let masks = Tensor::from_slice(&masks.concat(), &[rows, space.mask_size()])?;
        let actions = Tensor::from_slice(&actions.concat(), &[rows, space.action_size()])?;
        let zeros = outputs.full_beside(&[rows, 1], 0.0)?;
        let (mut log_probability, mut entropy) = (zeros.clone(), zeros);
        for span in space.spans() {
            let own = outputs.narrow(1, span.output, span.size)?;
            let (log, surprises) = if span.kind == Kind::Discrete {
                let allowed = masks.narrow(1, span.mask, span.size)?.beside(outputs)?;
                // Not infinite, since it is multiplied by its probability of 0.
                let logs = Tensor::select(&allowed, &own, &own.number(-1e30)?)?.log_softmax(1)?;
                let surprises = logs.unary(Unary::Exp)?.mul(&logs)?.neg()?;
                (logs.gather(1, &actions.narrow(1, span.action, 1)?)?, surprises)
            } else {
                let log_std = log_std.narrow(0, span.value, span.size)?.beside(outputs)?;
                let taken = actions.narrow(1, span.action, span.size)?.beside(outputs)?;
                let z = taken.sub(&own)?.div(&log_std.unary(Unary::Exp)?)?;
                let base = log_std.shift(LOG_SQRT_TAU.into())?;
                (z.square()?.scale(-0.5)?.sub(&base)?, base.shift(0.5)?.expand(own.shape())?)
            };
            log_probability = log_probability.add(&log.sum_to(&[rows, 1])?)?;
            entropy = entropy.add(&surprises.sum_to(&[rows, 1])?)?;
        }
        Ok(Self { log_probability, entropy })
    }
}

/// The log-probability of `taken` and the entropy. Writes their derivatives by the logits over zeros.
fn categorical(logits: &[f32], allowed: &[u8], taken: usize, slopes: [&mut [f32]; 2]) -> [f32; 2] {
    let [of_log, of_entropy] = slopes;
    let top = logits[best(logits, allowed)];
    let options = || (0..logits.len()).filter(|option| allowed[*option] != 0);
    let (mut total, mut weighted) = (0.0, 0.0);
    for option in options() {
        let weight = (logits[option] - top).exp();
        (total, weighted) = (total + weight, weighted + weight * (logits[option] - top));
        of_log[option] = weight;
    }
    let (log_total, mean) = (total.ln(), weighted / total);
    for option in options() {
        let probability = of_log[option] / total;
        of_log[option] = -probability;
        of_entropy[option] = probability * (mean - (logits[option] - top));
    }
    of_log[taken] += 1.0;
    [logits[taken] - top - log_total, log_total - mean]
}

#[cfg(test)]
mod tests {
    use noggin_core::Variable;

    use super::*;

    #[test]
    fn derivatives_match_finite_differences_in_a_masked_mixed_space() {
        let mut space = ActionSpace::default();
        space.add("choice", Kind::Discrete, 3).unwrap();
        space.add("values", Kind::Continuous, 2).unwrap();
        let decisions = [([1.0, 0.0, 1.0], [2.0, 0.4, -1.3]), ([1.0; 3], [1.0, -0.2, 0.9])];
        let loss = |all: &Tensor| -> Result<Tensor> {
            let (outputs, log_std) = (all.narrow(0, 0, 10)?, all.narrow(0, 10, 2)?);
            let rows = decisions.iter().map(|(mask, action)| (&mask[..], &action[..]));
            let outputs = outputs.reshape(&[2, 5])?;
            let found = Likelihood::of(&space, &outputs, &log_std, rows.clone())?;
            let plain = Likelihood::by_ordinary_ops(&space, &outputs, &log_std, rows)?;
            assert!(plain.log_probability.all_close(&found.log_probability, 0.0, 1e-5)?);
            assert!(plain.entropy.all_close(&found.entropy, 0.0, 1e-5)?);
            let weights = Tensor::from_slice(&[0.7_f32, -1.1], &[2, 1])?;
            found
                .log_probability
                .mul(&weights)?
                .add(&found.entropy.square()?.scale(0.1)?)?
                .sum_all()
        };
        let at = [0.2_f32, 3.0, -0.5, 0.1, -0.6, 1.0, 0.3, -0.4, 0.5, 0.0, -0.3, 0.2];
        let leaf = Variable::parameter(&Tensor::vector(&at).unwrap(), true);
        let gradients = loss(&leaf.get()).unwrap().gradients(1.0, false).unwrap();
        for (index, slope) in
            gradients.of(&leaf).unwrap().to_vec::<f64>().unwrap().iter().enumerate()
        {
            let moved = |by: f32| {
                let mut point = at;
                point[index] += by;
                loss(&Tensor::vector(&point).unwrap()).unwrap().item().unwrap()
            };
            assert!(((moved(0.01) - moved(-0.01)) / 0.02 - slope).abs() < 1e-3, "{index}");
        }
    }
}
