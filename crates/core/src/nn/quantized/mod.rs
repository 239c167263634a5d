//! Models with 8-bit weights. A `Dense` becomes a `QuantizedDense`, which computes in integers. Any
//! other layer with weights is only `Rounded`: files hold it in 8 bits, and it computes in floats.

mod balance;
mod chain;
mod rounded;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub(super) use balance::input_sizes;
pub(super) use chain::{QuantizedChain, Stage, run_stages};
pub use rounded::Rounded;

use super::layers::QuantizedDense;
use super::module::Budget;
use super::{Body, Family, Module, Spec};
use crate::kernels::QuantizedLinear;
use crate::{Device, Result, Variable, ensure};

pub(super) const CANNOT_TRAIN: &str = "its weights are quantized to 8 bits, so they cannot be \
    trained or changed; train the original, then call quantized() again";

impl Module {
    /// A copy with 8-bit weights, on the CPU. Scripts' layers are copied as they are.
    pub fn quantized(&self) -> Result<Self> {
        let copy = self.duplicate()?;
        copy.move_to(&Device::Cpu)?;
        let mut layers = copy.leaves()?;
        // They stay floats, but must stop following their batches.
        for norm in layers.iter().filter(|layer| matches!(layer.spec(), Some(Spec::BatchNorm(_)))) {
            norm.mark_rounded(true)?;
        }
        layers.retain(|layer| layer.spec().is_some_and(|spec| spec.family() == Family::Weights));
        ensure!(!layers.is_empty(), "it has no built-in layer with weights, such as a Dense");
        for (key, tensor) in copy.named_tensors()? {
            ensure!(
                tensor.value().is_finite_everywhere()?,
                "{key:?} holds NaN or infinity, which 8 bits cannot hold"
            );
        }
        for layer in layers.iter().filter(|layer| !layer.is_quantized()) {
            layer.quantize_layer()?;
        }
        Ok(copy)
    }

    fn quantize_layer(&self) -> Result<()> {
        match (self.spec(), &self.tensors()[..]) {
            (Some(Spec::Dense(dense)), [weight, bias])
                if dense.in_features <= QuantizedLinear::MAX_INPUTS =>
            {
                self.set_spec(QuantizedDense::of(&weight.value(), &bias.value())?.into())
            }
            (_, tensors) => {
                for tensor in tensors.iter().filter(|tensor| Rounded::suits(tensor.value().shape()))
                {
                    tensor.assign(&Rounded::of(&tensor.value(), 0)?.restored()?)?;
                }
                self.mark_rounded(true)
            }
        }
    }

    /// Says whether this built-in layer's weights are as `Rounded` leaves them.
    pub(crate) fn mark_rounded(&self, is_rounded: bool) -> Result<()> {
        if self.replace_is_rounded(is_rounded) == is_rounded {
            return Ok(());
        }
        let (tensors, freeze) =
            (self.tensors(), |own: &Variable| own.set_requires_grad(!is_rounded));
        self.spec().iter().flat_map(|spec| spec.trained(&tensors)).try_for_each(freeze)
    }

    pub fn is_rounded(&self) -> bool {
        self.read(|state| state.is_rounded)
    }

    /// Whether any of its layers has 8-bit weights.
    pub fn is_quantized(&self) -> bool {
        let mut found = false;
        // A model past the limits is refused by whatever is done with it next.
        let _ = self.walk(0, &mut Budget::default(), &mut |_, state| {
            found |= state.is_quantized();
            Ok(())
        });
        found
    }

    pub fn check_trainable(&self) -> Result<()> {
        ensure!(!self.is_quantized(), "{CANNOT_TRAIN}");
        Ok(())
    }

    /// The weights and biases of its `QuantizedDense` layers, which no variable holds.
    pub(crate) fn quantized_count(layers: &[Self]) -> Result<usize> {
        let (mut seen, mut count) = (HashSet::new(), 0);
        for layer in layers {
            layer.walk(0, &mut Budget::default(), &mut |inner, state| {
                if let Body::Builtin { spec: Spec::QuantizedDense(dense), .. } = &state.body
                    && seen.insert(inner.id())
                {
                    count += (dense.in_features + 1) * dense.out_features;
                }
                Ok(())
            })?;
        }
        Ok(count)
    }
}
