//! An optimizer's state as named tensors, which `save_tensors` can store.

use super::{Optimizer, Slot};
use crate::nn::NamedTensors;
use crate::{Result, Tensor, bail, ensure};

impl Optimizer {
    /// `learning_rate`, and for each parameter its `N.step` and running averages.
    pub fn state_dict(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state =
            vec![("learning_rate".to_owned(), Tensor::scalar(self.settings.learning_rate)?)];
        for (index, slot) in self.slots.iter().enumerate() {
            state.push((format!("{index}.step"), Tensor::scalar(slot.steps as i64)?));
            let keys = self.method.moment_names().iter().map(|name| format!("{index}.{name}"));
            state.extend(keys.zip(slot.moments.iter().cloned()));
        }
        Ok(state)
    }

    /// Takes all of `state` or, if a key or a shape does not fit, none of it.
    pub fn load_state_dict(&mut self, state: &NamedTensors) -> Result<()> {
        let mut unused = state.clone();
        let number = |unused: &mut NamedTensors, key: &str| match unused.remove(key) {
            Some(value) => value.item().map_err(|error| error.within(key)),
            None => bail!("the key {key:?} is missing"),
        };
        let learning_rate = number(&mut unused, "learning_rate")?;
        let mut slots = Vec::new();
        for (index, parameter) in self.parameters.iter().enumerate() {
            let steps = number(&mut unused, &format!("{index}.step"))?;
            ensure!((0.0..1e18).contains(&steps), "{index}.step is {steps}; it must be a count");
            let mut slot = Slot { steps: steps as u64, ..Slot::default() };
            for key in self.method.moment_names().iter().map(|name| format!("{index}.{name}")) {
                let Some(moment) = unused.remove(&key) else { break };
                let (value, given) = (parameter.value(), moment.shape());
                ensure!(
                    given == value.shape(),
                    "{key:?} has shape {given:?}; its parameter's is {:?}",
                    value.shape()
                );
                ensure!(moment.is_finite_everywhere()?, "{key:?} holds NaN or infinity");
                slot.moments.push(moment.detach());
            }
            slots.push(slot);
        }
        if let Some(extra) = unused.keys().next() {
            bail!("this optimizer has no state with the key {extra:?}");
        }
        self.configure(|settings| settings.learning_rate = learning_rate)?;
        (self.slots, self.verdict) = (slots, None);
        Ok(())
    }
}
