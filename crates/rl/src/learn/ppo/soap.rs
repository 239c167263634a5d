//! SOAP: Adam along the axes in which a matrix's gradients are uncorrelated (Vyas et al. 2024,
//! arXiv:2409.11321). A critic then learns rare outcomes, such as a crash, in far fewer steps.

use std::iter::zip;

use noggin_core::nn::optimizer::{Found, Method, Optimizer, Settings};
use noggin_core::{Result, Tensor, Variable};

use crate::learn::optimizing::descend_along;
use crate::policy::orthonormalize;

/// Turning a larger matrix would take longer than working out its gradient.
const LONGEST_SIDE: usize = 128;
const STEPS_PER_SAMPLE: usize = 4;
const STEPS_PER_TURN: usize = 64;
/// The share of a covariance that is left after each sample.
const MEMORY: f64 = 0.97;
/// Beside variances that add up to 1. It keeps the axes in which nothing varies where they are.
const RIDGE: f32 = 1e-5;

/// The rows of a matrix, or its columns.
struct Side {
    covariance: Tensor,
    /// One in each row, close to the eigenvectors of `covariance`.
    axes: Tensor,
}

impl Side {
    fn new(size: usize) -> Result<Self> {
        let axes = Tensor::eye(size)?;
        Ok(Self { covariance: axes.zeros_like()?, axes })
    }

    fn absorb(&mut self, samples: &Tensor) -> Result<()> {
        let product = samples.matmul(&samples.transpose()?)?;
        self.covariance = self.covariance.scale(MEMORY)?.add(&product)?;
        Ok(())
    }

    /// One step of orthogonal iteration. Unlike an exact solver, it keeps each axis in its place
    /// and with its sign, so that Adam's averages still hold.
    fn turn(&mut self) -> Result<()> {
        let (size, covariance) = (self.axes.shape()[0], self.covariance.flat::<f32>()?);
        let covariance = covariance.values::<f32>();
        let total = covariance.iter().step_by(size + 1).sum::<f32>().max(f32::MIN_POSITIVE);
        let steadied = Tensor::from_fn(&[size, size], |at| {
            covariance[at] / total + RIDGE * f32::from(at % (size + 1) == 0)
        })?;
        let mut axes = self.axes.matmul(&steadied)?.to_vec::<f64>()?;
        orthonormalize(&mut axes, size);
        Tensor::from_fn(&[size, size], |at| axes[at] as f32).map(|axes| self.axes = axes)
    }
}

struct Matrix {
    /// Among the gradients that `Soap::take` is given.
    place: usize,
    weights: Variable,
    rows: Side,
    columns: Side,
}

/// It settles within a few dozen steps, so checkpoints need not hold it.
pub struct Soap {
    matrices: Vec<Matrix>,
    /// Its parameters are each matrix's step along the axes, and 0 between steps.
    adam: Optimizer,
    steps: usize,
}

impl Soap {
    /// For the small matrices among `parameters` from the place `first` on.
    pub fn new(parameters: &[Variable], first: usize) -> Result<Self> {
        let (mut matrices, mut changes) = (Vec::new(), Vec::new());
        for (place, weights) in parameters.iter().enumerate().skip(first) {
            let value = weights.value();
            if let &[rows @ ..=LONGEST_SIDE, columns @ ..=LONGEST_SIDE] = value.shape()
                && value.is_on_host()
            {
                changes.push(Variable::parameter(&value.zeros_like()?, true));
                let (rows, columns) = (Side::new(rows)?, Side::new(columns)?);
                matrices.push(Matrix { place, weights: weights.clone(), rows, columns });
            }
        }
        let settings = Settings { beta2: 0.99, eps: 1e-6, ..Settings::of(Method::Adam) };
        Ok(Self { matrices, adam: Optimizer::new(Method::Adam, changes, settings)?, steps: 0 })
    }

