//! Methods that concern gradients.

use godot::prelude::*;
use noggin_core::tensor::Dims;
use noggin_core::{Result, Tensor as Value, Variable, ensure};

use super::Tensor;
use crate::convert;
use crate::report::attempt;
use crate::script::{self, Shared};

#[godot_api(secondary)]
impl Tensor {
    /// Sets [member requires_grad] and returns this tensor.
    #[func(gd_self)]
    fn with_grad(this: Gd<Self>) -> Gd<Self> {
        attempt("Tensor.with_grad", || {
            this.bind().variable()?.set_requires_grad(true)?;
            Ok(this)
        })
    }

    /// Works out how this tensor's sum depends on every tensor with [member requires_grad] that
    /// went into it. That gradient is divided by `batch_size` and added to each such tensor's
    /// [member grad].
    ///
    /// The record of the calculation, called the graph, is then freed. Set `keep_graph` to call
    /// this on the same calculation again.
    #[func(gd_self)]
    fn backward(
        this: Gd<Self>,
        #[opt(default = 1.0)] batch_size: f64,
        #[opt(default = false)] keep_graph: bool,
    ) {
        // `this` lasts even if a script's derivative drops the caller's reference.
        attempt("Tensor.backward", || {
            let loss = this.bind().operand()?;
            crate::debugger::note_backward(&loss);
            loss.backward(batch_size, keep_graph)
        });
    }

    /// Sets [member grad] to zeros. Optimizers then skip this tensor until it gets a new gradient.
    #[func]
    fn zero_grad(&self) {
        self.variable.iter().for_each(Variable::zero_grad);
    }

    /// Returns the same values without the record of how they were computed, so that no gradient
    /// flows back through them.
    #[func]
    fn detach(&self) -> Gd<Self> {
        self.derive("Tensor.detach", |own| Ok(own.detach()))
    }

    /// Returns a copy that can be changed on its own. Gradients still flow back through it; see
    /// also [method detach].
    #[func]
    fn duplicate(&self) -> Gd<Self> {
        attempt("Tensor.duplicate", || {
            if let Some(expression) = &self.expression {
                return Ok(Self::wrap_lazy(expression.clone()));
            }
            Ok(Self::wrap_with_history(self.operand()?.into(), self.history.lock().clone()))
        })
    }

    /// Records an operation of your own, which made `output` from `inputs`, and returns its result.
    /// `backward` is called with the result's gradient. It must return an Array with one gradient,
    /// or `null`, for each input.
    ///
    /// ```gdscript
    /// var x := Tensor.create([0.4, 1.6]).with_grad()
    /// var straight_through := func(grad: Tensor) -> Array: return [grad]
    /// Tensor.custom_op([x], x.round(), straight_through).backward()
    /// ```
    #[func]
    fn custom_op(inputs: Variant, output: Variant, backward: Variant) -> Gd<Self> {
        Self::make("Tensor.custom_op", || {
            let (inputs, output) = (convert::tensors(&inputs)?, convert::tensor(&output)?);
            let backward = Shared(convert::callable(&backward)?);
            ensure!(backward.is_valid(), "the Callable is empty, or its object has been freed");
            let shapes: Vec<_> =
                inputs.iter().map(|input| Dims::from_slice(input.shape())).collect();
            Ok(output.with_derivative(
                "custom_op",
                &inputs.iter().collect::<Vec<_>>(),
                move |gradient| {
                    custom_gradients(&backward, gradient, &shapes)
                        .map_err(|error| error.within("the backward of custom_op"))
                },
            ))
        })
    }
}

fn custom_gradients(
    backward: &Callable,
    gradient: Value,
    shapes: &[Dims],
) -> Result<Vec<Option<Value>>> {
    let returned = script::call_callable(backward, &[Tensor::wrap(gradient).to_variant()])?;
    let gradients = convert::list(&returned, "one Tensor for each input")?;
    let (given, needed) = (gradients.len(), shapes.len());
    ensure!(given == needed, "it returned {given} gradients for {needed} inputs");
    let fitted = |(gradient, shape): (Variant, &Dims)| match gradient.is_nil() {
        true => Ok(None),
        false => convert::tensor(&gradient)?.detach().sum_to(shape).map(Some),
    };
    gradients.iter_shared().zip(shapes).map(fitted).collect()
}
