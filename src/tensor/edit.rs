//! Methods that change a tensor in place.

use godot::prelude::*;
use noggin_core::tensor::no_grad;
use noggin_core::{Result, ensure};

use super::Tensor;
use super::history::reshape_keeping_history;
use crate::convert;
use crate::report::attempt;

impl Tensor {
    /// A flat list of the right length keeps the shape; a vector or a nested list may change it.
    pub(super) fn replace_values(&self, values: &Variant) -> Result<()> {
        let own = self.variable()?.value();
        let new = convert::nested(values, own.dtype())?;
        if new.shape() == own.shape() || (new.rank() <= 1 && new.count() == own.count()) {
            return self.variable()?.assign(&new.reshape(own.shape())?);
        }
        let (given, shape) = (new.count(), own.shape());
        ensure!(
            new.rank() > 1 || own.rank() <= 1 || given == 0,
            "got {given} values, but shape {shape:?} holds {}",
            own.count()
        );
        reshape_keeping_history(self.variable()?, |own| {
            *own = new.beside(own)?;
            Ok(())
        })
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Sets one value, given an index for each axis. Gradients of results that were computed
    /// earlier still use the old value.
    #[func]
    fn set_at(&self, indices: Variant, value: Variant) {
        attempt("Tensor.set_at", || {
            let (indices, value) =
                (convert::integers("indices", &indices)?, convert::exact(&value)?);
            self.variable()?.update(|own| own.set_at(&indices, &value))
        });
    }

    /// Overwrites the values with those of `other`, which are repeated to fill this tensor's shape
    /// and brought to its dtype and its device. A lazy `other` is computed first. The change is not recorded for [method backward], so use it to
    /// move weights in an optimizer of your own.
    #[func]
    fn assign(&self, other: Variant) {
        attempt("Tensor.assign", || self.variable()?.assign(&no_grad(|| convert::exact(&other))?));
    }

    /// Adds a number, or a row, at the end of the first axis. An empty tensor accepts a row of any
    /// shape.
    #[func]
    fn append(&self, x: Variant) {
        attempt("Tensor.append", || {
            let entry = convert::exact(&x)?.detach();
            reshape_keeping_history(self.variable()?, |own| own.append(&entry))
        });
    }

    /// Empties the tensor, to shape `[0]`, and forgets how it was computed.
    #[func]
    fn clear(&self) {
        attempt("Tensor.clear", || {
            self.variable()?
                .reshape_with(|own| own.full_beside(&[0], 0.0).map(|empty| *own = empty))?;
            self.clear_history()
        });
    }
}
