//! Which candidates of a generation have still to play, and what the others scored.

use std::collections::VecDeque;

use crate::evolution::Generation;

pub struct Trials {
    pub generation: Generation,
    /// A candidate's index for each episode that no agent has taken on.
    waiting: VecDeque<usize>,
    episodes: usize,
    scored: usize,
    /// Each candidate's mean return, once all are in.
    pub fitness: Vec<f64>,
}

impl Trials {
    pub fn new(generation: Generation, episodes: usize) -> Self {
        let size = generation.candidates.len();
        let waiting = (0..size).cycle().take(size * episodes).collect();
        Self { generation, waiting, episodes, scored: 0, fitness: vec![0.0; size] }
    }

    pub fn take(&mut self) -> Option<usize> {
        self.waiting.pop_front()
    }

    /// For an episode whose return will never be known.
    pub fn give_back(&mut self, candidate: usize) {
        self.waiting.push_front(candidate);
    }

    pub fn score(&mut self, candidate: usize, episode_return: f64) {
        self.fitness[candidate] += episode_return / self.episodes as f64;
        self.scored += 1;
    }

    pub fn progress(&self) -> f64 {
        self.scored as f64 / (self.fitness.len() * self.episodes) as f64
    }
}
