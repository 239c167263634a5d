//! Training on a data set: shuffled batches, validation and early stopping.

mod checks;
mod examples;
mod measure;
mod moving;
mod scalers;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use examples::{Examples, Inputs};
pub use measure::Evaluation;
use measure::Tally;
use parking_lot::Mutex;
use rand::seq::SliceRandom;

use super::optimizer::Optimizer;
use super::publication::publish;
use super::state::snapshot;
use super::{Confusion, Criterion, Module, WeightedLoss};
use crate::device::Choice;
use crate::random::{self, Generator};
use crate::slices::{at_once, pause};
use crate::{Device, Result, Tensor, Variable, ensure};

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

#[derive(Clone, Default)]
pub struct Options {
    /// Takes the place of `validation_fraction`.
    pub validation: Option<Examples>,
    /// Weighs each class so that all count alike, however few training rows one has.
    pub balances_classes: bool,
    /// Where a model that is on the CPU goes while it is trained.
    pub device: Choice,
}

#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    pub loss: f64,
    pub validation_loss: Option<f64>,
    /// On the validation rows if there are any.
    pub accuracy: Option<f64>,
}

/// The figures of one set of weights.
pub struct Standing {
    /// Counted from 0; `None` for the weights that training started from.
    pub epoch: Option<usize>,
    pub metrics: Metrics,
    /// On the same rows as the accuracy.
    pub confusion: Option<Confusion>,
}

impl Standing {
    fn new(epoch: Option<usize>, training: Evaluation, validation: Option<Evaluation>) -> Self {
        let (loss, validation_loss) = (training.loss, validation.as_ref().map(|rows| rows.loss));
        let Evaluation { accuracy, confusion, .. } = validation.unwrap_or(training);
        Self { epoch, metrics: Metrics { loss, validation_loss, accuracy }, confusion }
    }

    fn beats(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|each| each.metrics.validation_loss.unwrap_or(each.metrics.loss));
        own < theirs || (theirs.is_nan() && !own.is_nan())
    }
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
    training: Examples,
    validation: Option<Examples>,
    class_weights: Option<Tensor>,
    /// All that training changes, which is more than the optimizer holds.
    state: Vec<Variable>,
    generator: Generator,
    /// Where it runs, if that is not where the model is.
    away: Option<Device>,
}

impl Fit {
    pub fn new(
        learner: Learner,
        settings: Settings,
        inputs: &Tensor,
        targets: &Tensor,
    ) -> Result<Self> {
        let examples = Examples::new(Inputs::Rows(inputs.clone()), targets)?;
        Self::with_options(learner, settings, examples, Options::default())
    }

    /// Also fits the model's unfitted scalers, unless it fails.
    pub fn with_options(
        mut learner: Learner,
        settings: Settings,
        examples: Examples,
        options: Options,
    ) -> Result<Self> {
        settings.check()?;
        checks::optimizer_holds_the_model(&learner)?;
        let (training, validation) = match options.validation {
            None if settings.validation_fraction > 0.0 => {
                let [training, validation] = examples.split(settings.validation_fraction)?;
                (training, Some(validation))
            }
            given => (examples, given),
        };
        let scalers = scalers::fit_unfitted(&learner.model, &training)?;

        let builtin = learner.criterion.builtin();
        let mut class_weights = None;
        if options.balances_classes {
            let (prediction, examples) = checks::trial(&learner.model, builtin, training.clone())?;
            let weighted = WeightedLoss::balanced(builtin, &prediction, &examples.targets()?)?;
            class_weights = Some(weighted.weights().clone());
            learner.criterion = Arc::new(weighted);
        }
        let training = checks::suited(&learner, training)?;
        let validation = validation.map(|examples| checks::suited(&learner, examples)).transpose();
        let validation = validation.map_err(|error| error.within("the validation set"))?;

        let mut state = learner.optimizer.lock().parameters().to_vec();
        state.extend(learner.model.named_tensors()?.into_iter().map(|(_, tensor)| tensor));
        state.sort_by_key(Variable::id);
        state.dedup_by_key(|tensor| tensor.id());
        let away = learner.device_for(options.device, &training, settings.batch_size)?;
        let sent =
            |examples: Examples| away.as_ref().map_or(examples.clone(), |it| examples.on(it));
        let (training, validation) = (sent(training), validation.map(sent));
        scalers.keep();
        let generator = random::fork();
        Ok(Self { learner, settings, training, validation, class_weights, state, generator, away })
    }

    /// What `balances_classes` has chosen.
    pub fn class_weights(&self) -> Option<&Tensor> {
        self.class_weights.as_ref()
    }

