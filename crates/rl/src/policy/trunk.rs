//! From raw observations to the features that actors and critics read: stacking, scaling, an
//! encoder for each image and each list of entities, and then memory.

use std::borrow::Cow;
use std::ops::Range;

use noggin_core::limits::MAX_ELEMENTS;
use noggin_core::nn::layers::GRU;
use noggin_core::nn::{Module, Spec};
use noggin_core::tensor::{Cell, no_grad};
use noggin_core::{Device, Result, Tensor, Variable, ensure};

use super::inputs::Inputs;
use super::{NetworkSettings, Scaling, encoders};
use crate::experience::{Experience, row_of, rows_in};
use crate::space::{Picture, Sight};
use crate::{Layout, MAX_STACK};

/// Clones share their weights.
#[derive(Clone)]
pub struct Trunk {
    pub layout: Layout,
    /// How many of the latest observations it looks at.
    pub n_stack: usize,
    pub scaling: Option<Scaling>,
    /// One for each image and each list of entities.
    pub encoders: Vec<Module>,
    /// A GRU over the encoded observations. Its state follows them in the features.
    pub memory: Option<Module>,
    /// Where it sends its inputs. Only a learner's own policy is ever on a GPU.
    pub device: Device,
}

/// What some agents look at now.
pub(crate) struct Sights {
    rows: usize,
    numbers: Vec<f32>,
    pictures: Vec<Picture>,
}

impl Sights {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Sight<'_>> + Clone {
        (0..self.rows).map(|row| Sight {
            numbers: row_of(&self.numbers, self.rows, row),
            pictures: row_of(&self.pictures, self.rows, row),
        })
    }
}

impl Trunk {
    /// Passes observations on as they are, if they have only vectors.
    pub fn plain(layout: Layout) -> Self {
        let (scaling, encoders, memory, device) = Default::default();
        Self { layout, n_stack: 1, scaling, encoders, memory, device }
    }

    pub fn new(layout: &Layout, settings: &NetworkSettings) -> Result<Self> {
        let n_stack = settings.n_stack;
        let mut trunk = Self { n_stack, ..Self::plain(layout.clone()) };
        trunk.check_size()?;
        trunk.scaling = settings.normalize_observations.then(|| Scaling::new(layout, n_stack));
        trunk.encoders = encoders::for_layout(layout, n_stack)?;
        let (in_features, hidden) = (trunk.encoded_count(), settings.memory_size);
        let gru = || Module::new(Spec::GRU(GRU { in_features, hidden }));
        Ok(Self { memory: (hidden > 0).then(gru).transpose()?, ..trunk })
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        let (n_stack, most) = (self.n_stack, MAX_ELEMENTS / 64);
        ensure!(
            (1..=MAX_STACK).contains(&n_stack),
            "n_stack is {n_stack}; it must be from 1 to {MAX_STACK}"
        );
        let values = self.plain_count().max(n_stack * self.layout.size());
        ensure!(
            values <= most,
            "with an n_stack of {n_stack} the policy would look at {values} values; the most is {most}"
        );
        Ok(())
    }

    pub(crate) fn duplicate(&self) -> Result<Self> {
        self.with_models(Module::duplicate)
    }

    /// A copy in which each model is replaced.
    pub(crate) fn with_models(&self, change: fn(&Module) -> Result<Module>) -> Result<Self> {
        let encoders = self.encoders.iter().map(change).collect::<Result<_>>()?;
        let memory = self.memory.as_ref().map(change).transpose()?;
        Ok(Self { encoders, memory, ..self.clone() })
    }

    pub(crate) fn models(&self) -> impl Iterator<Item = &Module> {
        self.memory.iter().chain(&self.encoders)
    }

