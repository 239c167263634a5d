//! A model as a flat list of steps with a snapshot of its weights, and the way through it.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::layers::{Dense, QuantizedDense};
use super::module::{Budget, State};
use super::{Body, Context, CustomLayer, Module, Observer, Spec, publication};
use crate::kernels::Unary;
use crate::limits::check_room;
use crate::tensor::no_grad;
use crate::{DType, Device, Result, Tensor, Variable, bail, ensure};

thread_local! {
    static EVALUATING: Cell<bool> = const { Cell::new(false) };
    /// Emptied, but with its capacity, so that the next plan allocates nothing.
    static SPARE: Cell<Plan> = const { Cell::new(Plan { steps: Vec::new(), tensors: Vec::new() }) };
}

/// Runs `work` with this thread recording nothing and dropping nothing, in scripts' layers too.
pub fn evaluating<R>(work: impl FnOnce() -> R) -> R {
    let _restore = scopeguard::guard(EVALUATING.replace(true), |outer| EVALUATING.set(outer));
    no_grad(work)
}

pub fn is_evaluating() -> bool {
    EVALUATING.get()
}

/// The length of each of `rows` flat samples, unless there are none.
#[inline]
pub fn row_width(inputs: &[f32], rows: usize) -> Result<Option<usize>> {
    let count = inputs.len();
    ensure!(count.is_multiple_of(rows), "got {count} values, which do not make {rows} equal rows");
    Ok(count.checked_div(rows))
}

enum Op {
    Builtin(Spec),
    Custom(Arc<dyn CustomLayer>),
}

struct Step {
    op: Op,
    tensors: Range<usize>,
    training: bool,
    statistics: SmallVec<[Variable; 2]>,
    observer: Option<Arc<dyn Observer>>,
    /// How many residual blocks start with it, and how many end with it.
    opens: usize,
    closes: usize,
}

