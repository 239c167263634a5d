use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::device::Choice;
use noggin_core::job::Job;
use noggin_core::nn::fit::{Examples, Fit, Learner, Options, Settings};
use noggin_core::slices::at_once;
use noggin_core::{Error, ErrorKind, Result, Tensor as Value, bail, ensure, threads};
use parking_lot::Mutex;

use super::class_losses::with_class_weights;
use super::figures::{self, named};
use super::held_out::HeldOut;
use super::losses::criterion_of;
use super::optimizers::optimizer_of;
use super::outbox::{Letter, Outbox};
use super::spread::{Spread, next_frame};
use crate::convert;
use crate::debugger::{Kind, Run};
use crate::report::{Invalid, attempt, attempt_code};
use crate::script::{KeptAlive, Shared, stop_with_the_tree};
use crate::sequential::module_of;
use crate::settings::{HasSettings, class_with_settings, edit_checked};

class_with_settings! {
    /// Teaches a model from examples: inputs `x`, and the outputs `y` that it should give for them.
    ///
    /// [method fit] trains at once, and [method start] on a thread while the game goes on.
    ///
    /// ```gdscript
    /// var model := Sequential.mlp([2, 16, 1])
    /// var trainer := ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters(), 0.01))
    /// var x := Tensor.rand([256, 2])
    /// var history := trainer.fit(x, x.sum(1, true))
    /// print(history.best.loss)
    /// ```
    #[derive(GodotClass)]
    #[class(tool, init)]
    pub struct ModelTrainer {
        /// The model, the loss and the optimizer.
        parts: Option<[Variant; 3]>,
        is_invalid: bool,
        settings: Mutex<TrainerSettings>,
        validation: Mutex<Option<Examples>>,
        held_out: HeldOut,
        /// What `balance_classes` has given the loss.
        class_weights: Mutex<Option<Value>>,
        running: Arc<AtomicBool>,
        /// Ends a `fit`; a `start` is ended through its job.
        stop_fit: AtomicBool,
        job: Mutex<Option<Job>>,
        /// In place of the job, where there are no threads.
        spread: Spread,
        outbox: Arc<Outbox>,
        base: Base<RefCounted>,
    }
    settings [NONE] {
        /// How many times training goes through all the examples, at most. One such pass is an epoch.
        epochs: i64 in fit,
        /// How many examples the model learns from in one step.
        batch_size: i64 in fit,
        /// About this share of the rows is held out: measured but never trained on, to show how the
        /// model does on data that is new to it. A row's own values decide whether it is held out, so
        /// it stays so in every later fit, also after more rows have been added. After a fit, a
        /// higher value has no effect on this trainer: it would hold out rows that it has trained on.
        validation_fraction: f64 in fit,
        /// Above 0, training ends after this many epochs without a better loss, and the model gets its
        /// best weights back, which may be those that it started with. The validation loss counts, if
        /// there is one.
        patience: i64 in fit,
        /// Whether each epoch takes the rows in a new order.
        shuffle: bool in fit,
        /// Makes a rare class count as much as a common one, so that the model cannot score well by
        /// never answering it. Each fit then sets [member CrossEntropyLoss.weight] or
        /// [member BCEWithLogitsLoss.pos_weight] from its training rows. Turning this off removes
        /// those weights again.
        balance_classes: bool,
        /// Where training runs: `"cpu"`, `"gpu"`, a name from [method Noggin.devices], or `"auto"`, which
        /// times a step on each and takes the faster. The model goes there for each fit, and comes
        /// back. A model that you have moved to a GPU trains where it is, whatever this says.
        device: GString,
    }
}

#[derive(Clone, Copy, Default)]
pub struct TrainerSettings {
    fit: Settings,
    balance_classes: bool,
    device: Choice,
}

impl HasSettings for ModelTrainer {
    type Settings = TrainerSettings;

    fn settings(&self) -> Result<TrainerSettings> {
        Ok(*self.settings.lock())
    }

    fn edit_settings(&self, change: impl FnOnce(&mut TrainerSettings) -> Result<()>) -> Result<()> {
        edit_checked(&self.settings, change, |settings| settings.fit.check())?;
        let balances = self.settings.lock().balance_classes;
        if let Some(weights) = self.class_weights.lock().take_if(|_| !balances) {
            with_class_weights(&self.parts()?[1], |own| own.withdraw(&weights));
        }
        Ok(())
    }
}

