//! A minibatch from a replay.

use noggin_core::limits::check_room;
use noggin_core::random::Generator;
use noggin_core::tensor::element_count;
use noggin_core::{Result, Tensor};

use super::OffPolicy;
use crate::Policy;
use crate::experience::{Experience, Row};
use crate::learn::optimizing::column;
use crate::policy::Inputs;

/// Decisions and the states that they led to, a row each. Observations are scaled.
pub struct Transitions {
    pub observations: Inputs,
    /// On the CPU, unlike the rest.
    pub actions: Tensor,
    /// The discounted sum on the way to the next state, in the critics' unit.
    pub rewards: Tensor,
    pub next_observations: Inputs,
    pub next_masks: Vec<u8>,
    /// What the next state's value counts for: 0 after the end of an episode.
    pub discounts: Tensor,
}

/// Some decisions in a row.
struct Leap<'a> {
    first: Row<'a>,
    /// The state that they led to.
    last: Row<'a>,
    reward: f64,
    discount: f64,
}

impl Transitions {
    pub(super) fn draw<S: OffPolicy>(
        replay: &Experience,
        count: usize,
        settings: &S,
        policy: &Policy,
        generator: &mut Generator,
    ) -> Result<Self> {
        let looked_at = policy.trunk.n_stack * policy.observation_size();
        let values = [count, 2 * looked_at + policy.space.output_size()];
        let values = element_count(&values).map_err(|error| error.within("batch_size"))?;
        check_room(size_of::<f32>() * values)?;
        // At least half of the rows are decisions, or nearly.
        let mut starts = Vec::with_capacity(count);
        while starts.len() < count {
            let missing = starts.len()..count;
            starts.extend(missing.map(|_| S::draw_row(replay.row_count(), generator)));
            // In a loop of its own, the waits for memory overlap.
            starts.retain(|start| replay.row(*start).is_decision());
        }
        let (unit, gamma) = (policy.critics.reward_unit(), settings.gamma());
        let follow = |&start: &usize| {
            let first = replay.row(start);
            let mut leap = Leap { first, last: first, reward: 0.0, discount: 1.0 };
            for next in start + 1..=start + S::LOOKAHEAD {
                leap.reward += leap.discount * f64::from(leap.last.reward());
                (leap.last, leap.discount) = (replay.row(next), leap.discount * gamma);
                if !leap.last.is_decision() {
                    break;
                }
            }
            leap
        };
        let leaps: Vec<_> = starts.iter().map(follow).collect();
        let (rows, nexts) =
            (leaps.iter().map(|leap| leap.first), leaps.iter().map(|leap| leap.last));
        let mut actions = Vec::with_capacity(count * policy.space.action_size());
        let mut next_masks = Vec::with_capacity(count * policy.space.mask_size());
        rows.clone().flat_map(Row::action).for_each(|value| actions.push(*value));
        nexts.clone().flat_map(Row::mask).for_each(|flag| next_masks.push(u8::from(*flag != 0.0)));
        let discount =
            |leap: &Leap| if leap.last.is_terminal() { 0.0 } else { leap.discount as f32 };
        let device = &policy.trunk.device;
        Ok(Self {
            observations: policy.trunk.inputs(rows.map(Row::sight))?,
            actions: Tensor::from_slice(&actions, &[count, policy.space.action_size()])?,
            rewards: column(leaps.iter().map(|leap| (leap.reward / unit) as f32))?.to(device)?,
            next_observations: policy.trunk.inputs(nexts.map(Row::sight))?,
            next_masks,
            discounts: column(leaps.iter().map(discount))?.to(device)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use noggin_core::random;

    use super::*;
    use crate::dqn::{Dqn, DqnSettings};
    use crate::experience::{Decision, Form, Trajectory};
    use crate::learn::off_policy::Networks;
    use crate::{ActionSpace, Kind, Layout, Outcome, Task};

    #[test]
    fn rewards_add_up_to_the_end_of_their_trajectory_and_only_an_ending_has_no_future() {
        let mut task = Task { layout: Layout::flat(1), space: ActionSpace::default() };
        task.space.add("choice", Kind::Discrete, 2).unwrap();
        let mut settings = DqnSettings { gamma: 0.5, ..DqnSettings::default() };
        settings.network.normalize_observations = false;
        let policy = Dqn::new(&settings, &task, None).unwrap().policy().clone();
        let (form, mut replay) = (Form::of(&policy), Experience::new(Form::of(&policy)));
        for (states, outcome) in [(0..7, Outcome::Ended), (10..12, Outcome::Truncated)] {
            let mut trajectory = Trajectory::default();
            for state in states.clone() {
                let (observation, mask, action) = (&[state as f32], &[1; 2], &[0.0]);
                let log_probability = 0.0;
                trajectory.push(
                    &form,
                    &Decision { observation, memory: &[], mask, action, log_probability },
                );
                trajectory.reward(&form, 16.0);
            }
            trajectory.end(&form, outcome, Some((&[states.end as f32], &[])));
            replay.push(&trajectory);
        }
        let drawn = Transitions::draw(&replay, 200, &settings, &policy, &mut random::seeded(1));
        let Transitions { observations, rewards, next_observations, discounts, .. } =
            drawn.unwrap();
        let table =
            Tensor::concat(&[observations.plain, rewards, next_observations.plain, discounts], 1)
                .unwrap();
        for row in [
            [0.0, 31.0, 5.0, 1.0 / 32.0],
            [2.0, 31.0, 7.0, 0.0],
            [6.0, 16.0, 7.0, 0.0],
            [10.0, 24.0, 12.0, 0.25],
        ] {
            let mut found =
                table.values::<f32>().chunks(4).filter(|found| found[0] == row[0]).peekable();
            assert!(found.peek().is_some() && found.all(|found| found == row), "{row:?}");
        }
    }
}
