use noggin_core::slices::at_once;
use serde::Deserialize;

use super::super::Learner;
use super::super::ppo::{PpoSettings, learner::Ppo};
use super::{assert_none, load, moves_the_actor};
use crate::Outcome;
use crate::experience::{Decision, Experience, Form, Trajectory};

const CASES: [&str; 6] =
    ["ppo_plain", "ppo_discrete", "ppo_continuous", "ppo_mixed", "ppo_masked", "ppo_memory"];

/// One agent's decisions. `observations` and `memories` end with those after the last action.
#[derive(Deserialize)]
struct Run {
    observations: Vec<Vec<f32>>,
    /// Before each observation.
    memories: Vec<Vec<f32>>,
    masks: Vec<Vec<u8>>,
    actions: Vec<Vec<f32>>,
    log_probabilities: Vec<f32>,
    rewards: Vec<f32>,
    /// `ended`, `timed_out` or `goes_on`.
    ending: String,
}

fn trajectory(run: &Run, form: &Form) -> Trajectory {
    let (mut trajectory, length) = (Trajectory::default(), run.rewards.len());
    for step in 0..length {
        trajectory.push(
            form,
            &Decision {
                observation: &run.observations[step],
                memory: &run.memories[step],
                mask: &run.masks[step],
                action: &run.actions[step],
                log_probability: run.log_probabilities[step],
            },
        );
        trajectory.reward(form, run.rewards[step]);
    }
    let outcome = if run.ending == "ended" { Outcome::Ended } else { Outcome::Truncated };
    trajectory.end(form, outcome, Some((&run.observations[length], &run.memories[length])));
    trajectory
}

fn differences(name: &str, change: fn(&mut PpoSettings)) -> Vec<String> {
    let (case, start) = load::<Vec<Run>>(name);
    let mut settings = PpoSettings {
        learning_rate: case.setting("learning_rate"),
        n_epochs: case.setting("n_epochs"),
        gamma: case.setting("gamma"),
        gae_lambda: case.setting("gae_lambda"),
        clip_range: case.setting("clip_range"),
        ent_coef: case.setting("ent_coef"),
        vf_coef: case.setting("vf_coef"),
        max_grad_norm: case.setting("max_grad_norm"),
        normalize_advantage: case.setting("normalize_advantage"),
        normalize_rewards: case.setting("normalize_rewards"),
        sequence_length: case.setting("sequence_length"),
        batch_size: 1000,
        target_kl: 0.0,
        ..PpoSettings::default()
    };
    change(&mut settings);
    let mut learner = Ppo::new(&settings, &start.task(), Some(&start)).unwrap();
    let form = Form::of(&start);
    let of_updates = case.updates.iter().flat_map(|update| {
        let mut experience = Experience::new(form.clone());
        update.given.iter().for_each(|run| experience.push(&trajectory(run, &form)));
        // As in the paper, the clipping is anchored to the policy that acted.
        let rollout = at_once(learner.assess(experience, 0, &settings)).unwrap();
        let metrics = at_once(learner.optimize(rollout, &settings)).unwrap();
        update.differences(&metrics, &learner.policy().to_archive().unwrap().tensors)
    });
    of_updates.collect()
}

#[test]
fn ppo_matches_pytorch() {
    for name in CASES {
        assert_none(name, &differences(name, |_| ()));
    }
}

#[test]
fn every_term_counts_in_every_case() {
    let changes: [fn(&mut PpoSettings); 4] = [
        |settings| settings.clip_range = 1e3,
        |settings| settings.ent_coef = 0.0,
        |settings| settings.vf_coef = 0.5,
        |settings| settings.max_grad_norm = 0.0,
    ];
    for name in CASES {
        for (index, change) in changes.into_iter().enumerate() {
            assert!(moves_the_actor(&differences(name, change)), "{name}, change {index}");
        }
    }
    assert!(moves_the_actor(&differences("ppo_memory", |settings| settings.sequence_length = 32)));
}