    pub(crate) fn parameters(&self) -> Result<Vec<Variable>> {
        Ok(self.models().map(Module::parameters).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether its inputs are the observation itself, scaled.
    pub fn is_plain(&self) -> bool {
        self.layout.is_plain() && self.n_stack == 1
    }

    /// Of the GRU.
    pub fn state_size(&self) -> usize {
        match self.memory.as_ref().and_then(Module::spec) {
            Some(Spec::GRU(GRU { hidden, .. })) => hidden,
            _ => 0,
        }
    }

    /// What an agent carries from one decision to the next: the GRU's state, then the history.
    pub fn memory_size(&self) -> usize {
        self.state_size() + self.layout.history_size(self.n_stack)
    }

    /// The features before the GRU's.
    pub fn encoded_count(&self) -> usize {
        let shapes = self.layout.parts().iter().map(|(_, shape)| *shape);
        let encoded = shapes.map(|shape| encoders::feature_count(shape, self.n_stack));
        self.plain_count() + encoded.sum::<usize>()
    }

    pub fn feature_count(&self) -> usize {
        self.encoded_count() + self.state_size()
    }

    /// The features, without the GRU's.
    pub(crate) fn encode(&self, inputs: &Inputs) -> Result<Tensor> {
        encode(&self.encoders, inputs)
    }

    /// Stacks each row of `raw` on the history in its row of `memory`, and advances that.
    pub(crate) fn look(&self, raw: &[f32], memory: &mut [f32]) -> Sights {
        let (layout, state_size) = (&self.layout, self.state_size());
        let rows = raw.len() / layout.size();
        let mut sights = Sights { rows, numbers: Vec::new(), pictures: Vec::new() };
        for (row, latest) in raw.chunks_exact(layout.size()).enumerate() {
            let width = memory.len() / rows;
            let history = &mut memory[row * width..][state_size..width];
            layout.push_numbers(latest, history, &mut sights.numbers);
            layout.push_pictures(latest, history, &mut sights.pictures);
            layout.remember(latest, history);
        }
        sights
    }

    /// The features of one step, row by row, with no graph. Advances `memory`.
    pub(crate) fn step<'a>(&self, raw: &'a [f32], memory: &mut [f32]) -> Result<Cow<'a, [f32]>> {
        if raw.is_empty() || (self.is_plain() && self.memory.is_none()) {
            let mut features = Cow::from(raw);
            self.scaling.iter().for_each(|scaling| scaling.vectors.scale(features.to_mut()));
            return Ok(features);
        }
        let input = no_grad(|| self.encode(&self.inputs(self.look(raw, memory).iter())?))?;
        let Some(gru) = &self.memory else { return Ok(input.to_vec()?.into()) };
        let (rows, size) = (input.shape()[0], self.state_size());
        let width = memory.len() / rows;
        let state = Tensor::from_fn(&[rows, size], |at| memory[at / size * width + at % size])?;
        let state = no_grad(|| gru.step(&input, &[state]))?[0].row_major()?;
        let pairs = memory.chunks_exact_mut(width).zip(state.values().chunks_exact(size));
        pairs.for_each(|(memory, state)| memory[..size].copy_from_slice(state));
        Ok(Tensor::concat(&[input, state], 1)?.to_vec()?.into())
    }

    /// The features of these runs of rows, end to end. The GRU goes through each run from the
    /// state that its first row recorded.
    pub(crate) fn unroll(&self, experience: &Experience, runs: &[Range<usize>]) -> Result<Tensor> {
        let rows = rows_in(runs);
        let encoded =
            self.encode(&self.inputs(rows.iter().map(|at| experience.row(*at).sight()))?)?;
        let Some(gru) = &self.memory else { return Ok(encoded) };

        let (size, steps) = (self.state_size(), runs.iter().map(Range::len).max().unwrap_or(0));
        // Short runs are padded with their last row, whose outputs are then left out.
        let (mut padded, mut kept) = (Vec::new(), Vec::new());
        for length in runs.iter().map(|run| run.len() as i64) {
            let (start, padded_start) = (kept.len() as i64, padded.len() as i64);
            padded.extend((0..steps as i64).map(|step| start + step.min(length - 1)));
            kept.extend(padded_start..padded_start + length);
        }
        let inputs = encoded.index_select(0, &Tensor::vector(&padded)?)?;
        let inputs = inputs.reshape(&[runs.len(), steps, encoded.shape()[1]])?;
        let first: Vec<_> = runs.iter().map(|run| experience.row(run.start).memory()).collect();
        let first = Tensor::from_slice(&first.concat(), &[runs.len(), size])?.beside(&inputs)?;
        let weights: Vec<_> = gru.tensors().iter().map(Variable::get).collect();
        let (states, _) = inputs.recur(Cell::Gru, &weights, &[first])?;
        let states = states.reshape(&[runs.len() * steps, size])?;
        Tensor::concat(&[encoded, states.index_select(0, &Tensor::vector(&kept)?)?], 1)
    }
}

/// `Trunk::encode`, with these copies of its encoders.
pub(crate) fn encode(encoders: &[Module], inputs: &Inputs) -> Result<Tensor> {
    if encoders.is_empty() {
        return Ok(inputs.plain.clone());
    }
    let mut features = vec![inputs.plain.clone()];
    for (encoder, input) in encoders.iter().zip(&inputs.encoded) {
        features.push(encoders::encode(encoder, input, inputs.plain.shape()[0])?);
    }
    Tensor::concat(&features, 1)
}
