//! One plain line for each reason why a run goes nowhere, said once.

use crate::{Batch, Ending, Metrics, Policy, Shape};

/// Nothing is said of rewards before this many decisions, in all and of each agent.
const PATIENCE: (u64, u64) = (20_000, 500);
/// Nor of endings before this many of each agent.
const LONGEST_EPISODE: u64 = 5000;
/// Returns are compared in stretches of at least this many episodes and decisions.
const STRETCH: (f64, u64) = (100.0, 10_000);
/// A mean return has risen once it is this many standard errors above the first.
const RISE: f64 = 5.0;
/// The stretches without a rise after which a run counts as stalled.
const STALL: u32 = 5;
/// The share of its rise that a return must lose to have collapsed.
const COLLAPSE: f64 = 0.7;

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Rewards,
    Endings,
    Inputs,
    Collapse,
    Replay,
}

/// The first of some numbers, and whether any other differed.
#[derive(Default)]
struct Sameness {
    first: Option<f64>,
    has_varied: bool,
}

impl Sameness {
    fn note(&mut self, value: f64) {
        self.has_varied |= *self.first.get_or_insert(value) != value;
    }
}

#[derive(Clone, Copy, Default)]
struct Stretch {
    episodes: f64,
    decisions: u64,
    sum: f64,
    squares: f64,
}

impl Stretch {
    fn mean(self) -> f64 {
        self.sum / self.episodes
    }

    fn is_above(self, other: Self) -> bool {
        let variance_of_mean =
            |it: Self| (it.squares / it.episodes - it.mean().powi(2)).max(0.0) / it.episodes;
        self.mean() - other.mean()
            > RISE * (variance_of_mean(self) + variance_of_mean(other)).sqrt()
    }
}

/// How the return has gone.
#[derive(Default)]
struct Course {
    open: Stretch,
    /// The first stretch, the best and the latest.
    marks: Option<[Stretch; 3]>,
    stretches: u32,
}

#[derive(Default)]
pub struct Remarks {
    decisions: u64,
    rewards: Sameness,
    returns: Sameness,
    course: Course,
    said: Vec<Topic>,
}

impl Remarks {
    pub fn note(&mut self, batch: &Batch) {
        self.decisions += batch.len() as u64;
        if !self.rewards.has_varied {
            let earned =
                batch.rewards.iter().zip(&batch.firsts).filter(|(_, is_first)| !**is_first);
            earned.for_each(|(reward, _)| self.rewards.note(f64::from(*reward)));
        }
    }

    pub fn end(&mut self, ending: &Ending) {
        self.rewards.note(ending.reward.into());
        self.returns.note(ending.episode_return);
        let Course { open, marks, stretches } = &mut self.course;
        (open.episodes, open.decisions) = (open.episodes + 1.0, open.decisions + ending.length);
        open.sum += ending.episode_return;
        open.squares += ending.episode_return.powi(2);
        if open.episodes >= STRETCH.0 && open.decisions >= STRETCH.1 {
            let latest = std::mem::take(open);
            let [first, best, _] = marks.unwrap_or([latest; 3]);
            *marks = Some([first, if latest.mean() > best.mean() { latest } else { best }, latest]);
            *stretches += 1;
        }
    }

    /// The game has changed, so later returns say nothing about earlier ones.
    pub fn forget_returns(&mut self) {
        self.course = Course::default();
    }

    /// What there is to say now, and has not been said. `metrics` are the latest update's.
    pub fn next(&mut self, policy: &Policy, metrics: &Metrics, agents: usize) -> Option<String> {
        let topics =
            [Topic::Replay, Topic::Rewards, Topic::Endings, Topic::Inputs, Topic::Collapse];
        let mut new = topics.into_iter().filter(|topic| !self.said.contains(topic));
        let (topic, line) =
            new.find_map(|topic| Some((topic, self.line(topic, policy, metrics, agents)?)))?;
        self.said.push(topic);
        Some(line)
    }

    fn line(
        &self,
        topic: Topic,
        policy: &Policy,
        metrics: &Metrics,
        agents: usize,
    ) -> Option<String> {
        let (decisions, each) = (self.decisions, self.decisions / agents as u64);
        let has_waited = decisions >= PATIENCE.0 && each >= PATIENCE.1;
        match topic {
            Topic::Replay => metrics.iter().find(|(name, _)| *name == "buffer_size").map(|(_, kept)| {
                format!(
                    "the replay is full at {kept} decisions, which is less than buffer_size, so older ones are forgotten; smaller images let it hold more"
                )
            }),
            Topic::Rewards if !has_waited || self.rewards.has_varied || self.returns.has_varied => None,
            // A bonus is something to learn from.
            Topic::Rewards if metrics.iter().any(|(name, _)| ["curiosity", "imitation"].contains(name)) => None,
            Topic::Rewards => Some(match self.rewards.first? {
                0.0 => format!(
                    "no reward has come in {decisions} decisions, so there is nothing to learn from yet; reward progress too, or start with an easier lesson"
                ),
                reward => format!(
                    "each of {decisions} decisions has earned {}, whatever the agent did, so there is nothing to learn from yet; reward progress too, or make the goal easier to reach",
                    reward as f32
                ),
            }),
            Topic::Endings => (has_waited && each >= LONGEST_EPISODE && self.returns.first.is_none()).then(|| {
                format!(
                    "no episode has ended in {each} decisions of each agent, so there is no return to measure and a stuck agent stays stuck; set max_steps, or call end_episode()"
                )
            }),
            Topic::Inputs => {
                let [first, best, _] = self.course.marks.filter(|_| self.course.stretches >= STALL)?;
                let input = (!best.is_above(first)).then(|| constant_input(policy))??;
                Some(format!("the return has not risen in {decisions} decisions, and {input} has never changed; check that the agent observes what it needs"))
            }
            Topic::Collapse => {
                let [first, best, latest] = self.course.marks?;
                let has_collapsed = best.is_above(first)
                    && best.is_above(latest)
                    && best.mean() - latest.mean() > COLLAPSE * (best.mean() - first.mean());
                has_collapsed.then(|| {
                    format!(
                        "the mean return has collapsed from {:.3} to {:.3}; divide learning_rate by 3, and set best_policy_path to keep the best policy",
                        best.mean(),
                        latest.mean()
                    )
                })
            }
        }
    }
}

