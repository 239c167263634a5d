//! A model's way from one device to another.

use super::module::Budget;
use super::publication::publish;
use super::{Body, Family, Module};
use crate::{Device, Result, Tensor, Variable, ensure};

impl Module {
    /// The tensors that go with it. A scaler's stay, since they need 64 bits.
    fn movable(&self) -> Result<Vec<Variable>> {
        let (mut tensors, mut scripts) = (Vec::new(), Vec::new());
        self.walk(0, &mut Budget::default(), &mut |_, state| {
            match &state.body {
                Body::Builtin { spec, tensors: own } if spec.family() != Family::Scalers => {
                    tensors.extend_from_slice(own);
                }
                Body::Custom(layer) => scripts.push(layer.clone()),
                _ => {}
            }
            Ok(())
        })?;
        for layer in scripts {
            tensors.extend(layer.parameters()?);
        }
        Ok(tensors)
    }

    /// That of its first weights. A model without any is on the CPU.
    pub fn device(&self) -> Result<Device> {
        Ok(self.movable()?.first().map(|first| first.inspect(Tensor::device)).unwrap_or_default())
    }

    /// Moves all of its tensors or, if one does not fit, none.
    pub fn move_to(&self, device: &Device) -> Result<()> {
        ensure!(
            device.is_cpu() || !self.is_quantized(),
            "a model with 8-bit weights runs on the CPU only; move the original model"
        );
        Variable::move_all(&self.movable()?, device)
    }
}

impl Variable {
    /// With their gradients. Other threads see all move at once.
    pub fn move_all(variables: &[Self], device: &Device) -> Result<()> {
        let elsewhere = variables.iter().filter(|it| it.inspect(Tensor::device) != *device);
        let copies = elsewhere.map(|variable| Ok((variable, variable.copy_for(device)?)));
        let copies: Vec<_> = copies.collect::<Result<_>>()?;
        if !copies.is_empty() {
            publish(|| copies.into_iter().for_each(|(variable, copy)| variable.settle(copy)));
        }
        Ok(())
    }
}
