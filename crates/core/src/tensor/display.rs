//! Prints a tensor as nested lists, shortened when long.

use std::fmt::{self, Formatter};

use super::Tensor;
use super::layout::Layout;
use crate::kernels::Element;
use crate::{Result, with_element};

const MAX_IN_FULL: usize = 100;

impl fmt::Display for Tensor {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let entries: usize = self.shape().iter().take_while(|size| **size > 0).product();
        let edge = match self.shape().iter().filter(|size| **size > 1).count() {
            _ if entries <= MAX_IN_FULL => MAX_IN_FULL,
            0..=2 => 3,
            3..=8 => 1,
            _ => return formatter.write_str("[...]"),
        };
        match self.on_host() {
            Ok(own) => nested(formatter, &own, edge),
            Err(_) => formatter.write_str("[unreadable]"),
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} ({}, {:?})", self.dtype, self.shape())
    }
}

fn written(value: &Tensor) -> Result<String> {
    if value.dtype.is_complex() {
        let [real, imaginary] = [written(&value.real()?)?, written(&value.imag()?)?];
        return Ok(format!(
            "{real}{}{imaginary}i",
            if imaginary.starts_with('-') { "" } else { "+" }
        ));
    }
    Ok(with_element!(value.dtype, T => match value.storage::<T>()[0] {
        value if value.is_unordered() => "nan".into(),
        value => format!("{value:?}"),
    }))
}

/// Shows `edge` entries at each end of every axis.
fn nested(out: &mut Formatter<'_>, tensor: &Tensor, edge: usize) -> fmt::Result {
    let (Some((&size, shape)), Some((stride, strides))) =
        (tensor.shape().split_first(), tensor.layout.strides().split_first())
    else {
        return out.write_str(&written(tensor).map_err(|_| fmt::Error)?);
    };
    let gap = if size > 2 * edge { edge..size - edge } else { size..size };
    out.write_str("[")?;
    for index in (0..gap.start).chain(gap.end..size) {
        match index {
            0 => {}
            _ if index == gap.end => out.write_str(", ..., ")?,
            _ => out.write_str(", ")?,
        }
        let entry = Layout::new(shape, strides, tensor.layout.offset + index * stride);
        nested(out, &tensor.with_layout(entry), edge)?;
    }
    out.write_str("]")
}
