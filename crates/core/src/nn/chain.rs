//! The fast way through dense layers and activations: from slice to slice, a few rows at a time,
//! so that values never leave the cache between layers.

use std::cell::Cell;

use super::layers::Dense;
use super::module::{Budget, Edition};
use super::quantized::QuantizedChain;
use super::{Body, Module, Spec, publication};
use crate::kernels::product::{Across, Estimate, Matrix, Product, Start};
use crate::kernels::{Buffer, Unary, has_large_caches};
use crate::tensor::element_count;
use crate::{Error, Result, Tensor, Variable, threads};

/// Rows per pass when all weights stay in the cache, and when each pass must fetch them again.
const ROWS_WITH_FEW_WEIGHTS: usize = 48;
const ROWS_WITH_MANY_WEIGHTS: usize = 96;
const ROWS_WITH_LARGE_CACHES: usize = 144;
const FEW_WEIGHTS: usize = 64 << 10;
/// A call of up to this many multiplications is brief enough for a writer to wait for it.
const BRIEF: usize = 1 << 20;

type Snapshot = Vec<[Tensor; 2]>;

thread_local! {
    /// Emptied, but with its capacity, so that the next snapshot allocates nothing.
    static SPARE: Cell<Snapshot> = const { Cell::new(Vec::new()) };
}

struct Link {
    weight: Variable,
    bias: Variable,
    activation: Option<Unary>,
}

/// It holds a model's variables and not their values, so only an edit of its layers outdates it.
#[derive(Default)]
pub(super) struct Chain {
    /// Empty unless the model is dense layers that fit each other, each with at most one activation.
    links: Vec<Link>,
    /// Of every module in the model.
    editions: Vec<Edition>,
    /// Whether the model has a `SequencePool`, which is asked too often to search for one.
    pub pools_sequences: bool,
    inputs: usize,
    outputs: usize,
    widest: usize,
    weights: usize,
    estimate: Estimate,
    /// Takes its place for a model in 8 bits.
    pub quantized: QuantizedChain,
}

impl Chain {
    pub fn of(model: &Module) -> Result<Self> {
        let (mut chain, mut fits, mut follows_dense) = (Self::default(), true, false);
        model.walk(0, &mut Budget::default(), &mut |_, state| {
            chain.editions.push(state.edition.clone());
            chain.quantized.add(&state.body);
            match &state.body {
                Body::Sequence(layers) => fits &= !layers.is_empty(),
                Body::Residual(_) | Body::Custom(_) => fits = false,
                Body::Builtin { spec, tensors } => {
                    fits = fits && chain.add(spec, tensors, follows_dense);
                    follows_dense = matches!(spec, Spec::Dense(_));
                    chain.pools_sequences |= matches!(spec, Spec::SequencePool(_));
                }
            }
            Ok(())
        })?;
        if !fits {
            chain.links.clear();
        }
        Ok(chain)
    }

    /// Returns false if the layer has no place in a chain.
    fn add(&mut self, spec: &Spec, tensors: &[Variable], follows_dense: bool) -> bool {
        match (spec, tensors, self.links.last_mut()) {
            (&Spec::Dense(Dense { in_features, out_features }), [weight, bias], last) => {
                if last.is_none() {
                    self.inputs = in_features;
                } else if in_features != self.outputs {
                    return false;
                }
                let follows_relu = last.is_some_and(|last| last.activation == Some(Unary::Relu));
                self.estimate.add([in_features, out_features], follows_relu);
                self.outputs = out_features;
                self.widest = self.widest.max(out_features);
                self.weights += in_features * out_features;
                let (weight, bias) = (weight.clone(), bias.clone());
                self.links.push(Link { weight, bias, activation: None });
                true
            }
            (Spec::Dropout(_), ..) => true,
            (_, _, Some(last)) if follows_dense => {
                last.activation = spec.activation();
                last.activation.is_some()
            }
            _ => false,
        }
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        !self.editions.is_empty() && self.editions.iter().all(Edition::is_current)
    }

    #[inline]
    pub fn takes(&self, width: usize) -> bool {
        !self.links.is_empty() && width == self.inputs
    }

    #[inline]
    pub fn output_count(&self, rows: usize) -> Result<usize> {
        element_count(&[rows, self.outputs])
    }

