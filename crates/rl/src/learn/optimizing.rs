//! Gradient steps, and the tensors of a learner that a checkpoint holds.

use noggin_core::formats::Archive;
use noggin_core::kernels::{Binary, update_with};
use noggin_core::nn::optimizer::{Found, Method, Optimizer, Settings, clip_norm};
use noggin_core::nn::{Module, NamedTensors};
use noggin_core::tensor::no_grad;
use noggin_core::{Result, Tensor, Variable};

pub fn adam(parameters: Vec<Variable>, eps: f64) -> Result<Optimizer> {
    Optimizer::new(Method::Adam, parameters, Settings { eps, ..Settings::of(Method::Adam) })
}

/// One step down `loss`, with the norm of the gradients clipped to `max_norm` unless that is 0.
pub fn descend(optimizer: &mut Optimizer, loss: &Tensor, rate: f64, max_norm: f64) -> Result<()> {
    descend_along(optimizer, clipped_gradients(optimizer, loss, max_norm)?, rate)
}

pub fn clipped_gradients(optimizer: &Optimizer, loss: &Tensor, max_norm: f64) -> Result<Found> {
    // The gradients are dropped here, so that clipping copies nothing.
    let mut found = optimizer.pick(&loss.gradients(1.0, false)?);
    if max_norm > 0.0 {
        clip_norm(&mut found, max_norm)?;
    }
    Ok(found)
}

pub fn descend_along(optimizer: &mut Optimizer, found: Found, rate: f64) -> Result<()> {
    optimizer.configure(|adam| adam.learning_rate = rate)?;
    optimizer.step_along(found)
}

/// Moves `target` a share `tau` of the way to `source`, of which it is a duplicate, as if the outputs
/// of that were multiplied by `gain`.
pub fn follow(target: &Module, source: &Module, tau: f64, gain: f64) -> Result<()> {
    let pairs = target.parameters()?.into_iter().zip(source.parameters()?);
    pairs.rev().enumerate().try_for_each(|(from_last, (own, theirs))| {
        let (tau, gain) = (tau as f32, if from_last < 2 { gain as f32 } else { 1.0 });
        own.update(|own| {
            if !own.is_on_host() {
                let weights = [1.0 - tau, tau * gain, 0.0].map(f64::from);
                return Tensor::combine(Binary::Add, [own, &theirs.value()], None, weights)
                    .map(|mixed| *own = mixed);
            }
            let theirs = theirs.value().arranged_like(own)?;
            update_with(own.values_mut::<f32>()?, theirs.values(), move |own, theirs| {
                own + tau * (gain * theirs - own)
            });
            Ok(())
        })
    })
}

/// A model's outputs for the rows of `inputs`, by its fastest way and with no graph.
pub fn predicted(model: &Module, inputs: &Tensor) -> Result<Tensor> {
    if !inputs.is_on_host() {
        return no_grad(|| model.forward_batch(inputs));
    }
    let (rows, mut outputs) = (inputs.shape()[0], Vec::new());
    model.predict_into(inputs.row_major()?.values(), rows, &mut outputs)?;
    Tensor::from_slice(&outputs, &[rows, outputs.len() / rows])
}

/// A tensor with one value in each row.
pub fn column(values: impl ExactSizeIterator<Item = f32>) -> Result<Tensor> {
    Tensor::build(&[values.len(), 1], |out: &mut [f32]| {
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
        Ok(())
    })
}

/// A state dict with `prefix` before its keys.
pub fn prefixed(
    prefix: &str,
    state: Vec<(String, Tensor)>,
) -> impl Iterator<Item = (String, Tensor)> {
    state.into_iter().map(move |(key, tensor)| (format!("{prefix}{key}"), tensor))
}

/// The reverse of `prefixed`.
pub fn tensors_under(archive: &Archive, prefix: &str) -> NamedTensors {
    let tensors = archive.tensors.iter();
    tensors
        .filter_map(|(key, tensor)| Some((key.strip_prefix(prefix)?.into(), tensor.clone())))
        .collect()
}
