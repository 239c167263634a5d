//! A graph's inputs and outputs, and what fits them.

use std::fmt;

use noggin_core::{DType, Result, Tensor, ensure, error};
use smallvec::{SmallVec, smallvec};

use crate::proto::{Dimension, Shape, TensorType, Type, ValueInfo, element};
use crate::runtime::whole_range;

#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Fixed(usize),
    /// Any size, under the file's name for it.
    Free(String),
}

impl Size {
    pub(crate) fn free(name: &str) -> Self {
        Self::Free(name.into())
    }

    pub fn fixed(&self) -> Option<usize> {
        match self {
            Self::Fixed(size) => Some(*size),
            Self::Free(_) => None,
        }
    }
}

/// How many values these sizes make, if all are fixed.
pub(crate) fn product(sizes: &[Size]) -> Option<usize> {
    sizes.iter().try_fold(1_usize, |count, size| count.checked_mul(size.fixed()?))
}

pub(crate) fn written(sizes: &[Size]) -> String {
    let each = sizes.iter().map(|size| match size {
        Size::Fixed(size) => size.to_string(),
        Size::Free(name) => name.clone(),
    });
    format!("[{}]", each.collect::<Vec<_>>().join(", "))
}

#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    pub(crate) element: i32,
    /// `None` if the file does not even give the rank.
    pub shape: Option<Vec<Size>>,
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.shape.as_deref().map_or_else(|| "of any shape".into(), written);
        write!(formatter, "{:?} ({} {shape})", self.name, self.type_name())
    }
}

pub(crate) fn listed<'a>(ports: impl IntoIterator<Item = &'a Port>) -> String {
    let each: Vec<_> = ports.into_iter().map(Port::to_string).collect();
    if each.is_empty() { "none".into() } else { each.join(", ") }
}

impl Port {
    pub(crate) fn new(name: &str, element: i32, shape: &[Size]) -> Self {
        Self { name: name.into(), element, shape: Some(shape.to_vec()) }
    }

    pub(crate) fn read(info: &ValueInfo) -> Self {
        let size = |dimension: &Dimension| match dimension.dim_value.map(usize::try_from) {
            Some(Ok(size)) => Size::Fixed(size),
            _ => Size::free(dimension.dim_param.as_deref().unwrap_or("?")),
        };
        let tensor = info.kind.as_ref().and_then(|kind| kind.tensor_type.as_ref());
        let shape = tensor.and_then(|tensor| tensor.shape.as_ref());
        Self {
            name: info.name.clone(),
            element: tensor.map_or(0, |tensor| tensor.elem_type),
            shape: shape.map(|shape| shape.dim.iter().map(size).collect()),
        }
    }

    pub(crate) fn to_proto(&self) -> ValueInfo {
        let dimension = |size: &Size| match size {
            Size::Fixed(size) => Dimension { dim_value: Some(*size as i64), dim_param: None },
            Size::Free(name) => Dimension { dim_value: None, dim_param: Some(name.clone()) },
        };
        let shape =
            self.shape.as_ref().map(|sizes| Shape { dim: sizes.iter().map(dimension).collect() });
        let tensor_type = Some(TensorType { elem_type: self.element, shape });
        ValueInfo { name: self.name.clone(), kind: Some(Type { tensor_type }) }
    }

    pub fn type_name(&self) -> &'static str {
        element::name(self.element)
    }

    /// The dtype of the same name, for a type that graphs can have.
    pub fn own_dtype(&self) -> Option<DType> {
        Some(match self.element {
            element::UINT8 => DType::UInt8,
            element::INT8 => DType::Int8,
            element::UINT16 => DType::UInt16,
            element::INT16 => DType::Int16,
            element::INT32 => DType::Int32,
            element::FLOAT16 => DType::Float16,
            element::BFLOAT16 => DType::BFloat16,
            _ => return self.dtype(),
        })
    }

    /// The dtype in which its values go to the graph, if there is one.
    pub fn dtype(&self) -> Option<DType> {
        Some(match self.element {
            element::DOUBLE => DType::Float64,
            element::BOOL => DType::Bool,
            other if element::is_float(other) => DType::Float32,
            other if element::is_whole(other) => DType::Int64,
            _ => return None,
        })
    }

    /// `given` in this input's dtype, if its shape and values fit.
    pub(crate) fn accept(&self, given: &Tensor) -> Result<Tensor> {
        let shape = given.shape();
        let fits = |(size, given): (&Size, &usize)| size.fixed().is_none_or(|size| size == *given);
        ensure!(
            self.shape.as_ref().is_none_or(|sizes| {
                sizes.len() == shape.len() && sizes.iter().zip(shape).all(fits)
            }),
            "got shape {shape:?}, but the file expects {self}"
        );
        let dtype = self.dtype().ok_or_else(|| error!("no Tensor can stand for {self}"))?;
        if dtype == DType::Int64 {
            let (low, high) = whole_range(self.element);
            for value in given.flat::<f64>()?.values::<f64>() {
                ensure!(
                    value.fract() == 0.0 && (low.into()..=high.into()).contains(value),
                    "got {value}, but {self} takes whole numbers from {low} to {high}"
                );
            }
        }
        given.on_host()?.converted(dtype)
    }

    /// The sizes after the batch axis. An input of rank 1 is one sample, with no such axis.
    pub(crate) fn sample(&self) -> Option<&[Size]> {
        self.shape.as_deref().map(|sizes| &sizes[usize::from(sizes.len() > 1)..])
    }

    /// The size of the batch, if the file allows only one.
    pub(crate) fn fixed_rows(&self) -> Option<usize> {
        match self.shape.as_deref()? {
            [batch, _, ..] => batch.fixed(),
            _ => Some(1),
        }
    }

    /// The shape in which `rows` flat samples of `width` values go in.
    pub(crate) fn shape_for(&self, rows: usize, width: usize) -> Result<SmallVec<[usize; 6]>> {
        let (Some(sizes), Some(sample)) = (&self.shape, self.sample()) else {
            return Ok(smallvec![rows, width]);
        };
        let free = sample.iter().filter(|size| size.fixed().is_none()).count();
        ensure!(free <= 1, "a flat array cannot tell the sizes of {self}; use run");
        let fixed = sample.iter().filter_map(Size::fixed).fold(1, usize::saturating_mul);
        ensure!(
            width == fixed || (free == 1 && fixed > 0 && width.is_multiple_of(fixed)),
            "got {width} values for a sample, but the file expects {self}"
        );
        let sample = sample.iter().map(|size| size.fixed().unwrap_or(width / fixed.max(1)));
        Ok((sizes.len() > 1).then_some(rows).into_iter().chain(sample).collect())
    }
}
