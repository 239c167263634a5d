//! The list behind `Tensor.grad_funcs`. Extending it copies nothing.

use std::sync::Arc;

use godot::prelude::*;
use noggin_core::nn::Module;
use noggin_core::tensor::is_recording;
use noggin_core::{Result, Tensor as Value, deep_drop};

use crate::convert;
use crate::sequential::Layers;
use crate::tensor::Tensor;

#[derive(Clone, Default)]
pub struct History(Option<Arc<Link>>);

struct Link {
    earlier: History,
    layers: Layers,
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(earlier) = self.earlier.0.take() {
            deep_drop(earlier);
        }
    }
}

impl History {
    pub fn then(self, layers: Layers) -> Self {
        Self(Some(Arc::new(Link { earlier: self, layers })))
    }

    pub fn to_array(&self) -> VarArray {
        let links: Vec<&Link> =
            std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref()).collect();
        let layers = links.iter().rev().flat_map(|link| link.layers.iter());
        layers.map(|layer| layer.to_variant()).collect::<VarArray>().into_read_only()
    }
}

/// Applies `op` to `x`, and notes in the result that it went through `layers`.
#[inline]
pub fn with_history(
    x: &Variant,
    layers: impl FnOnce() -> Layers,
    op: impl FnOnce(&Value) -> Result<Value>,
) -> Result<Gd<Tensor>> {
    let (input, earlier) = match x.try_to::<Gd<Tensor>>() {
        Ok(tensor) => {
            let tensor = tensor.bind();
            (tensor.operand()?, tensor.history.lock().clone())
        }
        Err(_) => (convert::operand(x)?, History::default()),
    };
    let output = op(&input)?;
    let history = if is_recording() { earlier.then(layers()) } else { History::default() };
    Ok(Tensor::wrap_with_history(output.into(), history))
}

pub fn forward_with_history(
    module: &Module,
    x: &Variant,
    layers: impl FnOnce() -> Layers,
) -> Result<Gd<Tensor>> {
    with_history(x, layers, |input| module.forward(input))
}