    pub fn run(&self, inputs: &[f32], rows: usize, out: &mut [f32]) -> Result<()> {
        let most = match (self.weights <= FEW_WEIGHTS, has_large_caches()) {
            (true, false) => ROWS_WITH_FEW_WEIGHTS,
            (false, false) => ROWS_WITH_MANY_WEIGHTS,
            (_, true) => ROWS_WITH_LARGE_CACHES,
        };
        let (is_one_pass, work) = (rows <= most + most / 2, rows.saturating_mul(self.weights));
        let is_across = self.estimate.favours_across(inputs, rows);
        let pass =
            |snapshot: Option<&Snapshot>, inputs: &[f32], rows, out: &mut [f32]| match is_across {
                true => self.pass_across(snapshot, inputs, rows, out),
                false => self.pass(snapshot, inputs, rows, out),
            };
        if (is_one_pass && work <= BRIEF)
            && let Some(Ok(())) = publication::undisturbed(|| pass(None, inputs, rows, out))
        {
            return Ok(());
        }
        self.with_snapshot(|snapshot| {
            if !snapshot.as_flattened().iter().all(Tensor::is_on_host) {
                return self.pass_on_gpu(snapshot, inputs, rows, out);
            }
            if is_one_pass {
                return pass(Some(snapshot), inputs, rows, out);
            }
            let threads = threads::worth(work);
            let passes = rows.div_ceil(most).next_multiple_of(threads);
            let share =
                rows.div_ceil(passes).next_multiple_of(if is_across { Across::STRIP } else { 6 });
            let jobs = inputs.chunks(share * self.inputs).zip(out.chunks_mut(share * self.outputs));
            threads::for_each(threads, jobs, |(inputs, out)| {
                pass(Some(snapshot), inputs, inputs.len() / self.inputs, out)
            })
        })
    }

    fn with_snapshot<R>(&self, run: impl FnOnce(&Snapshot) -> R) -> R {
        let mut snapshot = SPARE.try_with(Cell::take).unwrap_or_default();
        let steady = publication::steady();
        snapshot.extend(self.links.iter().map(|link| [link.weight.value(), link.bias.value()]));
        drop(steady);
        let result = run(&snapshot);
        snapshot.clear();
        let _ = SPARE.try_with(|spare| spare.set(snapshot));
        result
    }

    #[cold]
    fn pass_on_gpu(
        &self,
        snapshot: &Snapshot,
        inputs: &[f32],
        rows: usize,
        out: &mut [f32],
    ) -> Result<()> {
        let mut x = Tensor::from_slice(inputs, &[rows, self.inputs])?.beside(&snapshot[0][0])?;
        for (link, [weight, bias]) in self.links.iter().zip(snapshot) {
            x = x.linear(weight, bias, link.activation)?;
        }
        x.flat::<f32>().map(|results| out.copy_from_slice(results.values()))
    }

    /// Lends a layer's weight and bias. Without a snapshot, they are read under their locks, and
    /// it fails without a word if they are on a GPU.
    #[inline(always)]
    fn with_layer(
        &self,
        snapshot: Option<&Snapshot>,
        index: usize,
        mut apply: impl FnMut(&Tensor, &Tensor) -> Result<()>,
    ) -> Result<()> {
        let Link { weight, bias, .. } = &self.links[index];
        match snapshot {
            Some(snapshot) => apply(&snapshot[index][0], &snapshot[index][1]),
            None => weight.inspect(|weight| {
                bias.inspect(|bias| match weight.is_on_host() && bias.is_on_host() {
                    true => apply(weight, bias),
                    false => Err(Error::reported()),
                })
            }),
        }
    }

    #[inline(never)]
    fn pass_across(
        &self,
        snapshot: Option<&Snapshot>,
        inputs: &[f32],
        rows: usize,
        out: &mut [f32],
    ) -> Result<()> {
        let mut batch = Across::new(inputs, [rows, self.inputs], self.widest)?;
        for (index, link) in self.links.iter().enumerate() {
            self.with_layer(snapshot, index, |weight, bias| {
                batch.apply(&weight.matrix().transposed(), bias.values(), link.activation);
                Ok(())
            })?;
        }
        batch.write(out);
        Ok(())
    }

    fn pass(
        &self,
        snapshot: Option<&Snapshot>,
        inputs: &[f32],
        rows: usize,
        out: &mut [f32],
    ) -> Result<()> {
        let half = element_count(&[rows, self.widest])?.next_multiple_of(16);
        let mut scratch = Buffer::for_floats(2 * half)?;
        let (mut from, mut to) = scratch.slice_mut::<f32>().split_at_mut(half);
        for (index, link) in self.links.iter().enumerate() {
            let from_here = if index == 0 { inputs } else { &*from };
            let to_here = if index + 1 == self.links.len() { &mut *out } else { &mut *to };
            self.with_layer(snapshot, index, |weight, bias| {
                let right = weight.matrix().transposed();
                let [depth, width] = right.size();
                let left = Matrix::new(from_here, rows, depth);
                Product::new(left, right)
                    .skipping_zeros()
                    .packed(weight.panels_for(&left, &right)?)
                    .plus(Start::Bias(bias.values()))
                    .then(link.activation)
                    .write(&mut to_here[..rows * width])
            })?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    }
}
