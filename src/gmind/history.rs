//! The list behind `Tensor.grad_funcs`. Extending it copies nothing.

use std::sync::Arc;

use godot::obj::WithBaseField;
use godot::prelude::*;
use noggin_core::nn::Module;
use noggin_core::tensor::is_recording;
use noggin_core::{Result, Tensor as Value, deep_drop};

use crate::convert;
use crate::script::Shared;
use crate::sequential::Layers;
use crate::tensor::Tensor;

#[derive(Clone, Default)]
pub struct History(Option<Arc<Link>>);

/// What one call took a tensor through.
pub enum Passed {
    Layers(Layers),
    /// A layer or a loss.
    Object(Shared<Variant>),
}

impl Passed {
    pub fn of(object: &impl WithBaseField) -> Self {
        Self::Object(Shared(convert::variant_of(object)))
    }

    fn objects(&self) -> Vec<Variant> {
        match self {
            Self::Layers(layers) => layers.iter().map(|layer| layer.to_variant()).collect(),
            Self::Object(object) => vec![object.0.clone()],
        }
    }
}

struct Link {
    earlier: History,
    passed: Passed,
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(earlier) = self.earlier.0.take() {
            deep_drop(earlier);
        }
    }
}

impl History {
    pub fn then(self, passed: Passed) -> Self {
        Self(Some(Arc::new(Link { earlier: self, passed })))
    }

    pub fn to_array(&self) -> VarArray {
        let links: Vec<&Link> =
            std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref()).collect();
        let objects = links.iter().rev().flat_map(|link| link.passed.objects());
        objects.collect::<VarArray>().into_read_only()
    }
}

/// Applies `op` to `x`, and notes in the result what it has `passed`.
#[inline]
pub fn with_history(
    x: &Variant,
    passed: impl FnOnce() -> Passed,
    op: impl FnOnce(&Value) -> Result<Value>,
) -> Result<Gd<Tensor>> {
    let read = |tensor: &Tensor| (tensor.operand(), tensor.history.lock().clone());
    let (input, earlier) = convert::with_instance(x, read)
        .unwrap_or_else(|| (convert::operand(x), History::default()));
    let output = op(&input?)?;
    let history = if is_recording() { earlier.then(passed()) } else { History::default() };
    Ok(Tensor::wrap_with_history(output.into(), history))
}

pub fn forward_with_history(
    module: &Module,
    x: &Variant,
    passed: impl FnOnce() -> Passed,
) -> Result<Gd<Tensor>> {
    with_history(x, passed, |input| module.forward(input))
}
