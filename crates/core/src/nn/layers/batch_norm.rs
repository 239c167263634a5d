//! Batch normalization (Ioffe and Szegedy 2015, arXiv:1502.03167).

use super::prelude::*;
use crate::Variable;
use crate::kernels::Comparison;
use crate::tensor::Reduction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BatchNorm {
    pub features: usize,
    pub eps: f64,
    /// How far each batch moves the running statistics towards its own.
    pub momentum: f64,
}

impl Default for BatchNorm {
    fn default() -> Self {
        Self { features: 1, eps: 1e-5, momentum: 0.1 }
    }
}

impl BatchNorm {
    /// One batch with a NaN in it would spoil every later prediction, so it is left out.
    fn follow(&self, running: &[Variable], [mean, variance]: [&Tensor; 2]) -> Result<()> {
        // A tensor and not a bool, so that a GPU need not be waited for.
        let largest = variance.reduce(Reduction::Max, &[], false)?;
        let is_finite = largest.compare(Comparison::Less, &largest.number(f64::INFINITY)?)?;
        running.iter().zip([mean, variance]).try_for_each(|(running, measured)| {
            let old = running.value();
            let new = old.scale(1.0 - self.momentum)?.add(&measured.scale(self.momentum)?)?;
            running.assign(&Tensor::select(&is_finite, &new, &old)?)
        })
    }
}

impl Layer for BatchNorm {
    fn family(&self) -> Family {
        Family::Regularizers
    }

    fn describe(&self) -> String {
        format!("features={}", self.features)
    }

    fn check(&self) -> Result<()> {
        let Self { features, eps, momentum } = *self;
        check_sizes(&[("features", features)])?;
        ensure!(eps >= 0.0 && eps.is_finite(), "eps is {eps}; it must be 0 or more");
        ensure!((0.0..=1.0).contains(&momentum), "momentum is {momentum}; it must be from 0 to 1");
        Ok(())
    }

    fn slots(&self) -> Vec<Slot> {
        [("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)]
            .map(|(name, start)| Slot::new(name, &[self.features], Start::Constant(start)))
            .into()
    }

    fn statistics(&self) -> usize {
        2
    }

    fn takes(&self) -> Takes {
        Takes::Channels(self.features)
    }

    fn width_settings(&self) -> Option<[&'static str; 2]> {
        Some(["features"; 2])
    }

    fn has_batch_axis(&self, input: &Tensor) -> Option<bool> {
        let [first, second] = [0, 1].map(|axis| input.shape()[axis] == self.features);
        (first && !second && input.rank() == 3).then_some(false)
    }

    fn forward(&self, x: &Tensor, tensors: &[Tensor], context: Context) -> Result<Tensor> {
        let (shape, features) = (x.shape(), self.features);
        let axis = usize::from(context.batched != Some(false));
        ensure!(
            shape.get(axis) == Some(&features),
            "got an input of shape {shape:?}, but the layer takes [{features}], [{features}, length], \
             [{features}, height, width] or a batch of those; for [time, features], use LayerNorm"
        );
        let (affine, count) = ([&tensors[0], &tensors[1]], (x.count() / features) as f64);
        // A single value has no variance. It comes about as the last batch of an epoch.
        if !context.training || count < 2.0 {
            let running = [&tensors[2], &tensors[3]];
            return Ok(x.batch_norm(axis, affine, Some(running), self.eps)?.0);
        }
        let (result, [mean, variance]) = x.batch_norm(axis, affine, None, self.eps)?;
        self.follow(context.statistics, [&mean, &variance.scale(count / (count - 1.0))?])?;
        Ok(result)
    }

    fn export(&self, x: &str, onnx: &mut Export) -> Result<String> {
        let mut inputs = vec![x.to_owned()];
        for (slot, tensor) in self.slots().iter().zip(onnx.tensors) {
            inputs.push(onnx.weights(slot.name, tensor)?);
        }
        // ONNX's momentum is the share that stays.
        let attributes = [
            ("epsilon", Attribute::Float(self.eps)),
            ("momentum", Attribute::Float(1.0 - self.momentum)),
        ];
        let inputs = Vec::from_iter(inputs.iter().map(String::as_str));
        Ok(onnx.node("BatchNormalization", &inputs, &attributes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::{Module, evaluating};

    fn running(layer: &Module) -> Result<Vec<Vec<f32>>> {
        layer.tensors()[2..].iter().map(|tensor| tensor.value().to_vec()).collect()
    }

    #[test]
    fn only_a_finite_training_batch_of_several_rows_moves_the_statistics() -> Result<()> {
        let layer = Module::new(BatchNorm { momentum: 0.5, ..BatchNorm::default() })?;
        let column = |values: &[f32]| Tensor::from_slice(values, &[values.len(), 1]);
        evaluating(|| layer.forward(&column(&[1.0, 5.0])?))?;
        layer.forward(&column(&[7.0])?)?;
        layer.forward(&column(&[1.0, f32::INFINITY])?)?;
        assert_eq!(running(&layer)?, [[0.0], [1.0]]);
        layer.forward(&column(&[1.0, 5.0])?)?;
        assert_eq!(running(&layer)?, [[1.5], [4.5]]);
        Ok(())
    }
}
