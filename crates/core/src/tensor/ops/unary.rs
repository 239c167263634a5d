//! Functions of one tensor, element by element.

use super::elementwise::map;
use crate::kernels::{Binary, Comparison, DType, Unary};
use crate::tensor::{Tensor, gpu};
use crate::{Result, ensure, with_real};

impl Tensor {
    pub fn unary(&self, op: Unary) -> Result<Self> {
        if let Unary::Clamp { low, high } = op {
            ensure!(low <= high, "got the limits {low} and {high}; the lower one comes first");
        }
        let dtype = self.dtype.or_float();
        if dtype.is_complex() {
            return self.complex_unary(op);
        }
        if dtype.is_half() {
            return self.widened(dtype)?.unary(op)?.cast(dtype);
        }
        if dtype != self.dtype
            && let Some(whole) = self.whole_unary(op)?
        {
            return Ok(whole);
        }
        let result = match self.is_on_host() {
            true => with_real!(dtype, T => map([self], &|[values], out: &mut [T]| {
                out.copy_from_slice(values);
                op.apply(out);
            })),
            false => gpu::unary(op, self, dtype),
        }?;
        Ok(result.record_unary(op.name(), self, |result| {
            let kept = if op.derives_from_result() { result } else { self }.detach();
            move |gradient| gradient.through(op, &kept)
        }))
    }

    /// The result of an op that keeps integers whole.
    fn whole_unary(&self, op: Unary) -> Result<Option<Self>> {
        let whole = || self.converted(self.device().nearest(self.dtype.or_integer()));
        let is_whole = |limit: f64| limit.is_infinite() || limit.fract() == 0.0;
        let zero = self.number(0_i64)?;
        Ok(Some(match op {
            Unary::Neg => {
                ensure!(
                    self.dtype != DType::Bool,
                    "got a BOOL tensor; use logical_not, or cast it"
                );
                zero.sub(self)?
            }
            Unary::Floor | Unary::Round => self.detach(),
            Unary::Abs if self.dtype.is_unsigned() => self.detach(),
            Unary::Abs => self.binary(Binary::Maximum, &zero.sub(self)?)?,
            Unary::Sign if self.dtype == DType::Bool => self.detach(),
            Unary::Sign => {
                let above = self.compare(Comparison::Greater, &zero)?.converted(self.dtype)?;
                above.sub(&self.compare(Comparison::Less, &zero)?)?
            }
            Unary::Square => whole()?.mul(self)?,
            Unary::Relu => whole()?.binary(Binary::Maximum, &zero)?,
            Unary::Clamp { low, high } if is_whole(low) && is_whole(high) => {
                let (whole, [least, most]) = whole().map(|it| (it.clone(), it.dtype.range()))?;
                let limit = |limit: f64| whole.number((limit as i128).clamp(least, most) as i64);
                whole
                    .binary(Binary::Maximum, &limit(low)?)?
                    .binary(Binary::Minimum, &limit(high)?)?
            }
            _ => return Ok(None),
        }))
    }

    /// Turns this gradient of an op's result into that of its operand, in place if it can.
    pub fn through(self, op: Unary, kept: &Self) -> Result<Self> {
        if !kept.is_on_host() {
            return gpu::through(op, &self, kept);
        }
        let kept = kept.as_dense()?;
        let mut gradient = self.arranged_like(&kept)?;
        with_real!(kept.dtype, T => op.backpropagate::<T>(gradient.values_mut()?, kept.values()));
        Ok(gradient)
    }
}

#[cfg(test)]
mod tests {
    use super::Unary::*;
    use crate::DType;
    use crate::kernels::Isa;
    use crate::tensor::gradient_check::{check, check_f32, check_with};

    #[test]
    fn derivatives_match_finite_differences() {
        let (clamp, leaky) = (Clamp { low: -0.75, high: 1.0 }, LeakyRelu { slope: 1.5 });
        for op in [Neg, Abs, Sign, Square, Exp, Sin, Cos, Floor, Round, clamp] {
            check(&[&[3, 7]], |x| x[0].transpose()?.unary(op));
        }
        for op in [Sigmoid, Tanh, Relu, leaky, Elu, Gelu, Silu, Softplus] {
            check(&[&[3, 7]], |x| x[0].unary(op));
            Isa::on_each(|| check_f32(&[&[67]], |x| x[0].unary(op)));
        }
        for op in [Sqrt, Log] {
            check_with(DType::Float64, false, &[&[5]], |x| x[0].unary(op));
        }
    }
}
