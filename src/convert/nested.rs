//! Tensors from and to numbers, arrays, vectors and colours.

use godot::builtin::AnyArray;
use godot::meta::PackedElement;
use godot::prelude::*;
use noggin_core::kernels::{Element, Truth};
use noggin_core::limits::{MAX_ELEMENTS, MAX_RANK, check_room};
use noggin_core::tensor::Dims;
use noggin_core::{DType, Device, Result, Tensor as Value, bail, ensure, with_element};

use super::describe;

/// A tensor of `dtype` with the shape of the nesting.
pub fn nested(value: &Variant, dtype: DType) -> Result<Value> {
    if value.get_type() != VariantType::ARRAY {
        return block(value)?.converted(dtype);
    }
    // The first entries give the shape, so that its size is checked before anything is read.
    let (mut shape, mut first) = (Dims::new(), value.clone());
    while first.get_type() == VariantType::ARRAY {
        let array: AnyArray = first.to();
        ensure!(
            shape.len() < MAX_RANK,
            "the arrays nest more than {MAX_RANK} deep, or contain themselves"
        );
        shape.push(array.len());
        first = array.get(0).unwrap_or_else(|| 0.to_variant());
    }
    if !matches!(first.get_type(), VariantType::INT | VariantType::FLOAT) {
        shape.extend_from_slice(block(&first)?.shape());
    }
    with_element!(dtype.real(), T => Value::build::<T>(&shape, |out| fill(value, &shape, out)))?
        .converted(dtype)
}

fn fill<T: Element>(value: &Variant, shape: &[usize], out: &mut [T]) -> Result<()> {
    match (value.get_type(), shape) {
        (VariantType::FLOAT, []) => out[0] = T::from_f64(value.to()),
        (VariantType::INT, []) => out[0] = T::from_i64(value.to()),
        (VariantType::ARRAY, []) => bail!("got an Array where the first row has a number"),
        (VariantType::ARRAY, [size, inner @ ..]) => {
            let array: AnyArray = value.to();
            let given = array.len();
            ensure!(
                given == *size,
                "got a row of {given} entries where the first has {size}; all must be as long"
            );
            let stride = out.len() / given.max(1);
            for index in 0..given {
                fill(&array.at(index), inner, &mut out[index * stride..][..stride])?;
            }
        }
        _ => {
            let block = block(value)?.flat::<T>()?;
            let given = block.shape();
            ensure!(
                given == shape,
                "got {} of shape {given:?} where the first entry has {shape:?}",
                describe(value)
            );
            out.copy_from_slice(block.values());
        }
    }
    Ok(())
}

/// Anything numeric but an `Array`, in the dtype that holds it exactly.
fn block(value: &Variant) -> Result<Value> {
    fn rows<P: PackedElement, T: Element, const N: usize>(
        value: &Variant,
        parts: impl Fn(&P) -> [T; N],
    ) -> Result<Value> {
        let array: PackedArray<P> = value.to();
        let entries = array.as_slice();
        Value::from_fn(&[entries.len(), N], |index| parts(&entries[index / N])[index % N])
    }
    fn whole<P: Copy + Into<i64>>(values: &[P]) -> Result<Value> {
        Value::from_fn(&[values.len()], |index| values[index].into())
    }
    let channels = |color: &Color| [color.r, color.g, color.b, color.a];
    match value.get_type() {
        VariantType::BOOL => Value::scalar(Truth::from(value.to::<bool>())),
        VariantType::INT => Value::scalar(value.to::<i64>()),
        VariantType::FLOAT => Value::scalar(value.to::<f64>()),
        VariantType::PACKED_FLOAT32_ARRAY => {
            Value::vector(value.to::<PackedFloat32Array>().as_slice())
        }
        VariantType::PACKED_FLOAT64_ARRAY => {
            Value::vector(value.to::<PackedFloat64Array>().as_slice())
        }
        VariantType::PACKED_INT64_ARRAY => Value::vector(value.to::<PackedInt64Array>().as_slice()),
        VariantType::PACKED_INT32_ARRAY => whole(value.to::<PackedInt32Array>().as_slice()),
        VariantType::PACKED_BYTE_ARRAY => whole(value.to::<PackedByteArray>().as_slice()),
        VariantType::PACKED_VECTOR2_ARRAY => rows(value, Vector2::to_array),
        VariantType::PACKED_VECTOR3_ARRAY => rows(value, Vector3::to_array),
        VariantType::PACKED_VECTOR4_ARRAY => rows(value, Vector4::to_array),
        VariantType::PACKED_COLOR_ARRAY => rows(value, channels),
        VariantType::VECTOR2 => Value::vector(&value.to::<Vector2>().to_array()),
        VariantType::VECTOR3 => Value::vector(&value.to::<Vector3>().to_array()),
        VariantType::VECTOR4 => Value::vector(&value.to::<Vector4>().to_array()),
        VariantType::VECTOR2I => whole(&value.to::<Vector2i>().to_array()),
        VariantType::VECTOR3I => whole(&value.to::<Vector3i>().to_array()),
        VariantType::VECTOR4I => whole(&value.to::<Vector4i>().to_array()),
        VariantType::COLOR => Value::vector(&channels(&value.to())),
        VariantType::OBJECT if value.try_to::<Gd<crate::tensor_object::Tensor>>().is_ok() => {
            super::tensor(value)?.detach().to(&Device::Cpu)
        }
        _ => bail!("got {}; give numbers, arrays of them, vectors or colours", describe(value)),
    }
}