    /// Trains until the end or until `stop` is set, and calls `report` after each whole epoch.
    /// With `shared`, other threads see whole steps only.
    pub fn run(
        &self,
        shared: bool,
        stop: &AtomicBool,
        mut report: impl FnMut(Metrics),
    ) -> Result<()> {
        at_once(self.run_keeping(shared, stop, &mut None, |metrics, _| report(metrics)))
    }

    /// `run`, which leaves in `kept` the figures of the weights that the model ends with, even if
    /// it fails: the best ones with `patience`, and otherwise those of the last whole epoch.
    /// `report` is also told whether its epoch is the last. It pauses after each batch and each report.
    pub async fn run_keeping(
        &self,
        shared: bool,
        stop: &AtomicBool,
        kept: &mut Option<Standing>,
        report: impl FnMut(Metrics, bool),
    ) -> Result<()> {
        let Some(device) = &self.away else {
            return self.run_here(shared, stop, kept, report).await;
        };
        let visit = self.visit(device)?;
        let outcome = self.run_here(shared, stop, kept, report).await;
        let returned = visit.end().inspect_err(|_| *kept = None);
        outcome.and(returned)
    }

    async fn run_here(
        &self,
        shared: bool,
        stop: &AtomicBool,
        kept: &mut Option<Standing>,
        mut report: impl FnMut(Metrics, bool),
    ) -> Result<()> {
        let Settings { epochs, patience, shuffle, .. } = self.settings;
        let (mut rows, mut best_values) = (self.training.rows().to_vec(), Vec::new());
        let outcome = random::using_in_slices(self.generator.clone(), async {
            if patience > 0 {
                *kept = self.standing(None, None, stop).await?;
                best_values = snapshot(&self.state);
            }
            let mut epochs_since_best = 0;
            for epoch in 0..epochs {
                if shuffle {
                    random::with(|generator| rows.shuffle(generator));
                }
                // The mean over an epoch's steps belongs to no one set of weights, so it cannot
                // say which set is the best.
                let is_mean_enough = patience == 0 || self.validation.is_some();
                let trained =
                    Some(self.train(&rows, shared, stop).await?).filter(|_| is_mean_enough);
                let Some(standing) = self.standing(Some(epoch), trained, stop).await? else {
                    break;
                };
                let metrics = standing.metrics;
                if patience == 0 {
                    *kept = Some(standing);
                } else if kept.as_ref().is_none_or(|best| standing.beats(best)) {
                    (*kept, best_values) = (Some(standing), snapshot(&self.state));
                    epochs_since_best = 0;
                } else {
                    epochs_since_best += 1;
                }
                let is_last =
                    epoch + 1 == epochs || (patience > 0 && epochs_since_best >= patience);
                report(metrics, is_last);
                if is_last {
                    break;
                }
                pause().await;
            }
            Result::<()>::Ok(())
        })
        .await;
        let restore =
            || self.state.iter().zip(&best_values).try_for_each(|(to, best)| to.assign(best));
        outcome.and(if shared { publish(restore) } else { restore() })
    }

    /// Measures the present weights, unless it is stopped first.
    async fn standing(
        &self,
        epoch: Option<usize>,
        trained: Option<Evaluation>,
        stop: &AtomicBool,
    ) -> Result<Option<Standing>> {
        let training = match trained {
            Some(trained) => trained,
            None => self.learner.measure(&self.training, stop).await?,
        };
        let validation = match &self.validation {
            Some(examples) => Some(self.learner.measure(examples, stop).await?),
            None => None,
        };
        Ok((!stop.load(Relaxed)).then(|| Standing::new(epoch, training, validation)))
    }

    async fn train(&self, rows: &[i64], shared: bool, stop: &AtomicBool) -> Result<Evaluation> {
        let judges_answers = self.validation.is_none() && self.settings.patience == 0;
        let mut tally = Tally::new(&self.learner, &self.training, judges_answers);
        for batch in rows.chunks(self.settings.batch_size).take_while(|_| !stop.load(Relaxed)) {
            self.step(&tally.add(batch)?, shared)?;
            pause().await;
        }
        self.learner.optimizer.lock().settle()?;
        tally.finish()
    }

    fn step(&self, loss: &Tensor, shared: bool) -> Result<()> {
        let (gradients, mut optimizer) =
            (loss.gradients(1.0, false)?, self.learner.optimizer.lock());
        let found = optimizer.pick(&gradients);
        if shared { optimizer.step_and_publish(found) } else { optimizer.step_along(found) }
    }
}
