//! Keeps a policy as it is while the scaling of its observations, or of its returns, moves.
//!
//! The scaling is a running mean, so without this an agent's aim would drift with that mean.

use std::iter::zip;

use noggin_core::nn::Module;
use noggin_core::{Result, Tensor};

use crate::policy::encoders::entities::context_size;
use crate::{Moments, Policy, Scaling, Shape};

/// The most that weights grow. An input whose spread grows more was mostly clipped before.
const MOST_GAIN: f64 = 2.0;

/// For each column: what was x under the earlier scaling is gain × new x + shift.
fn changes(earlier: &Moments, now: &Moments, shape: Shape) -> Vec<[f32; 2]> {
    let factors = zip(earlier.factors_for(shape), now.factors_for(shape));
    let change = |((old, new), (was, is)): ((f64, f64), (&f64, &f64))| {
        let gain = if new > 0.0 { (old / new).min(MOST_GAIN) } else { 1.0 };
        if earlier.count > 0 { [gain as f32, (gain * new * (is - was)) as f32] } else { [1.0, 0.0] }
    };
    zip(factors, zip(&earlier.mean, &now.mean)).map(change).collect()
}

/// Changes each layer that reads the observations, so that it gives what it gave with `earlier`.
/// Only a convolution's padding moves with the scaling.
pub fn compensate(policy: &Policy, earlier: &Scaling) -> Result<()> {
    let trunk = &policy.trunk;
    let Some(scaling) = &trunk.scaling else { return Ok(()) };
    let of_vectors = changes(&earlier.vectors, &scaling.vectors, Shape::Vector(0));
    let others = policy.critics.models.iter().chain(&trunk.memory);
    for model in others.chain([&policy.network()?.body]) {
        fold_into(model, &of_vectors)?;
    }
    let shapes =
        trunk.layout.places().map(|(_, shape, _)| shape).filter(|shape| shape.is_encoded());
    let moments = zip(&earlier.encoded, &scaling.encoded);
    for ((encoder, shape), (earlier, now)) in zip(zip(&trunk.encoders, shapes), moments) {
        let own = changes(earlier, now, shape);
        let all = match shape {
            Shape::Image(_) => own.repeat(trunk.n_stack),
            _ => [&of_vectors[..context_size(&trunk.layout)], &own].concat(),
        };
        fold_into(encoder, &all)?;
    }
    Ok(())
}

/// `changes` are those of the first inputs, or channels, of the model's first layer.
fn fold_into(model: &Module, changes: &[[f32; 2]]) -> Result<()> {
    let parameters = model.parameters()?;
    let bias = parameters.iter().find(|parameter| parameter.value().rank() == 1);
    let (Some(weight), Some(bias)) = (parameters.first(), bias) else { return Ok(()) };
    let (weights, offsets) = (weight.value(), bias.value());
    let &[outputs, inputs, ..] = weights.shape() else { return Ok(()) };
    let along_inputs = |which: usize| {
        let shape = &[1, inputs, 1, 1][..weights.rank().min(4)];
        Tensor::from_fn(shape, |at| changes.get(at).unwrap_or(&[1.0, 0.0])[which])?.beside(&weights)
    };
    let shifts =
        weights.mul(&along_inputs(1)?)?.sum_to(&[outputs, 1, 1, 1][..weights.rank().min(4)])?;
    bias.assign(&offsets.add(&shifts.reshape(&[outputs])?)?)?;
    weight.assign(&weights.mul(&along_inputs(0)?)?)
}

/// A critic's scale, moved towards these returns.
pub fn widened(scale: &Moments, returns: impl Iterator<Item = f32>) -> Moments {
    let mut scale = scale.clone();
    returns.for_each(|sum| scale.absorb(&[sum]));
    // Returns that hardly differ must not make the scale vanish.
    scale.variance[0] = scale.variance[0].max((0.1 * scale.mean[0]).powi(2));
    scale
}

/// Changes a critic's last layer so that its values stay in a new scale (van Hasselt et al. 2016,
/// arXiv:1602.07714).
pub fn keep_values(critic: &Module, old: &Moments, new: &Moments) -> Result<()> {
    if old.count > 0
        && let [.., weight, bias] = &critic.parameters()?[..]
    {
        let (ratio, shift) = (old.std(0) / new.std(0), (old.mean[0] - new.mean[0]) / new.std(0));
        weight.assign(&weight.value().scale(ratio)?)?;
        bias.assign(&bias.value().scale(ratio)?.shift(shift)?)?;
    }
    Ok(())
}
