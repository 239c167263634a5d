//! Methods that rearrange, pick and join.

use godot::prelude::*;
use noggin_core::Tensor as Value;
use noggin_core::tensor::Op;

use super::{Operand, Tensor, apply};
use crate::convert;
use crate::report::attempt;

impl Tensor {
    fn pick(&self, call: &'static str, indices: &Variant, op: Op) -> Gd<Self> {
        attempt(call, || {
            apply(call, &[Operand::of(self)?, Operand::from(indices, convert::exact)?], op)
        })
    }

    fn join(call: &'static str, tensors: &Variant, op: Op) -> Gd<Self> {
        attempt(call, || {
            apply(call, &convert::entries(tensors, |it| Operand::from(it, convert::tensor))?, op)
        })
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Returns the same values in another shape. One size may be -1, and is then worked out from
    /// the number of values.
    #[func]
    fn reshape(&self, shape: Variant) -> Gd<Self> {
        let shape = || convert::integers("shape", &shape);
        self.derive_with("Tensor.reshape", shape, |own, shape| own.reshape_inferring(shape))
    }

    /// Returns all values as one vector.
    #[func]
    fn flatten(&self) -> Gd<Self> {
        self.derive("Tensor.flatten", Value::flatten)
    }

    /// Returns the tensor with its last two axes swapped.
    #[func]
    fn transpose(&self) -> Gd<Self> {
        self.derive("Tensor.transpose", Value::transpose)
    }

    /// Returns the tensor with two axes swapped.
    #[func]
    fn swap_axes(&self, a: i64, b: i64) -> Gd<Self> {
        self.derive("Tensor.swap_axes", move |own| own.swap_axes(a, b))
    }

    /// Returns the tensor with its axes in the given order.
    #[func]
    fn permute(&self, axes: Variant) -> Gd<Self> {
        let axes = || convert::integers("axes", &axes);
        self.derive_with("Tensor.permute", axes, |own, axes| own.permute(axes))
    }

    /// Returns the tensor with a new axis of size 1.
    #[func]
    fn unsqueeze(&self, axis: i64) -> Gd<Self> {
        self.derive("Tensor.unsqueeze", move |own| own.unsqueeze(axis))
    }

    /// Returns the tensor without `axis`, if its size is 1.
    #[func]
    fn squeeze(&self, axis: i64) -> Gd<Self> {
        self.derive("Tensor.squeeze", move |own| own.squeeze(axis))
    }

    /// Returns the tensor with its axes of size 1 repeated to fill `shape`, without copying. A size
    /// of -1 leaves that axis as it is.
    #[func]
    fn expand(&self, shape: Variant) -> Gd<Self> {
        let shape = || convert::integers("shape", &shape);
        self.derive_with("Tensor.expand", shape, |own, shape| own.expand_keeping(shape))
    }

    /// Returns the tensor repeated like tiles. Give the number of copies for each axis.
    #[func]
    fn repeat(&self, counts: Variant) -> Gd<Self> {
        let counts = || convert::counts("counts", &counts);
        self.derive_with("Tensor.repeat", counts, |own, counts| own.repeat(counts))
    }

    /// Returns every `step`th position along `axis`, from `start` up to but not including `end`.
    /// Negative positions count from the end.
    #[func]
    fn slice(&self, axis: i64, start: i64, end: i64, #[opt(default = 1)] step: i64) -> Gd<Self> {
        self.derive("Tensor.slice", move |own| own.slice(axis, start, end, step))
    }

    /// Returns the positions along `axis` that `indices` lists, in that order.
    #[func]
    fn index_select(&self, axis: i64, indices: Variant) -> Gd<Self> {
        self.pick(
            "Tensor.index_select",
            &indices,
            Op::other(move |x| x[0].index_select(axis, &x[1])),
        )
    }

    /// Picks one value for each element of `index`, which gives its position along `axis`. The
    /// result has the shape of `index`. For axis 1, `result[i][j]` is `self[i][index[i][j]]`.
    #[func]
    fn gather(&self, axis: i64, index: Variant) -> Gd<Self> {
        self.pick("Tensor.gather", &index, Op::other(move |x| x[0].gather(axis, &x[1])))
    }

    /// Turns each whole number into an [constant INT64] row of zeros, with a 1 at that position.
    #[func]
    fn one_hot(&self, classes: i64) -> Gd<Self> {
        self.derive("Tensor.one_hot", move |own| own.one_hot(convert::count("classes", classes)?))
    }

    /// Returns the values as another dtype. Casting to an integer type cuts off fractions, and
    /// wraps what does not fit. A complex number keeps its real part.
    #[func]
    fn cast(&self, dtype: i64) -> Gd<Self> {
        self.derive("Tensor.cast", move |own| own.cast(convert::dtype(dtype)?))
    }

    /// Joins tensors of one shape along a new axis.
    #[func]
    fn stack(tensors: Variant, #[opt(default = 0)] axis: i64) -> Gd<Self> {
        Self::join("Tensor.stack", &tensors, Op::other(move |x| Value::stack(x, axis)))
    }

    /// Joins tensors end to end, along one of their existing axes.
    #[func]
    fn concat(tensors: Variant, #[opt(default = 0)] axis: i64) -> Gd<Self> {
        Self::join("Tensor.concat", &tensors, Op::other(move |x| Value::concat(x, axis)))
    }
}