/// A packed array in its own dtype; an `Array` becomes `FLOAT32`.
pub fn from_packed(value: &Variant) -> Result<Value> {
    match value.get_type() {
        VariantType::ARRAY => nested(value, DType::Float32),
        _ => block(value),
    }
}

pub fn packed<T: Element + PackedElement>(value: &Value) -> Result<PackedArray<T>> {
    packed_copy(value.flat::<T>()?.values::<T>())
}

/// Fails, where gdext would crash, if the engine cannot allocate it.
#[inline]
pub fn packed_copy<T: PackedElement>(values: &[T]) -> Result<PackedArray<T>> {
    // The engine rounds up.
    check_room(size_of_val(values).next_power_of_two())?;
    Ok(values.into())
}

#[inline]
pub fn resized(array: &mut PackedFloat32Array, count: usize) -> Result<&mut [f32]> {
    check_room((size_of::<f32>() * count).next_power_of_two())?;
    array.resize(count);
    ensure!(array.len() == count, "there is not enough memory for {count} results");
    Ok(array.as_mut_slice())
}

/// Read-only arrays, nested by shape. A 0-d tensor gives an array of its one value.
pub fn to_nested(value: &Value) -> Result<VarArray> {
    fn rows<T: Element>(values: &[T], shape: &[usize]) -> VarArray {
        let entry = |value: &T| match T::DTYPE {
            DType::Bool => (*value != T::default()).to_variant(),
            dtype if dtype.is_integer() => value.cast::<i64>().to_variant(),
            _ => value.as_f64().to_variant(),
        };
        let array: VarArray = match shape {
            [] | [_] => values.iter().map(entry).collect(),
            [size, inner @ ..] => {
                let stride = values.len() / (*size).max(1);
                (0..*size)
                    .map(|row| rows(&values[row * stride..][..stride], inner).to_variant())
                    .collect()
            }
        };
        array.into_read_only()
    }
    // An entry takes six times the room of a float.
    const MAX_ENTRIES: usize = MAX_ELEMENTS / 8;
    let shape = value.shape();
    let entries: usize = shape.iter().take_while(|size| **size > 0).product();
    ensure!(
        entries <= MAX_ENTRIES,
        "shape {shape:?} is too large; an Array gets at most {MAX_ENTRIES} entries"
    );
    let (value, arrays) =
        (value.on_host()?.row_major()?, entries / shape.last().map_or(1, |size| (*size).max(1)));
    // A growing array has room for twice its entries, and each array has a cost of its own.
    check_room(2 * size_of::<Variant>() * entries + 128 * arrays * shape.len().saturating_sub(1))?;
    Ok(with_element!(value.dtype(), T => rows(value.values::<T>(), shape)))
}
