//! What G-Mind's `MSELoss` remembers.

use godot::prelude::*;
use noggin_core::{Tensor as Value, bail};

use crate::report::{Invalid, attempt};
use crate::tensor::Tensor;
use crate::training::MSELoss;

#[derive(Default)]
pub struct LatestLoss {
    pub loss: f64,
    /// The prediction and the target, without their graphs, which would otherwise stay alive.
    pub operands: [Option<Value>; 2],
}

impl LatestLoss {
    pub fn operand(&self, index: usize) -> Gd<Tensor> {
        self.operands[index].clone().map_or_else(Tensor::invalid, Tensor::wrap)
    }

    pub fn set_operand(&mut self, index: usize, tensor: Option<&Gd<Tensor>>) {
        self.operands[index] = tensor.and_then(|tensor| tensor.bind().value().ok());
    }
}

#[godot_api(secondary)]
impl MSELoss {
    /// Returns the derivative of the latest loss: `2 * (y_hat - y) / n`, for `n` values.
    #[func]
    fn calculate_derivative(&self) -> Gd<Tensor> {
        attempt("MSELoss.calculate_derivative", || match &self.latest.lock().operands {
            [Some(prediction), Some(target)] => {
                prediction.sub(target)?.scale(2.0 / prediction.count() as f64).map(Tensor::wrap)
            }
            _ => bail!("there has been no loss yet; call forward first"),
        })
    }
}
