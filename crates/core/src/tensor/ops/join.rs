//! Ops that put several tensors together.

use std::iter::zip;

use crate::tensor::{Dims, Place, Tensor};
use crate::{Result, bail, ensure};

impl Tensor {
    pub fn concat(parts: &[Self], axis: i64) -> Result<Self> {
        let Some(first) = parts.first() else { bail!("got no tensors; give at least one") };
        ensure!(first.rank() > 0, "tensors of shape [] have no axis to join along; use stack");
        let (axis, mut dtype) = (first.axis(axis)?, first.dtype);
        let mut shape = Dims::from_slice(first.shape());
        for part in &parts[1..] {
            let (a, b) = (first.shape(), part.shape());
            let agree = zip(a, b).enumerate().all(|(at, (a, b))| at == axis || a == b);
            ensure!(
                a.len() == b.len() && agree,
                "got shapes {a:?} and {b:?}; they may differ along axis {axis} only"
            );
            shape[axis] += b[axis];
            dtype = dtype.promote(part.dtype);
        }
        let inputs = Vec::from_iter(parts);
        let mut result = Place::shared_by(&inputs)?.blank(&shape, dtype)?;
        let mut spans = Vec::with_capacity(parts.len());
        let mut start = 0;
        for part in parts {
            let size = part.shape()[axis];
            result
                .write_part(&result.layout.sliced(axis, start, size, 1), &part.converted(dtype)?)?;
            spans.push((start, size));
            start += size;
        }
        Ok(result.with_derivative("concat", &inputs, move |gradient| {
            spans
                .iter()
                .map(|&(start, size)| gradient.narrow(axis, start, size).map(Some))
                .collect()
        }))
    }

    pub fn stack(parts: &[Self], axis: i64) -> Result<Self> {
        for pair in parts.windows(2) {
            let (a, b) = (pair[0].shape(), pair[1].shape());
            ensure!(a == b, "got shapes {a:?} and {b:?}; all must be the same");
        }
        let widened: Result<Vec<_>> = parts.iter().map(|part| part.unsqueeze(axis)).collect();
        Self::concat(&widened?, axis)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        check(&[&[2, 3], &[2, 0], &[2, 1]], |x| Tensor::concat(x, -1));
        check(&[&[2, 3], &[2, 3]], |x| Tensor::stack(x, 1));
    }
}
