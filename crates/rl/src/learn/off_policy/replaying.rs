//! An update of SAC or DQN: gradient steps on decisions drawn from the replay.

use std::sync::Arc;

use noggin_core::formats::Archive;
use noggin_core::random::{self, Generator};
use noggin_core::slices::pause;
use noggin_core::{Device, Result, ensure};
use serde_json::{Value, json};

use super::{Lesson, Networks, OffPolicy, Stride, Transitions};
use crate::experience::{Credit, Experience, Form, Row};
use crate::learn::{Learner, Metrics, Saved};
use crate::{Chance, MAX_EXPERIENCE_BYTES, Policy};

/// A checkpoint holds this much of the replay, the newest.
const SAVED_BYTES: usize = 16 << 20;
/// The size of the sample for `Networks::settle_in`.
const SETTLING_ROWS: usize = 1024;

pub struct Replaying<N> {
    networks: N,
    replay: Experience,
    /// Whether it started from a trained policy, and has taken no step since.
    is_unsettled: bool,
    generator: Generator,
}

impl<N> Replaying<N> {
    pub fn new<S>(networks: N, is_trained: bool) -> Self
    where
        N: Networks<S>,
    {
        let replay = Experience::new(Form::of(networks.policy()));
        Self { networks, replay, is_unsettled: is_trained, generator: random::fork() }
    }
}

impl<S: OffPolicy, N: Networks<S>> Learner<S> for Replaying<N> {
    const REPLAY_BYTES: usize = MAX_EXPERIENCE_BYTES / 4 * 3;

    fn credit(settings: &S) -> Credit {
        Credit::Discounted(settings.gamma())
    }

    fn policy(&self) -> &Policy {
        self.networks.policy()
    }

    fn batch_size(settings: &S) -> Option<usize> {
        Some(settings.schedule().batch_size)
    }

    fn move_to(&mut self, device: &Device) -> Result<()> {
        self.networks.others().into_iter().try_for_each(|model| model.move_to(device))?;
        self.networks.policy_mut().move_to(device)
    }

    async fn learn(&mut self, lesson: Lesson, settings: &S) -> Result<Metrics> {
        let Lesson { experience, gradient_steps, decisions, round, exploration_rate } = lesson;
        let (Self { networks, replay, is_unsettled, generator }, schedule) =
            (self, settings.schedule());
        let fresh = experience.rows(0..experience.row_count()).filter(|row| row.is_decision());
        let Policy { trunk, critics, .. } = networks.policy_mut();
        trunk.absorb(fresh.clone().map(Row::sight));
        critics.absorb_rewards(fresh.map(|row| f64::from(row.reward()) / S::REWARD_SIZE));
        let room = <Self as Learner<S>>::REPLAY_BYTES.saturating_sub(experience.bytes());
        let is_full = replay.bytes() > room;
        replay.trim(usize::MAX, room);
        replay.append(&experience);
        let kept = Some(replay.decisions()).filter(|kept| is_full && *kept < schedule.buffer_size);
        replay.trim(schedule.buffer_size, usize::MAX);
        drop(experience);

        if std::mem::take(is_unsettled) {
            let sample =
                Transitions::draw(replay, SETTLING_ROWS, settings, networks.policy(), generator)?;
            networks.settle_in(&sample, generator)?;
        }
        let mut means = Metrics::new();
        let stride = Stride { decisions: decisions as f64 / gradient_steps as f64, round };
        for step in 1..=gradient_steps {
            pause().await;
            let sample = Transitions::draw(
                replay,
                schedule.batch_size,
                settings,
                networks.policy(),
                generator,
            )?;
            let latest = networks.step(&sample, stride, settings, generator)?;
            means.resize(latest.len(), ("", 0.0));
            for (mean, (name, figure)) in means.iter_mut().zip(latest) {
                *mean = (name, mean.1 + (figure - mean.1) / step as f64);
            }
        }
        let random_share = settings.blindness().last;
        networks.policy_mut().when_stuck = Some(Chance::new(S::TEMPERATURE, random_share));
        means.push(("exploration_rate", exploration_rate));
        means.extend(kept.map(|kept| ("buffer_size", kept as f64)));
        Ok(means)
    }

    fn save(&self) -> Result<Saved> {
        let (tensors, replay) = (self.networks.state()?, self.replay.clone());
        let is_unsettled = self.is_unsettled;
        Ok(Arc::new(move |archive| {
            let mut replay = replay.clone();
            replay.trim(usize::MAX, SAVED_BYTES);
            replay.save(archive, "replay")?;
            archive.tensors.extend(tensors.clone());
            Ok(json!({"replayed": replay.decisions(), "unsettled": is_unsettled}))
        }))
    }

    fn load(&mut self, archive: &mut Archive, state: &Value) -> Result<()> {
        self.replay = Experience::load(archive, "replay", self.networks.policy())?;
        let (rows, decisions) = (self.replay.row_count(), self.replay.decisions());
        ensure!(rows <= 2 * decisions, "its replay is damaged");
        self.is_unsettled = state["unsettled"] == true;
        self.networks.load(archive)
    }
}
