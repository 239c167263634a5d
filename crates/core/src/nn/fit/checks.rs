//! Refuses, before the first step, what would train without learning or report false figures.

use std::collections::HashSet;

use super::{Examples, Learner};
use crate::nn::{Loss, Module, evaluating};
use crate::{Result, Tensor, Variable, bail, ensure};

/// More than one, so that an output without a batch axis shows.
const TRIAL_ROWS: usize = 2;

pub fn optimizer_holds_the_model(Learner { model, optimizer, .. }: &Learner) -> Result<()> {
    let held: HashSet<_> = optimizer.lock().parameters().iter().map(Variable::id).collect();
    let parameters = model.parameters()?;
    ensure!(
        parameters.iter().any(|parameter| held.contains(&parameter.id())),
        "the optimizer holds none of the model's parameters; create it from model.parameters()"
    );
    ensure!(
        parameters.iter().any(Variable::requires_grad),
        "every parameter of the model has requires_grad off, so there is nothing to train"
    );
    let is_left_out = |own: &Variable| own.requires_grad() && !held.contains(&own.id());
    if let Some(left_out) = parameters.iter().find(|own| is_left_out(own)) {
        let named = model.named_tensors()?;
        let key = named.iter().find(|(_, own)| own.id() == left_out.id()).map_or("", |own| &own.0);
        bail!(
            "the optimizer does not hold the parameters of layer {}, which would stay untrained; \
             create it from model.parameters() after the last change of layers. To freeze a layer, \
             turn off requires_grad on its parameters",
            key.rsplit_once('.').map_or("0", |(layer, _)| layer)
        );
    }
    Ok(())
}

/// `examples`, once the model and the loss are known to take them.
pub fn suited(learner: &Learner, examples: Examples) -> Result<Examples> {
    let (prediction, examples) = trial(&learner.model, learner.criterion.builtin(), examples)?;
    let target = examples.sent(examples.targets_of(first_rows(&examples))?)?;
    evaluating(|| learner.criterion.loss(&prediction, &target))?;
    Ok(examples)
}

/// The model's output for the first rows, and `examples` with targets as `loss` takes them.
pub fn trial(
    model: &Module,
    loss: Option<Loss>,
    mut examples: Examples,
) -> Result<(Tensor, Examples)> {
    examples = examples.on(&model.device()?);
    let prediction = evaluating(|| examples.outputs(model, first_rows(&examples)))?;
    if let Some(loss) = loss.filter(|loss| loss.takes_logits()) {
        gives_logits(model, loss)?;
        let targets = examples.all_targets();
        *targets = loss.checked_classes(&prediction, targets)?;
    }
    Ok((prediction, examples))
}

fn first_rows(examples: &Examples) -> &[i64] {
    &examples.rows()[..TRIAL_ROWS.min(examples.rows().len())]
}

fn gives_logits(model: &Module, loss: Loss) -> Result<()> {
    const PASSING_ON: [&str; 4] = ["Flatten", "Reshape", "Dropout", "SequencePool"];
    let stages = model.stages()?;
    let mut names = stages.iter().rev().map(|stage| stage.spec().map_or("", |spec| spec.name()));
    if let Some(last @ ("Sigmoid" | "Softmax")) = names.find(|name| !PASSING_ON.contains(name)) {
        bail!(
            "the model ends in a {last}, but {} takes raw scores and makes probabilities of them \
             itself; remove the {last}, and add it after training if the game needs probabilities",
            if loss == Loss::CrossEntropy { "CrossEntropyLoss" } else { "BCEWithLogitsLoss" }
        );
    }
    Ok(())
}
