//! Scalers: layers that shift and divide each column by statistics of the data.

use super::layer::check_last_axis;
use super::{Body, Module, Spec};
use crate::kernels::{Comparison, Unary};
use crate::tensor::Reduction;
use crate::{DType, Result, Tensor, Variable, ensure};

#[derive(Clone, Copy)]
pub enum Scaling {
    MinMax,
    Standard,
}

impl Scaling {
    /// A scaler for the columns of `data`. A vector is one column.
    pub fn fitted(self, data: &Tensor) -> Result<Module> {
        let shape = data.shape();
        ensure!(data.count() > 0, "got data of shape {shape:?}; it needs at least one value");
        ensure!(data.is_finite_everywhere()?, "the data holds NaN or infinity; it must be finite");
        let features = if shape.len() < 2 { 1 } else { shape[shape.len() - 1] };
        let rows = data.detach().reshape(&[data.count() / features, features])?;
        let plain = |reduction| per_column(&rows, reduction, Ok);
        let (low, high) = (plain(Reduction::Min)?, plain(Reduction::Max)?);
        match self {
            Self::MinMax => Module::from_tensors(Spec::MinMaxScaler { features }, &[low, high]),
            Self::Standard => {
                // A constant column's mean must be exact, or rounding would pass for its spread.
                let is_constant = low.compare(Comparison::Equal, &high)?;
                let count = Tensor::scalar(rows.shape()[0] as f64)?;
                let mean =
                    Tensor::select(&is_constant, &low, &plain(Reduction::Sum)?.div(&count)?)?;
                let squares = per_column(&rows, Reduction::Sum, |rows| rows.sub(&mean)?.square())?;
                let std = squares.div(&count)?.unary(Unary::Sqrt)?;
                Module::from_tensors(Spec::StandardScaler { features }, &[mean, std])
            }
        }
    }
}

/// The least, the most or the sum of each column of `map(rows)`. It works in f64, a block of rows at
/// a time, so that a large data set is not copied.
fn per_column(
    rows: &Tensor,
    reduction: Reduction,
    map: impl Fn(Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    const BLOCK_ROWS: usize = 4096;
    let count = rows.shape()[0];
    let blocks = (0..count).step_by(BLOCK_ROWS).map(|first| {
        let block = rows.narrow(0, first, BLOCK_ROWS.min(count - first))?;
        map(block.converted(DType::Float64)?)?.reduce(reduction, &[0], false)
    });
    Tensor::stack(&blocks.collect::<Result<Vec<_>>>()?, 0)?.reduce(reduction, &[0], false)
}

/// What to subtract from `x` and divide it by. A constant column is divided by 1.
pub(super) fn offset_and_spread(
    spec: &Spec,
    tensors: &[Tensor],
    x: &Tensor,
) -> Result<[Tensor; 2]> {
    let features = tensors[0].count();
    ensure!(features > 0, "the scaler has seen no data; call fit first");
    let shape: &[usize] = if features == 1 { &[] } else { &[features] };
    if features > 1 {
        check_last_axis(x, features)?;
    }
    let spread = match spec {
        Spec::MinMaxScaler { .. } => tensors[1].sub(&tensors[0])?,
        _ => tensors[1].clone(),
    };
    let ready = |tensor: &Tensor| tensor.converted(x.dtype().or_float())?.reshape(shape);
    let spread = ready(&spread)?;
    Ok([ready(&tensors[0])?, spread.add(&spread.logical_not()?)?])
}

impl Module {
    /// Undoes this scaler.
    pub fn unscale(&self, scaled: &Tensor) -> Result<Tensor> {
        let Body::Builtin { spec, tensors } = self.body() else { unreachable!("a scaler") };
        let tensors: Vec<_> = tensors.iter().map(Variable::value).collect();
        let [offset, spread] = offset_and_spread(&spec, &tensors, scaled)?;
        scaled.mul(&spread)?.add(&offset)
    }
}
