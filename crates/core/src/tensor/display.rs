//! Prints a tensor as nested lists, shortened when long.

use std::fmt::{self, Formatter};

use ndarray::{ArrayViewD, Axis};

use super::Tensor;
use crate::kernels::{DType, Element};
use crate::with_element;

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
        with_element!(self.dtype, T => nested(formatter, self.view::<T>(), edge))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} ({}, {:?})", self.dtype, self.shape())
    }
}

/// Shows `edge` entries at each end of every axis.
fn nested<T: Element>(out: &mut Formatter<'_>, view: ArrayViewD<T>, edge: usize) -> fmt::Result {
    let Some(&size) = view.shape().first() else {
        return match view[[].as_slice()] {
            value if T::DTYPE == DType::Bool => write!(out, "{}", value != T::default()),
            value if value.is_unordered() => out.write_str("nan"),
            value => write!(out, "{value:?}"),
        };
    };
    let gap = if size > 2 * edge { edge..size - edge } else { size..size };
    out.write_str("[")?;
    for index in (0..gap.start).chain(gap.end..size) {
        match index {
            0 => {}
            _ if index == gap.end => out.write_str(", ..., ")?,
            _ => out.write_str(", ")?,
        }
        nested(out, view.index_axis(Axis(0), index), edge)?;
    }
    out.write_str("]")
}
