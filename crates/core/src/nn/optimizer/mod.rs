//! Gradient descent and its relatives, as in PyTorch.

mod clip;
mod remote;
mod rules;
mod settings;
mod state;

use std::collections::HashSet;

pub use clip::{clip_norm, clipping_factor, descend, scale_gradients, squared_gradient_norm};
use remote::Guard;
use rules::Corrections;
pub use settings::{Method, Settings};
use smallvec::SmallVec;

use super::publication::publish;
use crate::tensor::Gradients;
use crate::{DType, Error, Result, Tensor, Variable, bail, ensure, error, with_real};

/// What an optimizer remembers of one parameter.
#[derive(Default)]
struct Slot {
    steps: u64,
    /// Running averages, in the order of `Method::moment_names`.
    moments: SmallVec<[Tensor; 3]>,
}

pub struct Optimizer {
    method: Method,
    settings: Settings,
    parameters: Vec<Variable>,
    slots: Vec<Slot>,
    /// Of the latest step, if a GPU is still to say whether it took place.
    verdict: Option<remote::Verdict>,
}

/// One gradient for each parameter that should move.
pub type Found = SmallVec<[Option<Tensor>; 8]>;

impl Optimizer {
    /// A parameter that is listed twice counts once.
    pub fn new(method: Method, mut parameters: Vec<Variable>, settings: Settings) -> Result<Self> {
        settings.check()?;
        for (index, parameter) in parameters.iter().enumerate() {
            if let Some(op) = parameter.inspect(Tensor::op_name) {
                bail!(
                    "parameter {index} is the result of {op}; use detach().with_grad() to train it"
                );
            }
        }
        let mut seen = HashSet::new();
        parameters.retain(|parameter| seen.insert(parameter.id()));
        let slots = parameters.iter().map(|_| Slot::default()).collect();
        Ok(Self { method, settings, parameters, slots, verdict: None })
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let mut settings = self.settings;
        change(&mut settings);
        settings.check()?;
        self.settings = settings;
        Ok(())
    }

    pub fn parameters(&self) -> &[Variable] {
        &self.parameters
    }

    pub fn zero_grad(&self) {
        self.parameters.iter().for_each(Variable::zero_grad);
    }

    /// Steps along each parameter's `grad`.
    pub fn step(&mut self) -> Result<()> {
        self.step_along(pending_gradients(&self.parameters))
    }

    /// Picks this optimizer's share out of a backward pass.
    pub fn pick(&self, gradients: &Gradients) -> Found {
        self.parameters.iter().map(|parameter| gradients.of(parameter).cloned()).collect()
    }

    pub fn step_along(&mut self, gradients: Found) -> Result<()> {
        self.step_with(gradients, |parameter, advance| parameter.update(advance))
    }

    /// `step_along` on copies, which then replace all parameters at once.
    pub fn step_and_publish(&mut self, gradients: Found) -> Result<()> {
        let mut stepped = Vec::new();
        self.step_with(gradients, |parameter, advance| {
            let mut value = parameter.value();
            advance(&mut value).map(|()| stepped.push((parameter.clone(), value)))
        })?;
        publish(|| stepped.iter().try_for_each(|(parameter, value)| parameter.assign(value)))
    }