impl Invalid for ModelTrainer {
    fn invalid() -> Gd<Self> {
        let mut trainer = Self::new_gd();
        trainer.bind_mut().is_invalid = true;
        trainer
    }
}

fn learner([model, loss, optimizer]: &[Variant; 3]) -> Result<Learner> {
    let model = module_of(model).map_err(|error| error.within("the model"))?;
    Ok(Learner { model, criterion: criterion_of(loss)?, optimizer: optimizer_of(optimizer)? })
}

fn examples(x: &Variant, y: &Variant) -> Result<Examples> {
    let inputs = convert::samples(x).map_err(|error| error.within("x"))?;
    Examples::new(inputs, &convert::operand(y).map_err(|error| error.within("y"))?)
}

/// Runs `fit`, and hands each signal to `send`.
async fn run(
    fit: &Fit,
    call: &str,
    shared: bool,
    watched: Option<Run>,
    [stop, running]: [&AtomicBool; 2],
    send: impl Fn(Letter),
) -> VarDictionary {
    let (mut history, mut epochs, mut kept) = (VarDictionary::new(), 0, None);
    history.set("loss", &VarArray::new());
    let mut last_letter = None;
    let outcome = async {
        let _done = scopeguard::guard((), |()| running.store(false, SeqCst));
        let pausable =
            watched.filter(|_| shared && threads::EXIST).inspect(|run| run.set_on_thread(true));
        let _left = pausable.map(|run| scopeguard::guard(run, |run| run.set_on_thread(false)));
        fit.run_keeping(shared, stop, &mut kept, |metrics, is_last| {
            for (name, value) in named(&metrics) {
                history.get_or_insert(name, &VarArray::new()).to::<VarArray>().push(value);
            }
            epochs += 1;
            watched.inspect(|run| run.report(None, named(&metrics)));
            let letter = Letter::Epoch(epochs, figures::of_metrics(&metrics));
            if shared && is_last {
                // Its handler must find that training is over, or it might await another epoch.
                last_letter = Some(letter);
            } else {
                send(letter);
                pausable.inspect(|run| run.wait_while_held(stop));
            }
        })
        .await
    }
    .await;
    attempt(call, || outcome);
    let best_epoch = kept.as_ref().and_then(|kept| kept.epoch).map_or(-1, |epoch| epoch as i64);
    let best = kept.as_ref().map(figures::of_standing).unwrap_or_default();
    if let Some(run) = watched.filter(|_| kept.is_some()) {
        run.show_fit(&best, (best_epoch >= 0).then_some((epochs - 1 - best_epoch) as u64));
    }
    history.set("best_epoch", best_epoch);
    history.set("best", &best);
    last_letter.into_iter().chain([Letter::Finished(history.clone())]).for_each(send);
    history
}

impl ModelTrainer {
    fn parts(&self) -> Result<&[Variant; 3]> {
        match &self.parts {
            Some(parts) => Ok(parts),
            None if self.is_invalid => Err(Error::reported()),
            None => bail!("this trainer has no model; make one with ModelTrainer.create"),
        }
    }

    /// Checks everything, and marks the trainer as running.
    fn prepare(&self, x: &Variant, y: &Variant) -> Result<Fit> {
        // An `await finished` after this call must not get the end of an earlier run.
        let ended = self.job.lock().take_if(|_| !self.running.load(SeqCst));
        drop(ended);
        if !self.running.load(SeqCst) {
            self.deliver(|_| true);
        }
        ensure!(!self.running.swap(true, SeqCst), Busy: "it is running already; call stop() first");
        let refusal = scopeguard::guard((), |()| self.running.store(false, SeqCst));
        let fit = self.new_fit(x, y)?;
        scopeguard::ScopeGuard::into_inner(refusal);
        Ok(fit)
    }

