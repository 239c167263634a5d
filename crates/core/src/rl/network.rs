//! Building and training the small networks that the algorithms share.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::formats::Archive;
use crate::nn::optimizer::{Method, Optimizer, Settings, clipping_factor};
use crate::nn::{Module, NamedTensors, Spec};
use crate::tensor::Gradients;
use crate::{DType, Result, Tensor, Variable, ensure, random};

pub const MAX_HIDDEN_LAYERS: usize = 16;
pub const MAX_HIDDEN_UNITS: usize = 2048;

pub fn check_architecture(hidden: &[usize], activation: &str) -> Result<()> {
    ensure!(
        hidden.len() <= MAX_HIDDEN_LAYERS
            && hidden.iter().all(|size| (1..=MAX_HIDDEN_UNITS).contains(size)),
        "net_arch is {hidden:?}; give up to {MAX_HIDDEN_LAYERS} sizes from 1 to {MAX_HIDDEN_UNITS}"
    );
    Spec::activation_named(activation).map(drop)
}

/// Dense layers with PyTorch's starting weights.
pub fn mlp(inputs: usize, hidden: &[usize], outputs: usize, activation: &Spec) -> Result<Module> {
    Module::mlp(&[&[inputs], hidden, &[outputs]].concat(), activation)
}

/// Gives an `mlp` orthogonal weights and no biases: a gain of √2, and `last_gain` in its last layer.
pub fn orthogonalized(model: Module, last_gain: f32) -> Result<Module> {
    let parameters = model.parameters()?;
    let (layers, _) = parameters.as_chunks::<2>();
    for (index, [weight, bias]) in layers.iter().enumerate() {
        let gain = if index + 1 == layers.len() { last_gain } else { std::f32::consts::SQRT_2 };
        let shape = weight.inspect(|weight| [weight.shape()[0], weight.shape()[1]]);
        weight.assign(&orthogonal(shape)?.scale(gain.into())?)?;
        bias.assign(&Tensor::scalar(0.0_f32)?)?;
    }
    Ok(model)
}

/// Gram-Schmidt on normal draws.
fn orthogonal([rows, columns]: [usize; 2]) -> Result<Tensor> {
    let (count, length) = (rows.min(columns), rows.max(columns));
    let mut generator = random::fork();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let vectors = Tensor::build(&[count, length], |values: &mut [f32]| {
        for index in 0..count {
            let (earlier, rest) = values.split_at_mut(index * length);
            let vector = &mut rest[..length];
            vector.fill_with(|| generator.sample(StandardNormal));
            for other in earlier.chunks_exact(length) {
                let overlap = dot(vector, other);
                vector.iter_mut().zip(other).for_each(|(own, other)| *own -= overlap * other);
            }
            let norm = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= norm);
        }
        Ok(())
    })?;
    if rows <= columns { Ok(vectors) } else { vectors.transpose() }
}

pub fn adam(parameters: Vec<Variable>, eps: f64) -> Result<Optimizer> {
    Optimizer::new(Method::Adam, parameters, Settings { eps, ..Settings::of(Method::Adam) })
}

/// The gradients of a loss whose derivative by each of some results is known, row by row.
pub fn backpropagate(results: &[(&Tensor, &[f32])]) -> Result<Gradients> {
    let inputs: Vec<_> = results.iter().map(|(result, _)| *result).collect();
    let slopes =
        results.iter().map(|(result, slope)| Tensor::from_slice(slope, result.shape()).map(Some));
    let slopes: Vec<_> = slopes.collect::<Result<_>>()?;
    let loss = Tensor::zeros(&[], DType::Float32)?;
    loss.with_derivative("loss", &inputs, move |_| Ok(slopes.clone())).gradients(1.0, false)
}

/// One step, with the norm of the optimizer's gradients clipped to `max_norm` unless that is 0.
pub fn descend(optimizer: &mut Optimizer, gradients: Gradients, max_norm: f64) -> Result<()> {
    let mut found = optimizer.pick(&gradients);
    // Leaves the gradients unshared, so that clipping copies nothing.
    drop(gradients);
    if max_norm > 0.0 {
        let squares = found.iter().flatten().map(Tensor::sum_of_squares).sum::<Result<f64>>()?;
        if let Some(factor) = clipping_factor(squares, max_norm)? {
            found.iter_mut().flatten().try_for_each(|gradient| gradient.scale_in_place(factor))?;
        }
    }
    optimizer.step_along(found)
}

pub fn save_model(archive: &mut Archive, prefix: &str, model: &Module) -> Result<()> {
    archive.put_model(prefix, model).map(drop)
}

pub fn save_optimizer(archive: &mut Archive, prefix: &str, optimizer: &Optimizer) -> Result<()> {
    let state = optimizer.state_dict()?.into_iter();
    archive.tensors.extend(state.map(|(key, tensor)| (format!("{prefix}{key}"), tensor)));
    Ok(())
}

/// The archive's tensors whose keys start with `prefix`, without it.
pub fn tensors_under(archive: &Archive, prefix: &str) -> NamedTensors {
    let tensors = archive.tensors.iter();
    tensors
        .filter_map(|(key, tensor)| Some((key.strip_prefix(prefix)?.into(), tensor.clone())))
        .collect()
}

/// The rows of `left`, each followed by the same row of `right`.
pub fn side_by_side(left: &[f32], right: &[f32], rows: usize) -> Vec<f32> {
    let mut joined = Vec::with_capacity(left.len() + right.len());
    for row in 0..rows {
        joined.extend_from_slice(super::experience::row_of(left, rows, row));
        joined.extend_from_slice(super::experience::row_of(right, rows, row));
    }
    joined
}

/// These rows of `values`, which are `width` wide.
pub fn gathered<T: Copy>(values: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    let mut picked = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|row| picked.extend_from_slice(&values[row * width..][..width]));
    picked
}

pub fn predicted(model: &Module, inputs: &[f32], rows: usize) -> Result<Vec<f32>> {
    let mut outputs = Vec::new();
    model.predict_into(inputs, rows, &mut outputs)?;
    Ok(outputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orthogonal_columns_have_unit_length_and_no_overlap() {
        let tall = random::using(random::seeded(1), || orthogonal([9, 4])).unwrap();
        let products = tall.transpose().unwrap().matmul(&tall).unwrap();
        assert!(products.all_close(&Tensor::eye(4).unwrap(), 0.0, 1e-5).unwrap());
    }
}
