//! Methods that say where and when a tensor is computed.

use godot::prelude::*;
use noggin_core::Device;

use super::{Operand, Tensor};
use crate::report::attempt;

#[godot_api(secondary)]
impl Tensor {
    /// Returns a copy on `device`: `"cpu"`, `"gpu"` for the best GPU, or a name from
    /// [method Noggin.devices]. Gradients flow back through it. Both sides of an operation must be on
    /// one device, but plain numbers and Arrays go with any.
    #[func]
    fn to(&self, device: GString) -> Gd<Self> {
        self.derive_with(
            "Tensor.to",
            || Device::named(&device.to_string()),
            |own, device| own.to(device),
        )
    }

    /// Returns a lazy tensor that stands for this one. An operation with a lazy tensor computes nothing,
    /// and gives another lazy tensor. That is computed each time that you read it, [method eval] it or
    /// [method assign] it, from the values that its inputs have then.
    ///
    /// ```gdscript
    /// var x := Tensor.create([1, 2])
    /// var y := x.lazy().mul(10).add(1)
    /// x.assign([3, 4])
    /// print(y.values)  # [31.0, 41.0]
    /// ```
    #[func]
    fn lazy(&self) -> Gd<Self> {
        attempt("Tensor.lazy", || Ok(Self::wrap_lazy(Operand::of(self)?.expression())))
    }

    /// Returns whether this tensor comes from [method lazy], and so holds no values.
    #[func]
    fn is_lazy(&self) -> bool {
        self.expression.is_some()
    }

    /// Computes a lazy tensor, and returns an ordinary one. Gradients flow back through it to the
    /// inputs. An ordinary tensor gives a copy of itself.
    #[func]
    fn eval(&self) -> Gd<Self> {
        Self::make("Tensor.eval", || self.operand())
    }
}
