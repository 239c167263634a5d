//! Keeps a tensor's history, which is its graph and the list of the layers that it went through.

use godot::obj::WithBaseField;
use godot::prelude::*;
use noggin_core::nn::Module;
use noggin_core::tensor::{Dims, is_recording};
use noggin_core::{Result, Tensor as Value, Variable, ensure};

use super::{History, Passed, Tensor};
use crate::convert;
use crate::script::Shared;

pub const JOINT: &str = "add_grad_func";

impl Passed {
    pub fn of(object: &impl WithBaseField) -> Self {
        Self::Object(Shared(convert::variant_of(object)))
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
    // Plain numbers are on no device.
    with_history(x, passed, |input| match x.get_type() {
        VariantType::OBJECT => module.forward(input),
        _ => module.forward(&input.to(&module.device()?)?),
    })
}

/// The history of `result`, in a form that any tensor can take over: it checks the size of the
/// gradient that it is sent.
pub fn joint(result: &Value) -> Value {
    if result.op_name() == Some(JOINT) {
        return result.clone();
    }
    let shape = Dims::from_slice(result.shape());
    result.with_derivative(JOINT, &[result], move |gradient| {
        let (given, needed) = (gradient.count(), shape.iter().product::<usize>());
        ensure!(
            given == needed,
            "a step in grad_funcs gave {needed} values, but what follows it has {given}"
        );
        Ok(vec![Some(gradient.reshape(&shape)?)])
    })
}

/// The recorded history of a tensor that was computed, and not of one that is a leaf.
pub fn recorded(variable: &Variable) -> Option<Value> {
    variable
        .inspect(|value| value.requires_grad().then(|| value.clone()))
        .map(|value| joint(&value))
}

/// Replaces the values, and keeps the graph that led to them.
pub fn reshape_keeping_history(
    variable: &Variable,
    change: impl FnOnce(&mut Value) -> Result<()>,
) -> Result<()> {
    let history = recorded(variable);
    variable.reshape_with(change)?;
    history.iter().for_each(|history| variable.set_history(history));
    Ok(())
}

impl Tensor {
    pub fn set_history(&self, graph: Option<Value>, history: History) -> Result<()> {
        let variable = self.variable()?;
        let dtype = variable.inspect(Value::dtype);
        ensure!(
            graph.is_none() || dtype.is_float(),
            "this tensor is {dtype}; only floats have gradients"
        );
        variable.set_history(&graph.unwrap_or_else(|| variable.value()));
        let forgotten = std::mem::replace(&mut *self.history.lock(), history);
        drop(forgotten);
        Ok(())
    }

    pub fn clear_history(&self) -> Result<()> {
        self.set_history(None, History::default())
    }
}
