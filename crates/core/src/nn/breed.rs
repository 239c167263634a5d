//! New models from old ones: copies, mutations and crosses.

use std::collections::HashMap;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::state::snapshot;
use super::{Body, Module, publication};
use crate::{DType, Result, Tensor, Variable, ensure, random};

impl Module {
    /// A copy with weights of its own. A layer that appears twice does so in the copy too.
    pub fn duplicate(&self) -> Result<Self> {
        self.check_size()?;
        let _steady = publication::steady();
        self.duplicate_sharing(&mut HashMap::new())
    }

    fn duplicate_sharing(&self, copies: &mut HashMap<usize, Self>) -> Result<Self> {
        if let Some(copy) = copies.get(&self.id()) {
            return Ok(copy.clone());
        }
        let copy = Self::from(match self.body() {
            Body::Builtin { spec, tensors } => {
                let copy = |own: &Variable| Variable::parameter(&own.value(), own.requires_grad());
                Body::Builtin { spec, tensors: tensors.iter().map(copy).collect() }
            }
            Body::Sequence(layers) => {
                let layers = layers.iter().map(|layer| layer.duplicate_sharing(copies));
                Body::Sequence(layers.collect::<Result<_>>()?)
            }
            Body::Residual(branch) => Body::Residual(branch.duplicate_sharing(copies)?),
            Body::Custom(layer) => Body::Custom(layer.duplicate()?),
        });
        copy.set_training(self.is_training());
        copy.replace_is_rounded(self.is_rounded());
        copies.insert(self.id(), copy.clone());
        Ok(copy)
    }

    /// A copy in which each parameter, with `probability`, has normal noise of size `sigma` added.
    pub fn mutated(&self, sigma: f64, probability: f64) -> Result<Self> {
        ensure!(sigma >= 0.0 && sigma.is_finite(), "sigma is {sigma}; it must be 0 or more");
        ensure!(
            (0.0..=1.0).contains(&probability),
            "probability is {probability}; it must be from 0 to 1"
        );
        let child = self.duplicate()?;
        for parameter in child.parameters()? {
            let value = parameter.value();
            let noise = random::with(|generator| {
                Tensor::from_fn(value.shape(), |_| match generator.random_bool(probability) {
                    true => generator.sample::<f32, _>(StandardNormal) * sigma as f32,
                    false => 0.0,
                })
            });
            parameter.assign(&value.add(&noise?.beside(&value)?)?)?;
        }
        Ok(child)
    }

    /// A copy that has each parameter from this model or from `other`, by the toss of a coin.
    pub fn crossed(&self, other: &Self) -> Result<Self> {
        let child = self.duplicate()?;
        let (parameters, theirs) = (child.parameters()?, snapshot(&other.parameters()?));
        let own = snapshot(&parameters);
        let [a, b] = [&own, &theirs].map(|all| all.iter().map(Tensor::shape).collect::<Vec<_>>());
        ensure!(
            a == b,
            "the models' parameters have shapes {a:?} and {b:?}; they must be the same"
        );
        for ((parameter, own), theirs) in parameters.iter().zip(&own).zip(&theirs) {
            let coins =
                Tensor::rand(own.shape(), DType::Float32)?.unary(crate::kernels::Unary::Round)?;
            parameter.assign(&Tensor::select(
                &coins.beside(own)?,
                own,
                &theirs.clone().beside(own)?,
            )?)?;
        }
        Ok(child)
    }
}