    /// `change` must have the function that it is given advance the parameter's value.
    #[inline]
    fn step_with(
        &mut self,
        mut gradients: Found,
        mut change: impl FnMut(&Variable, &mut dyn FnMut(&mut Tensor) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.settle()?;
        let guard = Guard::over(&gradients)?;
        if guard.is_none() {
            check_finite(&gradients)?;
        }
        let (method, settings, mut corrections) = (self.method, &self.settings, Default::default());
        for ((parameter, slot), gradient) in
            self.parameters.iter().zip(&mut self.slots).zip(&mut gradients)
        {
            if let Some(gradient) = gradient.take() {
                change(parameter, &mut |value| {
                    slot.advance(
                        (method, settings),
                        &mut corrections,
                        guard.as_ref(),
                        value,
                        &gradient,
                    )
                })?;
            }
        }
        self.verdict = guard.map(Guard::ask).transpose()?;
        Ok(())
    }

    /// Fails if the latest step was on a GPU, and its gradients turn out not to have been finite.
    /// Nothing has moved then. The next step calls this by itself.
    #[inline]
    pub fn settle(&mut self) -> Result<()> {
        let Some(verdict) = self.verdict.take() else { return Ok(()) };
        let (stepped, Some(index)) = verdict.wait()? else { return Ok(()) };
        for slot in stepped.into_iter() {
            let slot = &mut self.slots[slot];
            slot.steps -= 1;
            slot.moments.truncate(if slot.steps == 0 { 0 } else { usize::MAX });
        }
        Err(not_finite(index, &self.parameters[index].value()).within("in the step before"))
    }

    /// Brings its running averages to their parameters. Those on a lost GPU start anew.
    pub fn follow_parameters(&mut self) {
        self.verdict = None;
        for (parameter, slot) in self.parameters.iter().zip(&mut self.slots) {
            let moved = slot.moments.drain(..).map(|moment| moment.beside(&parameter.value()));
            match moved.collect() {
                Ok(moments) => slot.moments = moments,
                Err(_) => slot.steps = 0,
            }
        }
    }
}

impl Slot {
    fn advance(
        &mut self,
        (method, settings): (Method, &Settings),
        corrections: &mut Corrections,
        guard: Option<&Guard>,
        value: &mut Tensor,
        gradient: &Tensor,
    ) -> Result<()> {
        if value.dtype().is_half() {
            let mut wide = value.converted(DType::Float32)?;
            let gradient = gradient.converted(DType::Float32)?;
            self.advance((method, settings), corrections, guard, &mut wide, &gradient)?;
            return wide.converted(value.dtype()).map(|rounded| *value = rounded);
        }
        ensure!(
            value.shape().iter().eq(gradient.shape()),
            "a parameter changed its shape during the step"
        );
        if self.moments.first().is_some_and(|moment| moment.shape().iter().ne(value.shape())) {
            (self.steps, self.moments) = (0, SmallVec::new());
        }
        let (count, had_moments) = (method.moments_in_use(settings), !self.moments.is_empty());
        value.make_writable()?;
        while self.moments.len() < count {
            self.moments.push(value.zeros_like()?);
        }
        for moment in &mut self.moments[..count] {
            if !(moment.is_arranged_like(value) && moment.is_on_host() && value.is_on_host()) {
                *moment = moment.converted(value.dtype())?.beside(value)?.arranged_like(value)?;
            }
            moment.make_writable()?;
        }
        let step = rules::Step { method, settings, number: self.steps + 1, had_moments };
        let gradient = gradient.clone().beside(value)?;
        if value.is_on_host() {
            let gradient = gradient.arranged_like(value)?;
            with_real!(value.dtype(), T => {
                let moments = self.moments[..count].iter_mut().map(Tensor::values_mut);
                let mut moments: SmallVec<[&mut [T]; 3]> = moments.collect::<Result<_>>()?;
                step.apply(value.values_mut::<T>()?, gradient.values(), &mut moments, corrections);
            });
        } else {
            step.apply_remotely(value, &gradient, &self.moments[..count], corrections, guard)?;
        }
        self.steps += 1;
        Ok(())
    }
}

fn pending_gradients(parameters: &[Variable]) -> Found {
    parameters.iter().map(Variable::grad_to_follow).collect()
}

fn check_finite(gradients: &[Option<Tensor>]) -> Result<()> {
    for (index, gradient) in gradients.iter().enumerate() {
        if let Some(gradient) = gradient
            && !gradient.is_finite_everywhere()?
        {
            return Err(not_finite(index, gradient));
        }
    }
    Ok(())
}

fn not_finite(index: usize, gradient: &Tensor) -> Error {
    error!(
        "the gradient of parameter {index}, of shape {:?}, is not finite (NaN or infinity), \
         so nothing moved; check the data, or lower the learning rate",
        gradient.shape()
    )
}
