//! Experience since the last update, as runs of one agent's decisions within one episode.

use std::collections::VecDeque;

use crate::rl::experience::slot;
use crate::rl::{Ending, MAX_EXPERIENCE, Outcome};

pub struct Decision<'a> {
    pub observation: &'a [f32],
    /// Before the observation.
    pub memory: &'a [f32],
    pub mask: &'a [u8],
    /// Before clamping.
    pub action: &'a [f32],
    pub log_probability: f32,
}

/// Once closed, it has one row more than it has rewards: the state that it led to.
#[derive(Default)]
pub struct Segment {
    pub observations: Vec<f32>,
    pub memories: Vec<f32>,
    pub masks: Vec<u8>,
    pub actions: Vec<f32>,
    pub log_probabilities: Vec<f32>,
    pub rewards: Vec<f32>,
    /// Whether that last state has no value.
    pub is_terminal: bool,
}

impl Segment {
    fn rows(&self) -> usize {
        self.log_probabilities.len()
    }

    fn numbers(&self) -> usize {
        self.observations.len()
            + self.memories.len()
            + self.masks.len()
            + self.actions.len()
            + 2 * self.rows()
    }

    fn push(&mut self, decision: &Decision) {
        self.observations.extend_from_slice(decision.observation);
        self.memories.extend_from_slice(decision.memory);
        self.masks.extend_from_slice(decision.mask);
        self.actions.extend_from_slice(decision.action);
        self.log_probabilities.push(decision.log_probability);
    }

    fn last(&self) -> Decision<'_> {
        fn last<T>(values: &[T], rows: usize) -> &[T] {
            &values[values.len() - values.len() / rows..]
        }
        Decision {
            observation: last(&self.observations, self.rows()),
            memory: last(&self.memories, self.rows()),
            mask: last(&self.masks, self.rows()),
            action: last(&self.actions, self.rows()),
            log_probability: self.log_probabilities[self.rows() - 1],
        }
    }

    /// A segment of just the last decision, whose reward is not in yet.
    fn sequel(&self) -> Self {
        let mut sequel = Self::default();
        sequel.push(&self.last());
        sequel
    }
}

#[derive(Default)]
struct Track {
    open: Segment,
    /// After the latest observation.
    memory: Vec<f32>,
}

#[derive(Default)]
pub struct Rollout {
    tracks: Vec<Track>,
    closed: VecDeque<Segment>,
    closed_numbers: usize,
    decisions: usize,
}

impl Rollout {
    /// Longer runs are cut, so that the oldest can be forgotten if no update ever comes.
    const LONGEST_SEGMENT: usize = 4096;

    pub fn decisions(&self) -> usize {
        self.decisions
    }

    /// `reward` is what the agent's previous decision earned.
    pub fn record(&mut self, agent: usize, reward: f32, decision: Decision, memory_after: &[f32]) {
        let Track { open, memory } = slot(&mut self.tracks, agent);
        if open.rows() > 0 {
            open.rewards.push(reward);
        }
        open.push(&decision);
        memory_after.clone_into(memory);
        self.decisions += 1;
        if open.rows() > Self::LONGEST_SEGMENT {
            self.cut(agent);
        }
    }

    pub fn end(&mut self, ending: &Ending) {
        let Track { open, memory } = slot(&mut self.tracks, ending.agent);
        let mut segment = std::mem::take(open);
        if segment.rows() == 0 {
            return;
        }
        // Without a final observation, the latest one is the best guess at what came next.
        let latest = segment.sequel();
        segment.push(&match &ending.observation {
            Some(observation) => Decision { observation, memory, ..latest.last() },
            None => latest.last(),
        });
        segment.rewards.push(ending.reward);
        segment.is_terminal = ending.outcome == Outcome::Ended;
        self.close(segment);
    }

    pub fn interrupt(&mut self) {
        for track in std::mem::take(&mut self.tracks) {
            self.close(track.open);
        }
    }

    /// All decisions whose rewards are in.
    pub fn take(&mut self) -> Vec<Segment> {
        (0..self.tracks.len()).for_each(|agent| self.cut(agent));
        (self.decisions, self.closed_numbers) = (0, 0);
        std::mem::take(&mut self.closed).into()
    }

    fn cut(&mut self, agent: usize) {
        let open = &mut self.tracks[agent].open;
        if open.rows() > 1 {
            let segment = std::mem::replace(open, open.sequel());
            self.close(segment);
        }
    }

    fn close(&mut self, segment: Segment) {
        if segment.rewards.is_empty() {
            return;
        }
        while self.closed_numbers + segment.numbers() > MAX_EXPERIENCE
            && let Some(oldest) = self.closed.pop_front()
        {
            self.closed_numbers -= oldest.numbers();
        }
        self.closed_numbers += segment.numbers();
        self.closed.push_back(segment);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_segment_spans_two_episodes_and_a_time_out_keeps_its_last_observation() {
        let mut rollout = Rollout::default();
        let decide = |rollout: &mut Rollout, seen: f32, reward| {
            let decision = Decision {
                observation: &[seen],
                memory: &[],
                mask: &[],
                action: &[0.0],
                log_probability: 0.0,
            };
            rollout.record(0, reward, decision, &[]);
        };
        decide(&mut rollout, 1.0, 0.0);
        decide(&mut rollout, 2.0, 0.1);
        let (outcome, observation) = (Outcome::Truncated, Some(vec![3.0]));
        rollout.end(&Ending {
            agent: 0,
            outcome,
            reward: 0.2,
            observation,
            episode_return: 0.3,
            length: 2,
            left: false,
        });
        decide(&mut rollout, 7.0, 0.0);
        decide(&mut rollout, 8.0, 0.7);
        let summary = |segments: Vec<Segment>| -> Vec<_> {
            segments.into_iter().map(|s| (s.observations, s.rewards, s.is_terminal)).collect()
        };
        let first = (vec![1.0, 2.0, 3.0], vec![0.1, 0.2], false);
        assert_eq!(summary(rollout.take()), [first, (vec![7.0, 8.0], vec![0.7], false)]);
        decide(&mut rollout, 9.0, 0.8);
        assert_eq!(summary(rollout.take()), [(vec![8.0, 9.0], vec![0.8], false)]);
    }
}