    fn new_fit(&self, x: &Variant, y: &Variant) -> Result<Fit> {
        let TrainerSettings { fit: mut settings, balance_classes, device } = self.settings()?;
        let (parts, validation) = (self.parts()?, self.validation.lock().clone());
        let asked = if validation.is_some() { 0.0 } else { settings.validation_fraction };
        settings.validation_fraction = self.held_out.allowed(asked);
        let options = Options { validation, balances_classes: balance_classes, device };
        let fit = Fit::with_options(learner(parts)?, settings, examples(x, y)?, options)?;
        if let Some(weights) = fit.class_weights() {
            with_class_weights(&parts[1], |own| own.set(Some(weights))).transpose()?;
            *self.class_weights.lock() = Some(weights.clone());
        }
        self.held_out.note_fit(asked);
        Ok(fit)
    }

    fn start_beside(&self, x: &Variant, y: &Variant) -> Result<()> {
        let (fit, courier) = (self.prepare(x, y)?, Shared(self.courier()));
        let (running, outbox, watched) =
            (self.running.clone(), self.outbox.clone(), self.debugger_run());
        outbox.begin_run(&self.to_gd().upcast());
        let work = async move |stop: &AtomicBool| {
            let send = |letter| {
                let is_epoch = matches!(letter, Letter::Epoch(..));
                outbox.post(letter, &courier);
                if is_epoch && running.load(SeqCst) && threads::EXIST {
                    outbox.wait_for_handlers(stop);
                }
            };
            run(&fit, "ModelTrainer.start", true, watched, [stop, &running], send).await;
        };
        if !threads::EXIST {
            let stop = self.spread.stop.clone();
            next_frame(&self.base().callable("_train_a_little"))
                .inspect_err(|_| self.running.store(false, SeqCst))?;
            self.spread.begin(async move { work(&stop).await });
            return Ok(());
        }
        stop_with_the_tree();
        let job = Job::start(move |stop| at_once(work(stop)));
        let ended =
            self.job.lock().replace(job.inspect_err(|_| self.running.store(false, SeqCst))?);
        drop(ended);
        Ok(())
    }

    /// The model's, so that one curve goes on however many trainers take turns.
    fn debugger_run(&self) -> Option<Run> {
        Run::of(Kind::ModelTrainer, self.parts.as_ref()?[0].object_id()?)
    }

    /// Holds no reference to the trainer, which can so be freed while its thread runs.
    fn courier(&self) -> Callable {
        self.base().callable("_deliver_signals")
    }

    fn deliver(&self, admits: impl Fn(&Letter) -> bool) {
        if godot::init::is_main_thread() {
            let alive = KeptAlive(self.to_gd().upcast());
            self.outbox.deliver(&alive.0.clone().upcast(), admits);
        }
    }
}

#[godot_api]
impl ModelTrainer {
    /// Emitted after each epoch, counted from 1. `metrics` has `loss` and, where they apply,
    /// `validation_loss` and `accuracy`. After [method start] it comes on the main thread, and
    /// training waits for it, so a handler sees that epoch's weights and can [method stop] there.
    #[signal]
    fn epoch_finished(epoch: i64, metrics: VarDictionary);

    /// Emitted when training has ended or was stopped, with what [method fit] returns. If
    /// [method start] was refused, `history` is empty.
    #[signal]
    fn finished(history: VarDictionary);

    /// Makes a trainer. The loss scores how wrong the model is, and the optimizer changes the
    /// weights to lower that score; make it from `model.parameters()`. `loss` may also be a script
    /// object with `forward(prediction, target)`, or a Callable of that form.
    #[func]
    fn create(model: Variant, loss: Variant, optimizer: Variant) -> Gd<Self> {
        attempt("ModelTrainer.create", || {
            let (parts, mut trainer) = ([model, loss, optimizer], Self::new_gd());
            learner(&parts)?;
            trainer.bind_mut().parts = Some(parts);
            Ok(trainer)
        })
    }

    /// Returns false if the call that made this trainer failed.
    #[func]
    fn is_valid(&self) -> bool {
        !self.is_invalid
    }

