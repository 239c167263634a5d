//! The methods of the `Tensor` class, grouped by file.

mod compare;
mod complex;
mod edit;
mod gradients;
mod history;
mod make;
mod math;
mod operand;
mod placing;
mod read;
mod reduce;
mod shape;

use godot::prelude::*;
pub use history::{JOINT, forward_with_history, joint, recorded, with_history};
use noggin_core::tensor::Op;
use noggin_core::{Result, Tensor as Value};
use operand::{Operand, apply};

use crate::convert;
use crate::report::attempt;
use crate::tensor_object::sizes_of;
pub use crate::tensor_object::{History, Layers, Passed, Tensor};

impl Tensor {
    /// The body of a static method that makes a tensor.
    #[inline]
    fn make(call: &str, make: impl FnOnce() -> Result<Value>) -> Gd<Self> {
        attempt(call, || make().map(Self::wrap))
    }

    /// The body of a method that makes a tensor from this one.
    #[inline]
    fn derive(
        &self,
        call: &'static str,
        op: impl Fn(&Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Gd<Self> {
        self.derive_with(call, || Ok(()), move |own, ()| op(own))
    }

    /// `derive`, with arguments that must be converted first.
    #[inline]
    fn derive_with<Given: Send + Sync + 'static>(
        &self,
        call: &'static str,
        convert: impl FnOnce() -> Result<Given>,
        op: impl Fn(&Value, &Given) -> Result<Value> + Send + Sync + 'static,
    ) -> Gd<Self> {
        attempt(call, || match &self.variable {
            Some(own) => op(&own.get(), &convert()?).map(Self::wrap),
            None => {
                let (own, given) = (Operand::of(self)?, convert()?);
                apply(call, &[own], Op::other(move |x| op(&x[0], &given)))
            }
        })
    }

    /// The body of a method that takes a tensor or a number.
    fn pair(&self, call: &'static str, other: &Variant, op: Op) -> Gd<Self> {
        attempt(call, || {
            let own = Operand::of(self)?;
            let other = own.partner(other)?;
            apply(call, &[own, other], op)
        })
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Returns [member shape] or, as in G-Mind, the shape of a nested `list`.
    #[func]
    fn get_shape(
        &self,
        #[opt(default = convert::Optional::default())] list: convert::Optional,
    ) -> Array<i64> {
        attempt("Tensor.get_shape", || match list.given() {
            Some(list) => convert::operand(list).map(|value| sizes_of(&value)),
            None => self.describe(sizes_of),
        })
    }

    #[func]
    pub fn get_values(&self) -> PackedFloat32Array {
        attempt("Tensor.values", || {
            let Some(variable) = &self.variable else { return convert::packed(&self.value()?) };
            let (version, mut flat) = (variable.version(), self.flat.lock());
            match &*flat {
                Some((of, values)) if *of == version => Ok(values.clone()),
                _ => Ok(flat.insert((version, convert::packed(&self.value()?)?)).1.clone()),
            }
        })
    }

    #[func]
    pub fn set_values(&self, values: Variant) {
        attempt("Tensor.values", || self.replace_values(&values));
    }
}
