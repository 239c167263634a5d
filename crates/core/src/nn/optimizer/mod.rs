//! Gradient descent and its relatives, as in PyTorch.

mod clip;
mod rules;
mod settings;
mod state;

use std::collections::HashSet;

pub use clip::{clipping_factor, descend, scale_gradients, squared_gradient_norm};
use rules::Corrections;
pub use settings::{Method, Settings};
use smallvec::SmallVec;

use super::publication::publish;
use crate::tensor::Gradients;
use crate::{Result, Tensor, Variable, bail, ensure, with_real};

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
        Ok(Self { method, settings, parameters, slots })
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
        check_finite(&gradients)?;
        let (method, settings, mut corrections) = (self.method, &self.settings, Default::default());
        for ((parameter, slot), gradient) in
            self.parameters.iter().zip(&mut self.slots).zip(gradients)
        {
            if let Some(gradient) = gradient {
                parameter.update(|value| {
                    slot.advance(method, settings, &mut corrections, value, gradient)
                })?;
            }
        }
        Ok(())
    }

    /// `step_along` on copies, which then replace all parameters at once.
    pub fn step_and_publish(&mut self, gradients: Found) -> Result<()> {
        check_finite(&gradients)?;
        let (mut stepped, mut corrections) = (Vec::new(), Corrections::default());
        for ((parameter, slot), gradient) in
            self.parameters.iter().zip(&mut self.slots).zip(gradients)
        {
            if let Some(gradient) = gradient {
                let mut value = parameter.value();
                slot.advance(self.method, &self.settings, &mut corrections, &mut value, gradient)?;
                stepped.push((parameter, value));
            }
        }
        publish(|| stepped.iter().try_for_each(|(parameter, value)| parameter.assign(value)))
    }
}

impl Slot {
    fn advance(
        &mut self,
        method: Method,
        settings: &Settings,
        corrections: &mut Corrections,
        value: &mut Tensor,
        gradient: Tensor,
    ) -> Result<()> {
        ensure!(
            value.shape().iter().eq(gradient.shape()),
            "a parameter changed its shape during the step"
        );
        if self.moments.first().is_some_and(|moment| moment.shape().iter().ne(value.shape())) {
            (self.steps, self.moments) = (0, SmallVec::new());
        }
        let (count, had_moments) = (method.moments_in_use(settings), !self.moments.is_empty());
        with_real!(value.dtype(), T => {
            if !value.is_dense() {
                value.values_mut::<T>()?;
            }
            while self.moments.len() < count {
                self.moments.push(value.zeros_like()?);
            }
            let gradient = gradient.arranged_like(value)?;
            let mut moments: SmallVec<[&mut [T]; 3]> = SmallVec::new();
            for moment in &mut self.moments[..count] {
                if !moment.is_arranged_like(value) {
                    *moment = moment.converted(value.dtype())?.arranged_like(value)?;
                }
                moments.push(moment.values_mut()?);
            }
            self.steps += 1;
            let step = rules::Step { method, settings, number: self.steps, had_moments };
            step.apply(value.values_mut::<T>()?, gradient.values(), &mut moments, corrections);
        });
        Ok(())
    }
}

fn pending_gradients(parameters: &[Variable]) -> Found {
    parameters.iter().map(Variable::grad_to_follow).collect()
}

fn check_finite(gradients: &[Option<Tensor>]) -> Result<()> {
    for (index, gradient) in gradients.iter().enumerate() {
        if let Some(gradient) = gradient {
            ensure!(
                gradient.is_finite_everywhere()?,
                "the gradient of parameter {index}, of shape {:?}, is not finite (NaN or infinity), \
                 so nothing moved; check the data, or lower the learning rate",
                gradient.shape()
            );
        }
    }
    Ok(())
}
