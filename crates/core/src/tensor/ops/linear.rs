//! A dense layer and its activation as one op.

use crate::kernels::product::{Matrix, Product, Start};
use crate::kernels::{DType, Number, Unary, reduce};
use crate::tensor::graph::{tracks, wanted};
use crate::tensor::layout::Layout;
use crate::tensor::shape::dims;
use crate::tensor::{Place, Tensor, gpu};
use crate::{Result, ensure};

impl Tensor {
    /// `activation(self × weightᵀ + bias)` over the last axis, in f32. `weight` is `[out, in]`,
    /// and fastest when stored transposed. `activation` must derive from its result.
    pub fn linear(&self, weight: &Self, bias: &Self, activation: Option<Unary>) -> Result<Self> {
        let (own, outputs, inputs) = (self.shape(), weight.shape()[0], weight.shape()[1]);
        ensure!(
            own.last() == Some(&inputs),
            "got an input of shape {own:?}, but the layer takes {inputs} values along the last axis"
        );
        if Place::of(&[self, weight, bias])?.is_some() {
            return self.linear_remotely(weight, bias, activation);
        }
        let (x, rows) = (self.flat::<f32>()?, self.count() / inputs);
        let mut shape = dims(own);
        shape[own.len() - 1] = outputs;
        let (left, right) = (Matrix::new(x.storage(), rows, inputs), weight.matrix().transposed());
        // Weights that are being trained change before a packed copy could pay.
        let panels = if tracks(&[weight]) { None } else { weight.panels_for(&left, &right)? };
        let result = Self::build(&shape, |out| {
            let product = Product::new(left, right).skipping_zeros().packed(panels);
            product.plus(Start::Bias(bias.values())).then(activation).write(out)
        })?;
        Ok(result.record("linear", [self, weight, bias], |result| {
            let (weight, activated) = (weight.detach(), activation.map(|op| (op, result.detach())));
            move |gradient, needed| {
                let gradient = gradient.before_activation(activated.as_ref())?;
                let of_result = Matrix::new(gradient.storage(), rows, outputs);
                let of_input = || {
                    Self::product(
                        x.shape(),
                        Product::new(of_result, weight.matrix()).skipping_zeros(),
                    )
                };
                let of_weight = || {
                    let samples = Matrix::new(x.storage(), rows, inputs).transposed();
                    let product = Product::new(samples, of_result).skipping_zeros();
                    let mut sums = Self::product(&[inputs, outputs], product)?;
                    // No sum exceeds the product of both sides' norms. With few rows those are
                    // far less to read than the sums, which the optimizer would have to check.
                    let squares = |side: &Self| reduce::sum_of_squares::<f32>(side.values());
                    if 4 * (x.count() + gradient.count()) < sums.count()
                        && (squares(&x) * squares(&gradient)).is_finite()
                    {
                        sums.buffer_mut().mark_finite();
                    }
                    sums.layout = sums.layout.transposed();
                    Ok(sums)
                };
                Ok([
                    wanted(needed[0], of_input)?,
                    wanted(needed[1], of_weight)?,
                    wanted(needed[2], || gradient.column_sums(outputs))?,
                ])
            }
        }))
    }

    fn linear_remotely(
        &self,
        weight: &Self,
        bias: &Self,
        activation: Option<Unary>,
    ) -> Result<Self> {
        let (x, mut shape) = (self.row_major_as(DType::Float32)?, dims(self.shape()));
        let [outputs, inputs] = [weight.shape()[0], weight.shape()[1]];
        shape[self.rank() - 1] = outputs;
        let product =
            gpu::Product::new(gpu::Matrix::rows(&x, inputs), gpu::Matrix::of(weight).transposed());
        let result = gpu::Product { bias: Some(bias), activation, ..product }.make(&shape)?;
        Ok(result.record("linear", [self, weight, bias], |result| {
            let (weight, activated) = (weight.detach(), activation.map(|op| (op, result.detach())));
            move |gradient, needed| {
                let gradient = gradient.before_activation(activated.as_ref())?;
                let of_result = || gpu::Matrix::rows(&gradient, outputs);
                let of_input =
                    || gpu::Product::new(of_result(), gpu::Matrix::of(&weight)).make(x.shape());
                let of_weight = || {
                    let samples = gpu::Matrix::rows(&x, inputs).transposed();
                    gpu::Product::new(samples, of_result()).make(&[inputs, outputs])?.transpose()
                };
                Ok([
                    wanted(needed[0], of_input)?,
                    wanted(needed[1], of_weight)?,
                    wanted(needed[2], || gradient.column_sums(outputs))?,
                ])
            }
        }))
    }

    /// This gradient of a layer's result, as that of its sums. `activated` has the op and the result.
    #[inline]
    fn before_activation(self, activated: Option<&(Unary, Self)>) -> Result<Self> {
        match activated {
            Some((op, result)) => self.through(*op, result),
            None => self.row_major(),
        }
    }

    /// A dense f32 tensor's storage as a matrix.
    #[inline]
    pub(super) fn rows(&self, width: usize) -> Matrix<'_> {
        Matrix::new(self.storage(), self.count() / width, width)
    }

    #[inline]
    pub(super) fn product(shape: &[usize], product: Product) -> Result<Self> {
        Self::build(shape, |out| product.write(out))
    }

    /// Sums the rows of `rows(width)`.
    pub(super) fn column_sums(&self, width: usize) -> Result<Self> {
        debug_assert_eq!(self.dtype, DType::Float32);
        if self.count() == width {
            let mut layout = Layout::row_major(&[width])?;
            layout.offset = self.layout.offset;
            return Ok(self.with_layout(layout));
        }
        if !self.is_on_host() {
            return self.reshape(&[self.count() / width, width])?.sum_to(&[width]);
        }
        Self::build(&[width], |out| {
            reduce::fold_rows(self.values(), out, 0.0, f32::plus);
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::kernels::{Isa, Unary};
    use crate::tensor::gradient_check::check_f32;

    #[test]
    fn derivatives_match_finite_differences() {
        Isa::on_each(|| {
            for input in [&[5][..], &[2, 4, 5]] {
                for activation in [None, Some(Unary::Tanh)] {
                    let linear =
                        |x: &[super::Tensor]| x[0].linear(&x[1].transpose()?, &x[2], activation);
                    check_f32(&[input, &[5, 9], &[9]], linear);
                }
            }
        });
    }
}
