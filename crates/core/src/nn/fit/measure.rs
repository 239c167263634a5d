//! A model's loss and answers over a whole data set.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Examples, Learner, checks};
use crate::nn::{Confusion, Loss, evaluating};
use crate::slices::{at_once, pause};
use crate::{Result, Tensor};

/// Rows at a time where nothing is trained.
pub(super) const MEASURING_BATCH: usize = 256;

/// The batches, and the values of their predictions, that may wait on a GPU.
const MOST_UNREAD: (usize, usize) = (64, 1 << 22);

pub struct Evaluation {
    pub loss: f64,
    pub accuracy: Option<f64>,
    pub confusion: Option<Confusion>,
}

/// Averages over batches of unequal size or weight.
pub(super) struct Tally<'a> {
    learner: &'a Learner,
    examples: &'a Examples,
    judges_answers: bool,
    rows: f64,
    weight: f64,
    loss: f64,
    hits: Option<f64>,
    confusion: Option<Confusion>,
    /// Batches whose results are still on a GPU. Reading each at once would leave the GPU idle.
    unread: Vec<Batch>,
}

struct Batch {
    loss: Tensor,
    weight: f64,
    prediction: Tensor,
    target: Tensor,
}

impl<'a> Tally<'a> {
    pub fn new(learner: &'a Learner, examples: &'a Examples, judges_answers: bool) -> Self {
        let (rows, weight, loss, hits, confusion, unread) = Default::default();
        Self { learner, examples, judges_answers, rows, weight, loss, hits, confusion, unread }
    }

    /// Returns the loss of these rows.
    pub fn add(&mut self, rows: &[i64]) -> Result<Tensor> {
        let Learner { model, criterion, .. } = self.learner;
        let prediction = self.examples.outputs(model, rows)?;
        let (target, count) = (self.examples.targets_of(rows)?, rows.len() as f64);
        let loss = criterion.loss(&prediction, &self.examples.sent(target.clone())?)?;
        let weight = criterion.total_weight(&prediction, &target)?.unwrap_or(count);
        self.rows += count;
        self.weight += weight;
        if loss.is_on_host() || loss.count() != 1 {
            self.loss += loss.item().map_err(|error| error.within("the loss"))? * weight;
            return self.judge(&prediction, &target).map(|()| loss);
        }
        let (own, prediction) = (loss.detach().reshape(&[])?, prediction.detach());
        let values = (self.unread.len() + 1) * prediction.count();
        self.unread.push(Batch { loss: own, weight, prediction, target });
        if self.unread.len() == MOST_UNREAD.0 || values >= MOST_UNREAD.1 {
            self.read()?;
        }
        Ok(loss)
    }

    fn read(&mut self) -> Result<()> {
        let batches = std::mem::take(&mut self.unread);
        let all = |part: fn(&Batch) -> &Tensor| Vec::from_iter(batches.iter().map(part).cloned());
        if batches.is_empty() {
            return Ok(());
        }
        let losses = Tensor::stack(&all(|it| &it.loss), 0)?.to_vec::<f64>()?;
        self.loss += losses.iter().zip(&batches).map(|(loss, it)| loss * it.weight).sum::<f64>();
        if self.judges_answers && self.learner.criterion.builtin().is_none_or(Loss::takes_logits) {
            let predictions = Tensor::concat(&all(|it| &it.prediction), 0)?;
            self.judge(&predictions, &Tensor::concat(&all(|it| &it.target), 0)?)?;
        }
        Ok(())
    }

    fn judge(&mut self, prediction: &Tensor, target: &Tensor) -> Result<()> {
        if !self.judges_answers {
            return Ok(());
        }
        let (criterion, prediction) = (&self.learner.criterion, &*prediction.on_host()?);
        if let Some(kind) = criterion.builtin().filter(|kind| kind.takes_logits()) {
            let confusion = self.confusion.get_or_insert_with(|| Confusion::new(kind, prediction));
            confusion.add(prediction, target)?;
        } else if let Some(share) = criterion.accuracy(prediction, target)? {
            *self.hits.get_or_insert(0.0) += share * target.shape()[0] as f64;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Evaluation> {
        self.read()?;
        let Self { rows, weight, loss, hits, confusion, .. } = self;
        let accuracy = confusion.as_ref().map(Confusion::accuracy).or(hits.map(|hits| hits / rows));
        Ok(Evaluation { loss: loss / weight, accuracy, confusion })
    }
}

impl Learner {
    /// Measures the model as it is, and changes nothing.
    pub fn evaluate(&self, examples: Examples) -> Result<Evaluation> {
        at_once(self.measure(&checks::suited(self, examples)?, &AtomicBool::new(false)))
    }

    pub(super) async fn measure(
        &self,
        examples: &Examples,
        stop: &AtomicBool,
    ) -> Result<Evaluation> {
        let mut tally = Tally::new(self, examples, true);
        for batch in examples.rows().chunks(MEASURING_BATCH).take_while(|_| !stop.load(Relaxed)) {
            evaluating(|| tally.add(batch))?;
            pause().await;
        }
        tally.finish()
    }
}
