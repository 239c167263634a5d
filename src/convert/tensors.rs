//! Arguments that are tensors, or can stand for one.

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use noggin_core::kernels::Truth;
use noggin_core::nn::NamedTensors;
use noggin_core::{DType, Result, Tensor as Value, bail, error};

use super::arguments::wrong_class;
use super::{describe, list, nested, with_instance};
use crate::tensor_object::Tensor;

pub fn dtype(code: i64) -> Result<DType> {
    let known = usize::try_from(code).ok().and_then(|index| DType::ALL.get(index).copied());
    known.ok_or_else(|| error!("got the dtype {code}; use a constant such as Tensor.FLOAT32"))
}

/// A `Tensor` object's value, with its history.
#[inline]
pub fn tensor(value: &Variant) -> Result<Value> {
    with_instance(value, Tensor::operand).unwrap_or_else(|| Err(wrong_class::<Tensor>(value)))
}

fn tensor_or_numbers(value: &Variant, dtype: DType) -> Result<Value> {
    match value.get_type() {
        VariantType::OBJECT | VariantType::NIL => tensor(value),
        _ => nested(value, dtype),
    }
}

/// A tensor, or numbers as `Tensor.create` reads them.
#[inline]
pub fn operand(value: &Variant) -> Result<Value> {
    tensor_or_numbers(value, DType::Float32)
}

/// `operand`, where plain numbers keep all their digits.
pub fn exact(value: &Variant) -> Result<Value> {
    match value.get_type() {
        VariantType::INT | VariantType::PACKED_INT64_ARRAY => nested(value, DType::Int64),
        _ => tensor_or_numbers(value, DType::Float64),
    }
}

/// The second operand of an op on `first`, whose dtype and device plain numbers follow.
#[inline]
pub fn operand_beside(first: &Value, value: &Variant) -> Result<Value> {
    if let Some(operand) = with_instance(value, Tensor::operand) {
        return operand;
    }
    match value.get_type() {
        VariantType::BOOL => first.number(Truth::from(value.to::<bool>())),
        VariantType::INT => first.number(value.to::<i64>()),
        VariantType::FLOAT => first.number(value.to::<f64>()),
        VariantType::OBJECT | VariantType::NIL | VariantType::STRING => {
            bail!("got {}; give a Tensor or a number", describe(value))
        }
        _ => nested(value, first.dtype().real().or_float())?.beside(first),
    }
}

pub fn tensors(value: &Variant) -> Result<Vec<Value>> {
    entries(value, tensor)
}

/// What `read` makes of each tensor of an Array.
pub fn entries<T>(value: &Variant, read: impl Fn(&Variant) -> Result<T>) -> Result<Vec<T>> {
    let entry =
        |(index, entry)| read(&entry).map_err(|error| error.within(format_args!("entry {index}")));
    list(value, "Tensors")?.iter_shared().enumerate().map(entry).collect()
}

pub fn named_tensors(value: &Variant) -> Result<NamedTensors> {
    let Ok(entries) = value.try_to::<AnyDictionary>() else {
        bail!("got {}; give a Dictionary of names to Tensors", describe(value));
    };
    let entry = |(key, value): (Variant, Variant)| match key.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => {
            let value = tensor(&value).map_err(|error| error.within(format_args!("\"{key}\"")))?;
            Ok((key.to_string(), value.detach()))
        }
        _ => bail!("got {} as a key; keys must be strings", describe(&key)),
    };
    entries.iter_shared().map(entry).collect()
}

pub fn dictionary(tensors: impl IntoIterator<Item = (String, Value)>) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in tensors {
        dictionary.set(key.as_str(), &Tensor::wrap(value));
    }
    dictionary
}
