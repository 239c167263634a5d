//! Methods that read values out of a tensor.

use godot::classes::Image;
use godot::prelude::*;
use noggin_core::Tensor as Value;

use super::Tensor;
use crate::convert;
use crate::report::attempt;

#[godot_api(secondary)]
impl Tensor {
    /// Returns the size of the first axis, or 1 for a single number, which has no axis.
    #[func]
    fn size(&self) -> i64 {
        attempt("Tensor.size", || {
            self.describe(|own| own.shape().first().map_or(1, |size| *size as i64))
        })
    }

    /// Returns the number of values.
    #[func]
    fn element_count(&self) -> i64 {
        attempt("Tensor.element_count", || Ok(self.describe(Value::count)? as i64))
    }

    /// Returns the value of a tensor that has exactly one.
    #[func]
    fn item(&self) -> f64 {
        attempt("Tensor.item", || self.value()?.item())
    }

    /// Returns one value, given an index for each axis. Negative indices count from the end.
    #[func]
    fn at(&self, indices: Variant) -> f64 {
        attempt("Tensor.at", || self.value()?.at(&convert::integers("indices", &indices)?))
    }

    /// Returns the values as read-only Arrays, nested by shape.
    #[func]
    fn to_array(&self) -> VarArray {
        attempt("Tensor.to_array", || convert::to_nested(&self.value()?))
    }

    /// Returns the values, flat, as 32-bit floats.
    #[func]
    fn to_packedfloat32array(&self) -> PackedFloat32Array {
        attempt("Tensor.to_packedfloat32array", || convert::packed(&self.value()?))
    }

    /// Returns the values, flat, as 64-bit floats.
    #[func]
    fn to_packedfloat64array(&self) -> PackedFloat64Array {
        attempt("Tensor.to_packedfloat64array", || convert::packed(&self.value()?))
    }

    /// Returns the values, flat, as integers. Fractions are cut off.
    #[func]
    fn to_packedint64array(&self) -> PackedInt64Array {
        attempt("Tensor.to_packedint64array", || convert::packed(&self.value()?))
    }

    /// Returns the tensor as an 8-bit [Image]. Its shape must be `[channels, height, width]` or
    /// `[height, width]`, and its values go from 0 to 1. If the call fails, the image is empty.
    #[func]
    fn to_image(&self) -> Gd<Image> {
        attempt("Tensor.to_image", || convert::to_image(&self.value()?))
    }
}