impl Step {
    #[inline]
    fn activation(&self) -> Option<Unary> {
        match &self.op {
            Op::Builtin(spec) => spec.activation(),
            Op::Custom(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Plan {
    steps: Vec<Step>,
    tensors: Vec<Tensor>,
}

#[derive(Clone, Copy)]
struct Mode {
    training: bool,
    tracked: bool,
    observed: bool,
}

impl Plan {
    #[inline]
    fn with<R>(module: &Module, mode: Mode, run: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let mut plan = SPARE.try_with(Cell::take).unwrap_or_default();
        let steady = publication::steady();
        let added = plan.add(module, mode, 0, &mut Budget::default());
        // A script's layer reads its weights only when its turn comes.
        let has_script = plan.steps.iter().any(|step| matches!(step.op, Op::Custom(_)));
        let steady = has_script.then_some(steady);
        let result = added.and_then(|()| run(&plan));
        drop(steady);
        plan.steps.clear();
        plan.tensors.clear();
        let _ = SPARE.try_with(|spare| spare.set(plan));
        result
    }

    fn add(
        &mut self,
        module: &Module,
        mode: Mode,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        budget.enter(depth)?;
        module.read(|state| {
            let training = mode.training && state.training && !state.is_rounded;
            let (first, mut statistics) = (self.tensors.len(), SmallVec::new());
            let op = match &state.body {
                Body::Sequence(layers) => {
                    ensure!(
                        !layers.is_empty(),
                        "{} has no layers; add some, or check that it was loaded",
                        if depth == 0 { "the model" } else { "a Sequential within the model" }
                    );
                    let mode = Mode { training, ..mode };
                    return layers
                        .iter()
                        .try_for_each(|layer| self.add(layer, mode, depth + 1, budget));
                }
                Body::Residual(branch) => {
                    let is_empty = |state: &State| matches!(&state.body, Body::Sequence(all) if all.is_empty());
                    ensure!(!branch.read(is_empty), "a ResidualBlock has no layers; add some");
                    let start = self.steps.len();
                    self.add(branch, Mode { training, ..mode }, depth + 1, budget)?;
                    let last = self.steps.len() - 1;
                    self.steps[start].opens += 1;
                    self.steps[last].closes += 1;
                    return Ok(());
                }
                Body::Builtin { spec, tensors } => {
                    if training {
                        statistics.extend(tensors[spec.trained(tensors).len()..].iter().cloned());
                    }
                    for tensor in tensors {
                        self.tensors.push(if mode.tracked { tensor.get() } else { tensor.value() });
                    }
                    Op::Builtin(spec.clone())
                }
                Body::Custom(layer) => Op::Custom(layer.clone()),
            };
            let observer = state.observer.as_ref().filter(|_| mode.observed).cloned();
            let tensors = first..self.tensors.len();
            self.steps.push(Step { op, tensors, training, statistics, observer, opens: 0, closes: 0 });
            Ok(())
        })
    }

    /// Each step's settings; `None` for a script's layer.
    pub(super) fn specs(&self) -> impl ExactSizeIterator<Item = Option<&Spec>> {
        self.steps.iter().map(|step| match &step.op {
            Op::Builtin(spec) => Some(spec),
            Op::Custom(_) => None,
        })
    }

    /// Where its first weights are, which is where flat inputs must go.
    pub(super) fn device(&self) -> Result<Device> {
        let weights = self.tensors.iter().find(|tensor| tensor.dtype() == DType::Float32);
        for step in self.steps.iter().filter(|_| weights.is_none()) {
            if let Op::Custom(layer) = &step.op
                && let Some(first) = layer.parameters()?.first()
            {
                return Ok(first.inspect(Tensor::device));
            }
        }
        Ok(weights.map(Tensor::device).unwrap_or_default())
    }

    /// Rows of flat samples as its first layer takes them.
    fn flat_batch(&self, flat: Tensor) -> Result<Tensor> {
        let (rows, count) = (flat.shape()[0], flat.count());
        let batch = self.unflattened(flat.to(&self.device()?)?)?;
        if let Some(Some(
            Spec::Dense(Dense { in_features, .. })
            | Spec::QuantizedDense(QuantizedDense { in_features, .. }),
        )) = self.specs().next()
            && batch.rank() == 2
        {
            let needed = rows.saturating_mul(*in_features);
            ensure!(
                rows > 1 || count == needed,
                "got {count} values, but the model takes {needed}"
            );
            ensure!(
                count == needed,
                "got {count} values, but {rows} rows of {in_features} make {needed}"
            );
        }
        Ok(batch)
    }

    /// `batched` says whether the first axis is a batch, where that is known.
    fn run(&self, input: &Tensor, batched: Option<bool>) -> Result<Tensor> {
        self.run_steps(0..self.steps.len(), input, batched)
    }

    pub(super) fn run_steps(
        &self,
        range: Range<usize>,
        input: &Tensor,
        mut batched: Option<bool>,
    ) -> Result<Tensor> {
        let (mut value, mut skipping) = (input.clone(), SmallVec::<[Tensor; 2]>::new());
        let mut steps = range.clone().zip(&self.steps[range]).peekable();
        while let Some((index, step)) = steps.next() {
            let mut closes = step.closes;
            (0..step.opens).for_each(|_| skipping.push(value.clone()));
            let result = match &step.op {
                Op::Custom(layer) => layer.forward(&value),
                Op::Builtin(spec) => {
                    let can_fuse = spec.absorbs_activation();
                    let fused = steps.next_if(|(_, next)| {
                        (can_fuse && step.observer.is_none() && next.observer.is_none())
                            && (step.closes == 0 && next.opens == 0)
                            && next.activation().is_some_and(Unary::derives_from_result)
                    });
                    batched = batched.or_else(|| match value.rank() {
                        0 | 1 => Some(false),
                        _ => spec.has_batch_axis(&value),
                    });
                    let activation = fused.and_then(|(_, next)| next.activation());
                    closes += fused.map_or(0, |(_, next)| next.closes);
                    let (training, statistics) = (step.training, &step.statistics[..]);
                    let context = Context { activation, training, batched, statistics };
                    spec.forward(&value, &self.tensors[step.tensors.clone()], context)
                }
            };
            let result = result.map_err(|error| match &step.op {
                Op::Builtin(_) if self.steps.len() == 1 => error,
                Op::Builtin(spec) => error.within(format_args!("layer {index} ({})", spec.name())),
                Op::Custom(layer) => error.within(format_args!("layer {index} ({})", layer.name())),
            })?;
            if let Some(observer) = &step.observer {
                observer.saw(&value, &result);
            }
            value = result;
            for _ in 0..closes {
                value = rejoined(skipping.pop(), &value)
                    .map_err(|error| error.within(format_args!("after layer {index}")))?;
            }
        }
        Ok(value)
    }
}

/// The output of a residual block. Its input is gone if the run has begun within the block.
fn rejoined(input: Option<Tensor>, change: &Tensor) -> Result<Tensor> {
    let Some(input) = input else { bail!("a ResidualBlock cannot hold the SequencePool") };
    let (before, after) = (input.shape(), change.shape());
    ensure!(
        before == after,
        "the layers of a ResidualBlock turned shape {before:?} into {after:?}; they must keep the \
         shape, so that the input can be added"
    );
    change.add(&input)
}

impl Module {
    /// Records a graph, unless the thread is in `no_grad`. The batch axis is optional.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.forward_as(input, None)
    }

    /// `forward`, where the first axis is known to be a batch.
    pub fn forward_batch(&self, input: &Tensor) -> Result<Tensor> {
        self.forward_as(input, Some(true))
    }

    fn forward_as(&self, input: &Tensor, batched: Option<bool>) -> Result<Tensor> {
        let is_one_vector = batched.is_none() && input.rank() == 1;
        self.with_forward_plan(is_one_vector, |plan| plan.run(input, batched))
    }

    #[inline]
    pub(super) fn with_forward_plan(
        &self,
        is_one_vector: bool,
        run: impl FnOnce(&Plan) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let training = !is_evaluating();
        Plan::with(self, Mode { training, tracked: true, observed: training && is_one_vector }, run)
    }

    /// Runs `rows` flat samples, recording and dropping nothing. `output` is asked, once, for
    /// room for all of the results.
    #[inline]
    pub fn predict<'out>(
        &self,
        inputs: &[f32],
        rows: usize,
        output: impl FnOnce(usize) -> Result<&'out mut [f32]>,
    ) -> Result<()> {
        let Some(width) = row_width(inputs, rows)? else { return output(0).map(drop) };
        let left_over = self.with_chain(|chain| match chain.takes(width) {
            true => chain.run(inputs, rows, output(chain.output_count(rows)?)?).map(|()| None),
            false if chain.quantized.takes(width) => {
                let out = output(chain.quantized.output_count(rows)?)?;
                chain.quantized.run(inputs, out).map(|()| None)
            }
            false => Ok(Some(output)),
        })?;
        left_over.map_or(Ok(()), |output| self.predict_by_plan(inputs, [rows, width], output))
    }

    fn predict_by_plan<'out>(
        &self,
        inputs: &[f32],
        [rows, width]: [usize; 2],
        output: impl FnOnce(usize) -> Result<&'out mut [f32]>,
    ) -> Result<()> {
        Plan::with(self, Mode { training: false, tracked: false, observed: false }, |plan| {
            let batch = plan.flat_batch(Tensor::from_slice(inputs, &[rows, width])?)?;
            let results = evaluating(|| plan.run(&batch, Some(true)))?.flat::<f32>()?;
            output(results.count())?.copy_from_slice(results.values());
            Ok(())
        })
    }

    /// Finds the usual mistakes of a call of `predict`, and computes nothing.
    pub fn check_flat(&self, inputs: &[f32], rows: usize) -> Result<()> {
        let Some(width) = row_width(inputs, rows)? else { return Ok(()) };
        let flat = Tensor::scalar(0.0_f32)?.outline().expand(&[rows, width])?;
        let mode = Mode { training: false, tracked: false, observed: false };
        Plan::with(self, mode, |plan| plan.flat_batch(flat).map(drop))
    }

    /// `predict`, into a vector whose capacity is reused.
    pub fn predict_into(&self, inputs: &[f32], rows: usize, results: &mut Vec<f32>) -> Result<()> {
        self.predict(inputs, rows, |count| {
            check_room(size_of::<f32>() * count.saturating_sub(results.capacity()))?;
            results.resize(count, 0.0);
            Ok(results)
        })
    }
}