    /// Steps its own matrices, and takes their gradients out of `found`.
    pub fn take(&mut self, found: &mut Found, rate: f64) -> Result<()> {
        let mut turned = Found::new();
        for Matrix { place, rows, columns, .. } in &mut self.matrices {
            let Some(gradient) = found[*place].take() else {
                turned.push(None);
                continue;
            };
            if self.steps.is_multiple_of(STEPS_PER_SAMPLE) {
                rows.absorb(&gradient)?;
                columns.absorb(&gradient.transpose()?)?;
            }
            if self.steps.is_multiple_of(STEPS_PER_TURN) {
                rows.turn()?;
                columns.turn()?;
            }
            turned.push(Some(rows.axes.matmul(&gradient)?.matmul(&columns.axes.transpose()?)?));
        }
        self.steps += 1;
        descend_along(&mut self.adam, turned, rate)?;
        for (Matrix { weights, rows, columns, .. }, change) in
            zip(&self.matrices, self.adam.parameters())
        {
            let back = rows.axes.transpose()?.matmul(&change.value())?.matmul(&columns.axes)?;
            weights.assign(&weights.value().add(&back)?)?;
            change.assign(&Tensor::scalar(0.0_f32)?)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use noggin_core::nn::{Criterion, Loss};
    use noggin_core::random;
    use rand::RngExt;

    use super::*;
    use crate::learn::optimizing::{adam, clipped_gradients};

    fn noise(shape: &[usize], seed: u64) -> Tensor {
        let mut generator = random::seeded(seed);
        let values = (0..shape.iter().product()).map(|_| generator.random_range(-1.0_f32..1.0));
        Tensor::from_slice(&Vec::from_iter(values), shape).unwrap()
    }

    #[test]
    fn the_axes_become_orthonormal_eigenvectors_even_of_a_singular_covariance() -> Result<()> {
        let mut side = Side::new(6)?;
        side.turn()?;
        assert_eq!(side.axes.to_vec::<f32>()?, Tensor::eye(6)?.to_vec::<f32>()?);
        side.absorb(&noise(&[6, 3], 1))?;
        (0..200).try_for_each(|_| side.turn())?;
        let (axes, back) = (&side.axes, side.axes.transpose()?);
        let products = axes.matmul(&back)?.to_vec::<f32>()?;
        let covariance = axes.matmul(&side.covariance)?.matmul(&back)?.to_vec::<f32>()?;
        for (at, (product, covariance)) in zip(products, covariance).enumerate() {
            assert!((product - f32::from(at % 7 == 0)).abs() < 1e-5, "{at}: {product}");
            assert_eq!(covariance.abs() > 1e-3, [0, 7, 14].contains(&at), "{at}: {covariance}");
        }
        Ok(())
    }

    #[test]
    fn it_fits_inputs_that_are_nearly_alike_far_sooner_than_adam() -> Result<()> {
        let inputs = noise(&[64, 1], 1).add(&noise(&[64, 8], 2).scale(0.03)?)?;
        let targets = inputs.matmul(&noise(&[8, 4], 3))?;
        let error = |first: usize| {
            let weights = [Variable::parameter(&targets.narrow(0, 0, 8)?.zeros_like()?, true)];
            let (mut soap, mut adam) = (Soap::new(&weights, first)?, adam(weights.to_vec(), 1e-8)?);
            let loss = || Loss::MeanSquared.loss(&inputs.matmul(&weights[0].get())?, &targets);
            for _ in 0..600 {
                let mut found = clipped_gradients(&adam, &loss()?, 0.0)?;
                soap.take(&mut found, 0.01)?;
                descend_along(&mut adam, found, 0.01)?;
            }
            loss()?.item()
        };
        let (with_soap, with_adam) = (error(0)?, error(1)?);
        assert!(with_soap < with_adam / 10.0, "{with_soap} against {with_adam}");
        Ok(())
    }

    #[test]
    fn it_leaves_vectors_and_large_matrices_to_others() -> Result<()> {
        let values = [&[4, 4][..], &[4], &[4, LONGEST_SIDE + 1], &[4, LONGEST_SIDE]];
        let values = values.map(|shape| noise(shape, 1));
        let parameters = values.each_ref().map(|value| Variable::parameter(value, true));
        let mut found = Found::from_iter(values.map(Some));
        Soap::new(&parameters, 1)?.take(&mut found, 0.01)?;
        assert!(found.iter().map(Option::is_some).eq([true, true, true, false]));
        Ok(())
    }
}
