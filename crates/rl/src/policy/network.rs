//! The shape and the starting weights of a new policy's networks.

use std::iter::{Sum, zip};

use noggin_core::nn::{Module, Spec};
use noggin_core::{Result, Tensor, ensure, random};
use num_traits::Float;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::MAX_STACK;

const MAX_HIDDEN_LAYERS: usize = 16;
const MAX_HIDDEN_UNITS: usize = 2048;

/// The settings that every algorithm has, and that shape a new policy only. Checkpoints hold these
/// names, so they must not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkSettings {
    pub net_arch: Vec<usize>,
    pub activation_fn: String,
    pub memory_size: usize,
    pub normalize_observations: bool,
    #[serde(default = "unstacked")]
    pub n_stack: usize,
}

pub(super) fn unstacked() -> usize {
    1
}

impl NetworkSettings {
    pub fn new(net_arch: &[usize], activation_fn: &str) -> Self {
        Self {
            net_arch: net_arch.into(),
            activation_fn: activation_fn.into(),
            memory_size: 0,
            normalize_observations: true,
            n_stack: 1,
        }
    }

    pub fn check(&self) -> Result<()> {
        let hidden = &self.net_arch;
        ensure!(
            hidden.len() <= MAX_HIDDEN_LAYERS
                && hidden.iter().all(|size| (1..=MAX_HIDDEN_UNITS).contains(size)),
            "net_arch is {hidden:?}; give up to {MAX_HIDDEN_LAYERS} sizes from 1 to {MAX_HIDDEN_UNITS}"
        );
        ensure!(
            self.memory_size <= MAX_HIDDEN_UNITS,
            "memory_size is {}; it must be from 0 to {MAX_HIDDEN_UNITS}",
            self.memory_size
        );
        ensure!(
            (1..=MAX_STACK).contains(&self.n_stack),
            "n_stack is {}; it must be from 1 to {MAX_STACK}",
            self.n_stack
        );
        Spec::activation_named(&self.activation_fn).map(drop)
    }

    /// Dense layers with PyTorch's starting weights.
    pub(crate) fn mlp(&self, inputs: usize, outputs: usize) -> Result<Module> {
        let sizes = [&[inputs], &self.net_arch[..], &[outputs]].concat();
        Module::mlp(&sizes, &Spec::activation_named(&self.activation_fn)?)
    }
}

/// Gives dense layers and convolutions orthogonal weights and no biases: a gain of √2, and `last_gain` in its last layer.
pub fn orthogonalized(model: Module, last_gain: f32) -> Result<Module> {
    let parameters = model.parameters()?;
    let (layers, _) = parameters.as_chunks::<2>();
    for (index, [weight, bias]) in layers.iter().enumerate() {
        let gain = if index + 1 == layers.len() { last_gain } else { std::f32::consts::SQRT_2 };
        let old = weight.value();
        let matrix = orthogonal([old.shape()[0], old.count() / old.shape()[0]])?;
        weight.assign(&matrix.scale(gain.into())?.reshape(old.shape())?)?;
        bias.assign(&Tensor::scalar(0.0_f32)?)?;
    }
    Ok(model)
}

/// Gram and Schmidt's way, on rows of `length`.
pub fn orthonormalize<T: Float + Sum>(rows: &mut [T], length: usize) {
    let dot = |a: &[T], b: &[T]| zip(a, b).map(|(a, b)| *a * *b).sum::<T>();
    for start in (0..rows.len()).step_by(length) {
        let (done, row) = rows[..start + length].split_at_mut(start);
        for other in done.chunks_exact(length) {
            let shared = dot(row, other);
            zip(&mut *row, other).for_each(|(own, other)| *own = *own - shared * *other);
        }
        let norm = dot(row, row).sqrt().max(T::min_positive_value());
        row.iter_mut().for_each(|own| *own = *own / norm);
    }
}

fn orthogonal([rows, columns]: [usize; 2]) -> Result<Tensor> {
    let (count, length) = (rows.min(columns), rows.max(columns));
    let mut generator = random::fork();
    let vectors = Tensor::build(&[count, length], |values: &mut [f32]| {
        values.fill_with(|| generator.sample(StandardNormal));
        orthonormalize(values, length);
        Ok(())
    })?;
    if rows <= columns { Ok(vectors) } else { vectors.transpose() }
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
