//! Plays a policy for many agents, each with a memory of its own.

use super::distribution::draw_uniformly;
use super::experience::{row_of, slot};
use super::{ActionSpace, Batch, Policy};
use crate::Result;
use crate::random::{self, Generator};

#[derive(Default)]
pub struct Player {
    memories: Vec<Vec<f32>>,
    /// Forked at the first draw, so that `Noggin.seed` may come after the player is made.
    generator: Option<Generator>,
}

impl Player {
    /// A temperature of 0 gives the best actions.
    pub fn act(
        &mut self,
        policy: &Policy,
        batch: &Batch,
        temperature: f32,
        actions: &mut Vec<f32>,
    ) -> Result<()> {
        let mut generator = match temperature > 0.0 {
            true => self.generator.take().unwrap_or_else(random::fork),
            false => random::seeded(0),
        };
        let result = self.remembering(batch, policy.memory_size(), |memory| {
            policy.act(batch.situation(), memory, temperature, &mut generator, actions)
        });
        if temperature > 0.0 {
            self.generator = Some(generator);
        }
        result
    }

    /// Draws every allowed action alike.
    pub fn act_randomly(&mut self, space: &ActionSpace, batch: &Batch, actions: &mut Vec<f32>) {
        let generator = self.generator.get_or_insert_with(random::fork);
        actions.clear();
        (0..batch.len()).for_each(|row| draw_uniformly(space, batch.mask(row), generator, actions));
    }

    /// Clears all memories.
    pub fn forget(&mut self) {
        self.memories.clear();
    }

    /// Lends the batch's memories, row by row. Each starts empty with its agent's episode.
    pub(super) fn remembering(
        &mut self,
        batch: &Batch,
        size: usize,
        advance: impl FnOnce(&mut [f32]) -> Result<()>,
    ) -> Result<()> {
        if size == 0 {
            self.memories.clear();
            return advance(&mut []);
        }
        let mut rows = Vec::with_capacity(batch.len() * size);
        for (&agent, &is_first) in batch.agents.iter().zip(&batch.firsts) {
            let memory = slot(&mut self.memories, agent);
            if is_first || memory.len() != size {
                *memory = vec![0.0; size];
            }
            rows.extend_from_slice(memory);
        }
        advance(&mut rows)?;
        for (row, &agent) in batch.agents.iter().enumerate() {
            self.memories[agent].copy_from_slice(row_of(&rows, batch.len(), row));
        }
        Ok(())
    }
}
