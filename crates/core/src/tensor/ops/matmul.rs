//! Matrix products of vectors, matrices and broadcast batches.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayViewMut2, Ix2};

use super::elementwise::promoted;
use crate::kernels::product::Product;
use crate::kernels::{DType, Number};
use crate::tensor::graph::wanted;
use crate::tensor::layout::Layout;
use crate::tensor::shape::broadcast;
use crate::tensor::{Dims, Place, Tensor, gpu};
use crate::{Result, ensure, with_wide};

impl Tensor {
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.shape(), other.shape());
        ensure!(
            !a.is_empty() && !b.is_empty(),
            "cannot multiply {a:?} by {b:?}; each side needs an axis, and mul takes numbers"
        );
        let depth = a[a.len() - 1];
        ensure!(
            depth == b[b.len().saturating_sub(2)],
            "cannot multiply {a:?} by {b:?}; the left has {depth} columns, \
             so the right needs {depth} rows"
        );
        if a.len() == 1 {
            let axis = if b.len() == 1 { -1 } else { -2 };
            return self.unsqueeze(0)?.matmul(other)?.squeeze(axis);
        }
        if b.len() == 1 {
            return self.matmul(&other.unsqueeze(1)?)?.squeeze(-1);
        }
        if a.len() > 2 && b.len() == 2 {
            // One tall product, so that the right side's gradient is not made once per batch.
            let mut shape = Dims::from_slice(&a[..a.len() - 1]);
            let product = self.reshape(&[shape.iter().product(), depth])?.matmul(other)?;
            shape.push(b[1]);
            return product.reshape(&shape);
        }
        let dtype = self.device().nearest(promoted(&[self, other]).or_integer());
        if dtype.is_half() {
            return self.widened(dtype)?.matmul(&other.widened(dtype)?)?.cast(dtype);
        }
        if dtype.is_complex() {
            return self.cast(dtype)?.complex_product(&other.cast(dtype)?, Self::matmul);
        }
        let (left, right) = (self.converted(dtype)?, other.converted(dtype)?);
        let product = batched(&left, &right)
            .map_err(|error| error.within(format_args!("cannot multiply {a:?} by {b:?}")))?;
        Ok(product.record("matmul", [self, other], |_| {
            move |gradient, needed| {
                Ok([
                    wanted(needed[0], || batched(&gradient, &right.transpose()?))?,
                    wanted(needed[1], || batched(&left.transpose()?, &gradient))?,
                ])
            }
        }))
    }

    pub fn dot(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.shape(), other.shape());
        ensure!(
            a.len() == 1 && a == b,
            "got shapes {a:?} and {b:?}; give two vectors of one length"
        );
        self.mul(other)?.sum_all()
    }

    /// The matrix at a flat `index` of this tensor's leading axes, broadcast to `batch`.
    fn matrix_at(&self, batch: &[usize], mut index: usize) -> Self {
        let (shape, strides, mut offset) =
            (self.shape(), self.layout.strides(), self.layout.offset);
        let leading = shape.len() - 2;
        for (axis, size) in (0..leading).rev().zip(batch.iter().rev()) {
            offset += index % size % shape[axis] * strides[axis];
            index /= size;
        }
        self.with_layout(Layout::new(&shape[leading..], &strides[leading..], offset))
    }
}

fn batched(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    if Place::of(&[left, right])?.is_some() {
        return gpu::matmul(left, right);
    }
    match left.dtype {
        DType::Float32 => {
            each_matrix(left, right, |a, b, out| Product::new(a.matrix(), b.matrix()).write(out))
        }
        dtype => {
            let (left, right) = (left.converted(dtype.wide())?, right.converted(dtype.wide())?);
            with_wide!(dtype.wide(), T => each_matrix(&left, &right, untuned::<T>))?
                .into_dtype(dtype)
        }
    }
}

fn each_matrix<T: Number>(
    left: &Tensor,
    right: &Tensor,
    multiply: impl Fn(&Tensor, &Tensor, &mut [T]) -> Result<()>,
) -> Result<Tensor> {
    let ((a_batch, a), (b_batch, b)) =
        (left.shape().split_at(left.rank() - 2), right.shape().split_at(right.rank() - 2));
    let batch = broadcast(a_batch, b_batch)?;
    let shape: Dims = batch.iter().copied().chain([a[0], b[1]]).collect();
    if a[1] == 0 {
        return Tensor::zeros(&shape, T::DTYPE);
    }
    Tensor::build(&shape, |out| {
        out.chunks_exact_mut((a[0] * b[1]).max(1)).enumerate().try_for_each(|(index, out)| {
            multiply(&left.matrix_at(&batch, index), &right.matrix_at(&batch, index), out)
        })
    })
}

fn untuned<T: Number>(a: &Tensor, b: &Tensor, out: &mut [T]) -> Result<()> {
    let [a, b] = [a, b].map(|x| x.view::<T>().into_dimensionality::<Ix2>().expect("a matrix"));
    out.fill(T::default());
    let mut out = ArrayViewMut2::from_shape((a.nrows(), b.ncols()), out).expect("sized to fit");
    if T::DTYPE.is_float() {
        general_mat_mul(T::from_i64(1), &a, &b, T::default(), &mut out);
        return Ok(());
    }
    // ndarray's own product would not wrap in a build that checks for overflow.
    for ((row, term), factor) in a.indexed_iter() {
        out.row_mut(row)
            .zip_mut_with(&b.row(term), |sum, value| *sum = sum.plus(factor.times(*value)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::tensor::gradient_check::{check, check_f32};

    #[test]
    fn derivatives_match_finite_differences() {
        let cases: [[&[usize]; 2]; 6] = [
            [&[3], &[3]],
            [&[3], &[2, 3, 4]],
            [&[2, 3], &[3]],
            [&[7, 9], &[9, 17]],
            [&[2, 2, 3], &[3, 4]],
            [&[2, 1, 2, 3], &[3, 3, 2]],
        ];
        for shapes in cases {
            check(&shapes, |x| x[0].matmul(&x[1]));
            check_f32(&shapes, |x| x[0].matmul(&x[1]));
        }
    }
}
