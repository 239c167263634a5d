//! Training on a data set: shuffled batches, a validation split and early stopping.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rand::seq::SliceRandom;

use super::optimizer::Optimizer;
use super::publication::publish;
use super::state::snapshot;
use super::{Criterion, Module, evaluating};
use crate::random::{self, Generator};
use crate::{Result, Tensor, ensure};

const VALIDATION_BATCH: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub epochs: usize,
    pub batch_size: usize,
    pub validation_fraction: f64,
    /// Epochs without a better loss after which training ends; 0 never ends it.
    pub patience: usize,
    pub shuffle: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { epochs: 100, batch_size: 32, validation_fraction: 0.0, patience: 0, shuffle: true }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        let Self { epochs, batch_size, validation_fraction: fraction, .. } = *self;
        ensure!(epochs > 0, "epochs is {epochs}; it must be at least 1");
        ensure!(batch_size > 0, "batch_size is {batch_size}; it must be at least 1");
        ensure!(
            (0.0..1.0).contains(&fraction),
            "validation_fraction is {fraction}; it must be from 0 to under 1"
        );
        Ok(())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    pub loss: f64,
    pub validation_loss: Option<f64>,
    /// On the validation rows if there are any.
    pub accuracy: Option<f64>,
}

/// What is trained, and how.
#[derive(Clone)]
pub struct Learner {
    pub model: Module,
    pub criterion: Arc<dyn Criterion>,
    pub optimizer: Arc<Mutex<Optimizer>>,
}

/// A run that has been checked and can start, on any thread.
pub struct Fit {
    learner: Learner,
    settings: Settings,
    inputs: Tensor,
    targets: Tensor,
    generator: Generator,
}

/// Averages over batches of unequal size.
#[derive(Default)]
struct Tally {
    rows: f64,
    loss: f64,
    hits: Option<f64>,
}

impl Tally {
    fn add(&mut self, rows: usize, loss: &Tensor, accuracy: Option<f64>) -> Result<()> {
        self.rows += rows as f64;
        self.loss += loss.item().map_err(|error| error.within("the loss"))? * rows as f64;
        self.hits = accuracy.map(|share| self.hits.unwrap_or(0.0) + share * rows as f64);
        Ok(())
    }
}

impl Fit {
    pub fn new(
        learner: Learner,
        settings: Settings,
        inputs: &Tensor,
        targets: &Tensor,
    ) -> Result<Self> {
        settings.check()?;
        let (x, y) = (inputs.shape(), targets.shape());
        let rows = x.first().copied().unwrap_or(0);
        ensure!(
            rows > 0 && x.first() == y.first(),
            "x has shape {x:?} and y {y:?}; both need the same number of rows, at least 1"
        );
        let can_split = rows > 1 || settings.validation_fraction == 0.0;
        ensure!(can_split, "got 1 row; a validation split needs at least 2");
        for (name, data) in [("x", inputs), ("y", targets)] {
            ensure!(
                data.is_finite_everywhere()?,
                "{name} holds NaN or infinity; it must be finite"
            );
        }
        let (inputs, targets) = (inputs.row_major()?, targets.row_major()?);

        let first = rows.min(settings.batch_size);
        let prediction = evaluating(|| learner.model.forward_batch(&inputs.narrow(0, 0, first)?))?;
        evaluating(|| learner.criterion.loss(&prediction, &targets.narrow(0, 0, first)?))?;
        learner.criterion.check_targets(&prediction, &targets)?;
        let own: std::collections::HashSet<_> =
            learner.model.parameters()?.iter().map(|p| p.id()).collect();
        ensure!(
            learner.optimizer.lock().parameters().iter().any(|held| own.contains(&held.id())),
            "the optimizer holds none of the model's parameters; create it from model.parameters()"
        );
        Ok(Self { learner, settings, inputs, targets, generator: random::fork() })
    }

    /// Trains until the end or until `stop` is set, and calls `report` after each whole epoch.
    /// With `shared`, other threads see whole steps only.
    pub fn run(
        &self,
        shared: bool,
        stop: &AtomicBool,
        mut report: impl FnMut(Metrics),
    ) -> Result<()> {
        let Settings { epochs, validation_fraction, patience, shuffle, .. } = self.settings;
        let mut generator = self.generator.clone();
        let mut rows: Vec<i64> = (0..self.inputs.shape()[0] as i64).collect();
        let mut held_out = 0;
        if validation_fraction > 0.0 {
            held_out = ((rows.len() as f64 * validation_fraction).round() as usize)
                .clamp(1, rows.len() - 1);
            rows.shuffle(&mut generator);
        }
        let (validation, training) = rows.split_at_mut(held_out);
        training.sort_unstable();

        let parameters = self.learner.optimizer.lock().parameters().to_vec();
        let (mut best_loss, mut best_epoch, mut best_values) = (f64::INFINITY, 0, Vec::new());
        let outcome = random::using(generator, || {
            for epoch in 0..epochs {
                if shuffle {
                    random::with(|generator| training.shuffle(generator));
                }
                let trained = self.train(training, shared, stop, validation.is_empty())?;
                let validated = evaluating(|| self.validate(validation, stop))?;
                if stop.load(Relaxed) {
                    break;
                }
                let judge = if validation.is_empty() { &trained } else { &validated };
                let judged_loss = judge.loss / judge.rows;
                if patience > 0 && judged_loss < best_loss {
                    (best_loss, best_epoch, best_values) =
                        (judged_loss, epoch, snapshot(&parameters));
                }
                report(Metrics {
                    loss: trained.loss / trained.rows,
                    validation_loss: (!validation.is_empty()).then_some(judged_loss),
                    accuracy: judge.hits.map(|hits| hits / judge.rows),
                });
                if patience > 0 && epoch - best_epoch >= patience {
                    break;
                }
            }
            Ok(())
        });
        let restore =
            || parameters.iter().zip(&best_values).try_for_each(|(to, best)| to.assign(best));
        outcome.and(if shared { publish(restore) } else { restore() })
    }

    fn forward(&self, rows: &[i64], with_accuracy: bool, tally: &mut Tally) -> Result<Tensor> {
        let (Learner { model, criterion, .. }, picked) = (&self.learner, Tensor::vector(rows)?);
        let prediction = model.forward_batch(&self.inputs.index_select(0, &picked)?)?;
        let target = self.targets.index_select(0, &picked)?;
        let loss = criterion.loss(&prediction, &target)?;
        let accuracy = if with_accuracy { criterion.accuracy(&prediction, &target)? } else { None };
        tally.add(rows.len(), &loss, accuracy)?;
        Ok(loss)
    }

    fn train(
        &self,
        rows: &[i64],
        shared: bool,
        stop: &AtomicBool,
        with_accuracy: bool,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        for batch in rows.chunks(self.settings.batch_size).take_while(|_| !stop.load(Relaxed)) {
            let gradients =
                self.forward(batch, with_accuracy, &mut tally)?.gradients(1.0, false)?;
            let mut optimizer = self.learner.optimizer.lock();
            let found = optimizer.pick(&gradients);
            if shared { optimizer.step_and_publish(found) } else { optimizer.step_along(found) }?;
        }
        Ok(tally)
    }

    fn validate(&self, rows: &[i64], stop: &AtomicBool) -> Result<Tally> {
        let mut tally = Tally::default();
        for batch in rows.chunks(VALIDATION_BATCH).take_while(|_| !stop.load(Relaxed)) {
            self.forward(batch, true, &mut tally)?;
        }
        Ok(tally)
    }
}
