//! What is done to gradients without an optimizer: clipping, and a plain step.

use smallvec::SmallVec;

use super::{Method, Settings, Slot, check_finite, pending_gradients};
use crate::kernels::{Binary, Element, Unary, reduce, update};
use crate::tensor::gpu;
use crate::{DType, Result, Tensor, Variable, ensure, with_real};

impl Tensor {
    pub fn sum_of_squares(&self) -> Result<f64> {
        if !self.has_float_kernels() {
            return self
                .detach()
                .unary(Unary::Abs)?
                .on_host()?
                .converted(DType::Float64)?
                .sum_of_squares();
        }
        let sum = with_real!(self.dtype(), T => reduce::sum_of_squares::<T>(self.as_dense()?.values()).as_f64());
        // Large gradients are the ones to clip, and their squares can pass the range of f32.
        match sum.is_infinite() && self.dtype() == DType::Float32 {
            true => self.converted(DType::Float64)?.sum_of_squares(),
            false => Ok(sum),
        }
    }

    /// Multiplies a float tensor. Records nothing.
    pub fn scale_in_place(&mut self, factor: f64) -> Result<()> {
        if self.dtype().has_fractions() && !self.has_float_kernels() {
            return self.detach().scale(factor).map(|scaled| *self = scaled);
        }
        with_real!(self.dtype(), T => update(self.values_mut::<T>()?, move |value| value * factor as T));
        Ok(())
    }
}

/// The sum of the squares of all pending gradients.
pub fn squared_gradient_norm(parameters: &[Variable]) -> Result<f64> {
    let gradients = parameters.iter().filter_map(Variable::pending_grad).map(|grad| grad.value());
    let gradients: SmallVec<[Tensor; 8]> = gradients.collect();
    match remote_squares(gradients.iter())?.map(|sum| sum.item()).transpose()? {
        Some(sum) if sum.is_finite() => Ok(sum),
        _ => gradients.iter().map(Tensor::sum_of_squares).sum(),
    }
}

/// The sum of all their squares, if they are 32-bit floats on one GPU.
fn remote_squares<'a>(gradients: impl Iterator<Item = &'a Tensor>) -> Result<Option<Tensor>> {
    let mut flat: Vec<Tensor> = Vec::new();
    for gradient in gradients {
        let is_with_others = flat.first().is_none_or(|first| first.device() == gradient.device());
        if gradient.is_on_host() || gradient.dtype() != DType::Float32 || !is_with_others {
            return Ok(None);
        }
        flat.push(gradient.clone());
    }
    let squares = gpu::Fold { term: "x * x", ..gpu::Fold::new(Binary::Add, DType::Float32) };
    let sums = flat.iter().map(|values| squares.over(values, u64::MAX));
    sums.reduce(|total, sum| total?.add(&sum?)).transpose()
}

/// Scales them down to a norm of at most `max_norm`, and reads nothing back from a GPU.
pub fn clip_norm(gradients: &mut [Option<Tensor>], max_norm: f64) -> Result<()> {
    if let Some(squares) = remote_squares(gradients.iter().flatten())? {
        let limit = squares.number(max_norm)?;
        return gradients.iter_mut().flatten().try_for_each(|gradient| {
            let (operands, dtypes) = ([&*gradient, &squares, &limit], [DType::Float32; 2]);
            let clipped =
                gpu::map("clipping", &operands, dtypes, "select(a, a * c / sqrt(b), b > c * c)");
            clipped.map(|clipped| *gradient = clipped)
        });
    }
    let squares = gradients.iter().flatten().map(Tensor::sum_of_squares).sum::<Result<f64>>()?;
    let Some(factor) = clipping_factor(squares, max_norm)? else { return Ok(()) };
    gradients.iter_mut().flatten().try_for_each(|gradient| gradient.scale_in_place(factor))
}

pub fn scale_gradients(parameters: &[Variable], factor: f64) -> Result<()> {
    let mut gradients = parameters.iter().filter_map(Variable::pending_grad);
    gradients.try_for_each(|grad| grad.update(|values| values.scale_in_place(factor)))
}

/// What gradients must be multiplied by to have a norm of at most `max_norm`, if anything.
/// Those that are not finite are left for the step to refuse.
pub fn clipping_factor(squared_norm: f64, max_norm: f64) -> Result<Option<f64>> {
    ensure!(max_norm >= 0.0, "max_norm is {max_norm}; it must be 0 or more");
    let norm = squared_norm.sqrt();
    Ok((norm > max_norm && norm.is_finite()).then(|| max_norm / norm))
}

/// One step of plain gradient descent.
pub fn descend(parameters: &[Variable], learning_rate: f64) -> Result<()> {
    let settings = Settings { learning_rate, ..Settings::of(Method::Sgd) };
    settings.check()?;
    let gradients = pending_gradients(parameters);
    check_finite(&gradients)?;
    for (parameter, gradient) in parameters.iter().zip(gradients) {
        if let Some(gradient) = gradient {
            parameter.update(|value| {
                let rule = (Method::Sgd, &settings);
                Slot::default().advance(rule, &mut Default::default(), None, value, &gradient)
            })?;
        }
    }
    Ok(())
}
