//! The fast way through dense layers and activations: from slice to slice, a few rows at a time,
//! so that values never leave the cache between layers.

use super::Spec;
use super::plan::{Op, Plan};
use crate::kernels::product::{Matrix, Product, Start};
use crate::kernels::{Buffer, has_large_caches};
use crate::tensor::element_count;
use crate::{Result, threads};

/// Rows per pass when all weights stay in the cache, and when each pass must fetch them again.
const ROWS_WITH_FEW_WEIGHTS: usize = 48;
const ROWS_WITH_MANY_WEIGHTS: usize = 96;
const ROWS_WITH_LARGE_CACHES: usize = 144;
const FEW_WEIGHTS: usize = 64 << 10;

pub(super) struct Chain<'a> {
    plan: &'a Plan,
    inputs: usize,
    outputs: usize,
    widest: usize,
    weights: usize,
}

impl<'a> Chain<'a> {
    /// `None` unless the plan is dense layers that fit each other, each with at most one activation.
    #[inline]
    pub fn of(plan: &'a Plan, inputs: usize) -> Option<Self> {
        let mut chain = Self { plan, inputs, outputs: inputs, widest: 0, weights: 0 };
        let mut follows_dense = false;
        for step in &plan.steps {
            match step.op {
                Op::Builtin(Spec::Dense { in_features, out_features })
                    if in_features == chain.outputs =>
                {
                    chain.outputs = out_features;
                    chain.widest = chain.widest.max(out_features);
                    chain.weights += in_features * out_features;
                    follows_dense = true;
                }
                Op::Builtin(Spec::Dropout { .. }) => follows_dense = false,
                _ if follows_dense && step.activation().is_some() => follows_dense = false,
                _ => return None,
            }
        }
        (chain.weights > 0).then_some(chain)
    }

    #[inline]
    pub fn run<'out>(
        &self,
        inputs: &[f32],
        rows: usize,
        output: impl FnOnce(usize) -> Result<&'out mut [f32]>,
    ) -> Result<()> {
        let out = output(element_count(&[rows, self.outputs])?)?;
        let most = match (self.weights <= FEW_WEIGHTS, has_large_caches()) {
            (true, false) => ROWS_WITH_FEW_WEIGHTS,
            (false, false) => ROWS_WITH_MANY_WEIGHTS,
            (_, true) => ROWS_WITH_LARGE_CACHES,
        };
        if rows <= most + most / 2 {
            return self.pass(inputs, rows, out);
        }
        let threads = threads::worth(rows.saturating_mul(self.weights));
        let passes = rows.div_ceil(most).next_multiple_of(threads);
        let share = rows.div_ceil(passes).next_multiple_of(6);
        let jobs = inputs.chunks(share * self.inputs).zip(out.chunks_mut(share * self.outputs));
        threads::for_each(threads, jobs, |(inputs, out)| {
            self.pass(inputs, inputs.len() / self.inputs, out)
        })
    }

    fn pass(&self, inputs: &[f32], rows: usize, out: &mut [f32]) -> Result<()> {
        let Plan { steps, tensors } = self.plan;
        let half = element_count(&[rows, self.widest])?.next_multiple_of(16);
        let mut scratch = Buffer::for_floats(2 * half)?;
        let (mut from, mut to) = scratch.slice_mut::<f32>().split_at_mut(half);
        for (index, step) in steps.iter().enumerate() {
            let [weight, bias] = &tensors[step.tensors.clone()] else { continue };
            let (width, depth) = (weight.shape()[0], weight.shape()[1]);
            let left =
                Matrix::new(if step.tensors.start == 0 { inputs } else { from }, rows, depth);
            let product = Product::new(left, weight.matrix().transposed())
                .skipping_zeros()
                .packed(weight.panels(rows)?)
                .plus(Start::Bias(bias.values()))
                .then(steps.get(index + 1).and_then(|next| next.activation()));
            product.write(if step.tensors.end == tensors.len() {
                out
            } else {
                &mut to[..rows * width]
            })?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    }
}
