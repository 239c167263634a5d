//! What is done to gradients without an optimizer: clipping, and a plain step.

use super::{Method, Settings, Slot, check_finite, pending_gradients};
use crate::kernels::{Element, reduce, update};
use crate::{DType, Result, Tensor, Variable, ensure, with_real};

impl Tensor {
    pub fn sum_of_squares(&self) -> Result<f64> {
        let sum = with_real!(self.dtype(), T => reduce::sum_of_squares::<T>(self.as_dense()?.values()).as_f64());
        // Large gradients are the ones to clip, and their squares can pass the range of f32.
        match sum.is_infinite() && self.dtype() == DType::Float32 {
            true => self.converted(DType::Float64)?.sum_of_squares(),
            false => Ok(sum),
        }
    }

    /// Multiplies a float tensor. Records nothing.
    pub fn scale_in_place(&mut self, factor: f64) -> Result<()> {
        with_real!(self.dtype(), T => update(self.values_mut::<T>()?, move |value| value * factor as T));
        Ok(())
    }
}

/// The sum of the squares of all pending gradients.
pub fn squared_gradient_norm(parameters: &[Variable]) -> Result<f64> {
    parameters
        .iter()
        .filter_map(Variable::pending_grad)
        .map(|grad| grad.inspect(Tensor::sum_of_squares))
        .sum()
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
                Slot::default().advance(
                    Method::Sgd,
                    &settings,
                    &mut Default::default(),
                    value,
                    gradient,
                )
            })?;
        }
    }
    Ok(())
}