/// The first value, image or list that has always been the same.
fn constant_input(policy: &Policy) -> Option<String> {
    let scaling = policy.trunk.scaling.as_ref()?;
    let (mut vectors, mut encoded) = (scaling.vectors.factors(), scaling.encoded.iter());
    policy.layout().parts().iter().find_map(|(name, shape)| {
        let part = if name.is_empty() { "the observation".into() } else { format!("{name:?}") };
        match *shape {
            Shape::Vector(size) => {
                let index = vectors.by_ref().take(size).position(|factor| factor == 0.0)?;
                Some(format!("the value at index {index} of {part}"))
            }
            Shape::Category { .. } => None,
            _ => {
                let moments = encoded.next()?;
                (moments.count == 0 || moments.factors().all(|factor| factor == 0.0))
                    .then_some(part)
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use noggin_core::random;
    use rand::RngExt;

    use super::*;
    use crate::{ActionSpace, Kind, Layout, NetworkSettings, Outcome, Task};

    /// What is said of one agent's 100,000 decisions. `game` gives each one's reward, and whether it
    /// ends the episode. The observation's second value is always the same.
    fn said(mut game: impl FnMut(u64, f32) -> (f32, bool)) -> Vec<String> {
        let mut task = Task { layout: Layout::flat(2), space: ActionSpace::default() };
        task.space.add("move", Kind::Continuous, 1).unwrap();
        let mut policy = Policy::gaussian(&task, &NetworkSettings::new(&[], "tanh"), 0.0).unwrap();
        policy.trunk.scaling.as_mut().unwrap().vectors.absorb(&[0.0, 7.0, 1.0, 7.0]);
        let (mut remarks, mut lines, mut dice) =
            (Remarks::default(), Vec::new(), random::seeded(1));
        let (mut reward, mut episode_return, mut length) = (0.0, 0.0, 0);
        for step in 0..100_000 {
            let (agents, firsts, rewards) = (vec![0], vec![length == 0], vec![reward]);
            remarks.note(&Batch { agents, firsts, rewards, ..Batch::default() });
            let ends;
            (reward, ends) = game(step, dice.random());
            (episode_return, length) = (episode_return + f64::from(reward), length + 1);
            if ends {
                let (agent, outcome, observation, left) = (0, Outcome::Ended, None, false);
                remarks.end(&Ending {
                    agent,
                    outcome,
                    reward,
                    share: 0.0,
                    observation,
                    episode_return,
                    length,
                    left,
                });
                (episode_return, length) = (0.0, 0);
            }
            lines.extend(remarks.next(&policy, &Metrics::new(), 1));
        }
        lines
    }

    fn assert_says(lines: &[String], openings: &[&str]) {
        let is_alike = lines.iter().zip(openings).all(|(line, opening)| line.starts_with(opening));
        assert!(is_alike && lines.len() == openings.len(), "{lines:?}");
    }

    #[test]
    fn each_reason_is_said_once() {
        let stall = "the return has not risen in 50000 decisions, and the value at index 1 of the observation";
        assert_says(
            &said(|step, _| (0.0, step % 50 == 49)),
            &["no reward has come in 20000", stall],
        );
        assert_says(
            &said(|step, _| (-1.0, step % 50 == 49)),
            &["each of 20000 decisions has earned -1,", stall],
        );
        assert_says(&said(|_, luck| (luck, false)), &["no episode has ended in 20000"]);
        assert_says(&said(|step, luck| (luck, step % 50 == 49)), &[stall]);
        let skill = |step| if (20_000..60_000).contains(&step) { 1.0 } else { 0.1 };
        assert_says(
            &said(|step, luck| (luck * skill(step), step % 50 == 49)),
            &["the mean return has collapsed from 2"],
        );
    }

    #[test]
    fn nothing_is_said_of_a_run_that_learns_even_if_every_step_pays_the_same() {
        assert_says(&said(|step, luck| (1.0, luck < 200.0 / (2000 + step / 10) as f32)), &[]);
        assert_says(&said(|step, luck| (luck * step as f32, step % 50 == 49)), &[]);
    }
}
