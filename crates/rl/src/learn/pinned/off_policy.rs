use noggin_core::{Tensor, random};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;

use super::super::dqn::{Dqn, DqnSettings};
use super::super::off_policy::{Networks, Stride, Transitions};
use super::super::optimizing::column;
use super::super::sac::{Sac, SacSettings};
use super::{Case, assert_none, load, moves_the_actor};

/// `tests/reference/updates/normal_draws.json` holds the first normal draws from this seed.
const NOISE_SEED: u64 = 1;

#[derive(Deserialize)]
struct Batch {
    observations: Vec<Vec<f32>>,
    actions: Vec<Vec<f32>>,
    rewards: Vec<f32>,
    next_observations: Vec<Vec<f32>>,
    #[serde(default)]
    next_masks: Vec<Vec<u8>>,
    ended: Vec<bool>,
    /// SAC draws this first, for the actions after `next_observations`.
    #[serde(default)]
    next_noise: Vec<Vec<f32>>,
    #[serde(default)]
    noise: Vec<Vec<f32>>,
}

fn matrix(rows: &[Vec<f32>]) -> Tensor {
    Tensor::from_slice(&rows.concat(), &[rows.len(), rows[0].len()]).unwrap()
}

fn differences<S>(case: &Case<Batch>, mut learner: impl Networks<S>, settings: &S) -> Vec<String> {
    let (mut generator, stride) = (random::seeded(NOISE_SEED), Stride { decisions: 1.0, round: 1 });
    let gamma: f32 = case.setting("gamma");
    let of_updates = case.updates.iter().flat_map(|update| {
        let batch = &update.given;
        let stored = [batch.next_noise.concat(), batch.noise.concat()].concat();
        let drawn = generator.clone().sample_iter(StandardNormal).take(stored.len());
        assert_eq!(drawn.collect::<Vec<f32>>(), stored, "the generator gives other noise");
        let sample = Transitions {
            observations: matrix(&batch.observations).into(),
            actions: matrix(&batch.actions),
            rewards: column(batch.rewards.iter().copied()).unwrap(),
            next_observations: matrix(&batch.next_observations).into(),
            next_masks: batch.next_masks.concat(),
            discounts: column(batch.ended.iter().map(|ended| f32::from(!ended) * gamma)).unwrap(),
        };
        let metrics = learner.step(&sample, stride, settings, &mut generator).unwrap();
        let mut archive = learner.policy().to_archive().unwrap();
        archive.tensors.extend(learner.state().unwrap());
        update.differences(&metrics, &archive.tensors)
    });
    of_updates.collect()
}

#[test]
fn sac_matches_pytorch() {
    for name in ["sac_tuned", "sac_fixed"] {
        let (case, start) = load(name);
        let settings = SacSettings {
            learning_rate: case.setting("learning_rate"),
            tau: case.setting("tau"),
            gamma: case.setting("gamma"),
            ent_coef: case.setting("ent_coef"),
            target_entropy: case.setting("target_entropy"),
            ..SacSettings::default()
        };
        let learner = Sac::new(&settings, &start.task(), Some(&start)).unwrap();
        assert_none(name, &differences(&case, learner, &settings));
    }
}

#[test]
fn dqn_matches_pytorch() {
    for name in ["dqn_copied", "dqn_blended"] {
        let (case, start) = load(name);
        let settings = DqnSettings {
            learning_rate: case.setting("learning_rate"),
            tau: case.setting("tau"),
            gamma: case.setting("gamma"),
            target_update_interval: case.setting("target_update_interval"),
            max_grad_norm: case.setting("max_grad_norm"),
            ..DqnSettings::default()
        };
        let learner = || Dqn::new(&settings, &start.task(), Some(&start)).unwrap();
        assert_none(name, &differences(&case, learner(), &settings));
        let unclipped = DqnSettings { max_grad_norm: 0.0, ..settings.clone() };
        assert!(moves_the_actor(&differences(&case, learner(), &unclipped)));
    }
}
