//! Random network distillation (Burda et al. 2018, arXiv:1810.12894).
//!
//! One network learns to give the outputs of another, which is random and fixed. It fails at that
//! where the agent has seldom been. Going back to where it has just been earns nothing (Badia et al.
//! 2020, arXiv:2002.06038), so it pays to keep moving on.

use std::iter::zip;

use noggin_core::nn::{Module, Spec};
use noggin_core::slices::pause;
use noggin_core::{DType, Result, Tensor};

use super::{Fitter, relu_network};
use crate::experience::Experience;
use crate::learn::optimizing::predicted;
use crate::learn::ppo::rollout::mean_and_variance;
use crate::policy::orthogonalized;

const OUTPUTS: usize = 16;
/// The decisions for which a state counts as just seen.
const RECENT: usize = 64;
const UNITS: usize = 64;
/// The spread of what reaches the target's units, whatever the number of features. It is steep
/// enough that what is learned in one place says little about the next.
const STEEPNESS: f64 = 5.0;

pub struct Curiosity {
    pub target: Module,
    pub predictor: Module,
}

impl Curiosity {
    pub fn new(features: usize) -> Result<Self> {
        let target = Module::mlp(&[features, UNITS, OUTPUTS], &Spec::activation_named("tanh")?)?;
        let target = orthogonalized(target, 1.0)?;
        if let [weight, bias, ..] = &target.parameters()?[..] {
            let length = (weight.value().sum_of_squares()? / UNITS as f64).sqrt();
            weight.assign(&weight.value().scale(STEEPNESS / length)?)?;
            bias.assign(&Tensor::randn(&[UNITS], DType::Float32)?.scale(STEEPNESS)?)?;
        }
        Ok(Self { target, predictor: relu_network(features, OUTPUTS)? })
    }

    /// For each decision, how new the state is that it led to. Afterwards those are less so. `states`
    /// has a row for each row of the experience.
    pub async fn novelties(
        &self,
        experience: &Experience,
        states: &Tensor,
        fitter: &mut Fitter,
    ) -> Result<Vec<f32>> {
        let targets = predicted(&self.target, states)?;
        let guesses = predicted(&self.predictor, states)?;
        fitter.fit(&self.predictor, states, &targets).await?;

        let [marks, guesses] = [&targets, &guesses].map(|it| it.values().as_chunks::<OUTPUTS>().0);
        let strides =
            experience.trajectories().flatten().map(|row| distance(&marks[row], &marks[row + 1]));
        let stride = mean_and_variance(Vec::from_iter(strides).into_iter()).0 as f32;
        let mut novelties = Vec::new();
        for rows in experience.trajectories() {
            for row in rows.start + 1..=rows.end {
                let earlier = &marks[rows.start.max(row.saturating_sub(RECENT))..row];
                let nearest =
                    earlier.iter().map(|mark| distance(mark, &marks[row])).fold(stride, f32::min);
                let share = nearest / stride.max(f32::MIN_POSITIVE);
                novelties.push(share * distance(&marks[row], &guesses[row]));
            }
            pause().await;
        }
        Ok(novelties)
    }
}

fn distance(a: &[f32; OUTPUTS], b: &[f32; OUTPUTS]) -> f32 {
    (zip(a, b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>() / OUTPUTS as f32).sqrt()
}