    /// Trains on the rows of `x` and `y`. For a model with a [SequencePool], `x` may be an Array of
    /// sequences of uneven length. A scaler in the model that has not been fitted is first fitted to
    /// the training rows.
    ///
    /// Returns an Array with a value for each epoch under `loss` and, where they apply,
    /// `validation_loss` and `accuracy`. `best_epoch` is the index of the epoch whose weights the
    /// model now has, or -1 if it kept those that it started with. `best` has the figures of those
    /// weights and, for classes, what [method evaluate] adds. All but `loss` are measured on the
    /// validation rows if there are any.
    #[func]
    fn fit(&self, x: Variant, y: Variant) -> VarDictionary {
        attempt("ModelTrainer.fit", || {
            let _alive = KeptAlive(self.to_gd().upcast());
            let fit = self.prepare(&x, &y)?;
            self.stop_fit.store(false, SeqCst);
            let flags = [&self.stop_fit, &self.running];
            let emit = |letter: Letter| letter.emit(&self.to_gd().upcast());
            Ok(at_once(run(&fit, "ModelTrainer.fit", false, self.debugger_run(), flags, emit)))
        })
    }

    /// Like [method fit], on a thread and on a copy of the data; [signal finished] brings the
    /// result. Meanwhile [method Sequential.predict] sees whole steps only. Script layers and losses
    /// are called on that thread. Freeing the trainer stops it, so keep it in a variable. A web
    /// export without threads trains a little in each frame instead.
    #[func]
    fn start(&self, x: Variant, y: Variant) -> Code {
        let _alive = KeptAlive(self.to_gd().upcast());
        attempt_code("ModelTrainer.start", || {
            self.start_beside(&x, &y).inspect_err(|error| {
                // A run that is under way will end the caller's `await`.
                if error.kind() != ErrorKind::Busy {
                    self.outbox.post(Letter::Finished(VarDictionary::new()), &self.courier());
                }
            })
        })
    }

    /// Has every later fit measure the model on these examples, in place of
    /// [member validation_fraction]. Give `null` twice to go back to that.
    #[func]
    fn set_validation(&self, x: Variant, y: Variant) -> Code {
        attempt_code("ModelTrainer.set_validation", || {
            let given = (!x.is_nil() || !y.is_nil()).then(|| examples(&x, &y)).transpose()?;
            *self.validation.lock() = given;
            Ok(())
        })
    }

    /// Measures the model on examples, without training it. Returns `loss` and, for classes:
    ///
    /// - `accuracy`: the share of all answers that are right.
    /// - `recall`: for each class, the share of its rows that the model finds.
    /// - `precision`: for each class, how often the model is right when it gives that answer.
    /// - `confusion`: a row for each true class, which counts how often each class was answered.
    ///
    /// A share of no rows is `NAN`. Look at `recall`: accuracy hides a rare class that is missed.
    #[func]
    fn evaluate(&self, x: Variant, y: Variant) -> VarDictionary {
        attempt("ModelTrainer.evaluate", || {
            let _alive = KeptAlive(self.to_gd().upcast());
            let evaluation = learner(self.parts()?)?.evaluate(examples(&x, &y)?)?;
            let figures = figures::of_evaluation(&evaluation);
            self.debugger_run().inspect(|run| run.show_evaluation(&figures));
            Ok(figures)
        })
    }

    /// Ends training after the current step, and waits for the thread.
    #[func]
    fn stop(&self) {
        self.stop_fit.store(true, SeqCst);
        let job = self.job.lock().take();
        drop(job);
        self.spread.end();
    }

    /// Returns whether it is training.
    #[func]
    fn is_running(&self) -> bool {
        // A loop that asks until the end would otherwise keep the thread waiting for ever.
        if self.running.load(SeqCst) && self.outbox.holds_up_training() {
            self.deliver(|letter| matches!(letter, Letter::Epoch(..)));
        }
        self.spread.advance(|| self.outbox.is_awaited());
        self.running.load(SeqCst)
    }

    /// Does a frame's share of [method start]'s work where there are no threads. Noggin calls this itself.
    #[func]
    fn _train_a_little(&self) {
        let _alive = KeptAlive(self.to_gd().upcast());
        if self.spread.advance(|| self.outbox.is_awaited()) {
            attempt("ModelTrainer.start", || next_frame(&self.base().callable("_train_a_little")));
        }
    }

    /// Emits the signals of [method start]'s thread. Noggin calls this itself.
    #[func]
    fn _deliver_signals(&self) {
        self.deliver(|_| true);
    }
}
