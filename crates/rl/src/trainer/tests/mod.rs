//! Whole runs on small games, without Godot.

mod bonus;
mod files;
mod groups;
mod learning;
mod lessons;
mod maze;
mod pacing;
mod resuming;
mod reusing;
mod seeing;
mod squad;
mod workers;

use std::sync::Arc;

use noggin_core::formats::{Archive, UserData};
use noggin_core::random::{self, Generator};
use noggin_core::{Result, bail};
use parking_lot::Mutex;
use rand::RngExt;

use super::{Event, File, Notes, Pace, Trainer};
use crate::dqn::DqnSettings;
use crate::ppo::PpoSettings;
use crate::sac::SacSettings;
use crate::{
    ActionSpace, Batch, Ending, Kind, Layout, Outcome, Policy, Recipe, Settings, Situation, Task,
};

struct NoNotes;

impl Notes for NoNotes {
    fn user_data(&self, _: File) -> UserData {
        UserData::new()
    }

    fn encode(&self, _: &Arc<Policy>, extension: &str) -> Result<Vec<u8>> {
        bail!("no {extension} here")
    }
}

fn recipe<S: Settings>(change: impl FnOnce(&mut S)) -> Arc<Mutex<S>> {
    let mut settings = S::default();
    settings.network().net_arch = vec![16];
    change(&mut settings);
    Arc::new(settings.into())
}

fn ppo() -> Arc<Mutex<PpoSettings>> {
    recipe(|ppo: &mut PpoSettings| (ppo.n_steps, ppo.n_epochs, ppo.learning_rate) = (32, 4, 0.01))
}

fn dqn() -> Arc<Mutex<DqnSettings>> {
    recipe(|dqn: &mut DqnSettings| {
        (dqn.schedule.learning_starts, dqn.schedule.batch_size, dqn.learning_rate) =
            (100, 32, 0.01);
    })
}

fn sac() -> Arc<Mutex<SacSettings>> {
    recipe(|sac: &mut SacSettings| {
        (sac.schedule.learning_starts, sac.schedule.batch_size, sac.learning_rate) =
            (100, 32, 0.01);
    })
}

fn seeded<R>(seed: u64, work: impl FnOnce() -> R) -> R {
    random::using(random::seeded(seed), work)
}

/// Each agent is shown a cue from -1 to 1, and earns up to 1 for answering with it: with its value,
/// or with its side. The observation's other values are `level`.
struct Game {
    task: Task,
    agents: usize,
    teams: Vec<i64>,
    level: f32,
    /// What the cue is multiplied by for the best value.
    aim: f32,
    /// What the trainer's rewards are multiplied by.
    pay: f32,
    /// An episode's decisions.
    length: u64,
    /// Each agent's decisions and return in its episode, and its latest reward.
    episodes: Vec<(u64, f64, f32)>,
    generator: Generator,
    events: Vec<Event>,
}

impl Game {
    fn new(kind: Kind, agents: usize) -> Self {
        let mut space = ActionSpace::default();
        space.add("answer", kind, if kind == Kind::Discrete { 2 } else { 1 }).unwrap();
        Self {
            task: Task { layout: Layout::flat(2), space },
            agents,
            teams: vec![0; agents],
            level: 100.0,
            aim: 1.0,
            pay: 1.0,
            length: 1,
            episodes: vec![(0, 0.0, 0.0); agents],
            generator: random::seeded(7),
            events: Vec::new(),
        }
    }

    fn start(&self, recipe: &dyn Recipe) -> Trainer {
        Trainer::start(recipe, &self.task, None).unwrap()
    }

    fn reward(&self, cue: f32, answer: f32) -> f32 {
        match self.task.space.mask_size() {
            0 => 1.0 - (answer - (self.aim * cue).clamp(-1.0, 1.0)).abs(),
            _ => f32::from((answer == 1.0) == (cue > 0.0)),
        }
    }

    fn observation(&self, cue: f32) -> impl Iterator<Item = f32> + use<> {
        [cue].into_iter().chain(std::iter::repeat_n(self.level, self.task.layout.size() - 1))
    }

    /// Returns the mean reward.
    fn step(&mut self, trainer: &mut Trainer, pace: Pace) -> f32 {
        let (mut batch, mut actions, mut endings) = (Batch::default(), Vec::new(), Vec::new());
        for agent in 0..self.agents {
            batch.agents.push(agent);
            batch.teams.push(self.teams[agent]);
            batch.firsts.push(self.episodes[agent].0 == 0);
            batch.rewards.push(self.episodes[agent].2);
            let cue = self.generator.random_range(-1.0..1.0);
            batch.observations.extend(self.observation(cue));
        }
        batch.masks = vec![1; self.agents * self.task.space.mask_size()];
        trainer.agents = self.agents;
        trainer.tick();
        trainer.act(&batch, &mut actions).unwrap();
        let mut sum = 0.0;
        for (agent, answer) in actions.into_iter().enumerate() {
            let earned = self.reward(batch.observation(agent)[0], answer);
            let reward = earned * self.pay;
            let (length, total, _) = self.episodes[agent];
            let (length, episode_return) = (length + 1, total + f64::from(reward));
            self.episodes[agent] = (length % self.length, episode_return, reward);
            if length == self.length {
                self.episodes[agent].1 = 0.0;
                let (outcome, observation, left) = (Outcome::Ended, None, false);
                endings.push(Ending {
                    agent,
                    outcome,
                    reward,
                    share: 0.0,
                    observation,
                    episode_return,
                    length,
                    left,
                });
            }
            sum += earned;
        }
        trainer.end(&endings);
        self.events.extend(std::iter::from_fn(|| trainer.keep_up(pace, &NoNotes)));
        sum / self.agents as f32
    }

    /// Returns the mean reward.
    fn run(&mut self, trainer: &mut Trainer, rounds: usize) -> f32 {
        (0..rounds).map(|_| self.step(trainer, Pace::Wait)).sum::<f32>() / rounds as f32
    }

    /// The mean reward of the policy's best answers.
    fn score(&self, policy: &Policy) -> f32 {
        let cues = [-0.8, -0.5, -0.3, 0.3, 0.5, 0.8];
        let observations = &Vec::from_iter(cues.iter().flat_map(|cue| self.observation(*cue)));
        let (situation, mut answers) = (Situation { observations, masks: &[] }, Vec::new());
        policy.act(situation, &mut [], 0.0, &mut random::seeded(0), &mut answers).unwrap();
        cues.iter().zip(answers).map(|(cue, answer)| self.reward(*cue, answer)).sum::<f32>() / 6.0
    }
}

fn bytes_of(trainer: &Trainer) -> Vec<u8> {
    trainer.checkpoint(UserData::new()).unwrap().into_bytes().unwrap()
}

fn resumed(recipe: &dyn Recipe, bytes: &[u8]) -> Trainer {
    Trainer::resume(recipe, &mut Archive::from_bytes(bytes).unwrap(), true).unwrap()
}

fn figure(trainer: &Trainer, name: &str) -> f64 {
    trainer.metrics().into_iter().find(|figure| figure.0 == name).expect(name).1
}
