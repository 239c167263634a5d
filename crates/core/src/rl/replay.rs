//! The latest transitions, to be drawn from at random.

use rand::RngExt;

use super::network::gathered;
use super::{MAX_EXPERIENCE, Policy};
use crate::Result;
use crate::limits::check_room;
use crate::random::Generator;
use crate::tensor::element_count;

pub struct Transition<'a> {
    pub observation: &'a [f32],
    pub action: &'a [f32],
    pub reward: f32,
    pub next_observation: &'a [f32],
    pub next_mask: &'a [u8],
    /// Whether the next state has no value. A time-out's has.
    pub is_terminal: bool,
}

/// Transitions, column by column.
#[derive(Default)]
pub struct Transitions {
    pub observations: Vec<f32>,
    pub actions: Vec<f32>,
    pub rewards: Vec<f32>,
    pub next_observations: Vec<f32>,
    pub next_masks: Vec<u8>,
    pub terminals: Vec<bool>,
}

impl Transitions {
    pub fn len(&self) -> usize {
        self.rewards.len()
    }

    /// Overwrites a row, or with `len()` appends one.
    pub fn put(&mut self, row: usize, transition: &Transition) {
        fn put<T: Copy>(column: &mut Vec<T>, row: usize, values: &[T]) {
            match column.get_mut(row * values.len()..(row + 1) * values.len()) {
                Some(place) => place.copy_from_slice(values),
                None => column.extend_from_slice(values),
            }
        }
        put(&mut self.observations, row, transition.observation);
        put(&mut self.actions, row, transition.action);
        put(&mut self.rewards, row, &[transition.reward]);
        put(&mut self.next_observations, row, transition.next_observation);
        put(&mut self.next_masks, row, transition.next_mask);
        put(&mut self.terminals, row, &[transition.is_terminal]);
    }

    pub fn get(&self, row: usize) -> Transition<'_> {
        use super::experience::row_of;
        Transition {
            observation: row_of(&self.observations, self.len(), row),
            action: row_of(&self.actions, self.len(), row),
            reward: self.rewards[row],
            next_observation: row_of(&self.next_observations, self.len(), row),
            next_mask: row_of(&self.next_masks, self.len(), row),
            is_terminal: self.terminals[row],
        }
    }
}

#[derive(Default)]
pub struct Replay {
    pub stored: Transitions,
    /// The row to write next: the oldest, once it is full.
    next: usize,
}

impl Replay {
    pub fn push(&mut self, transition: &Transition, capacity: usize) {
        let width = 2 * transition.observation.len()
            + transition.action.len()
            + transition.next_mask.len()
            + 2;
        if self.next >= capacity.min(MAX_EXPERIENCE / width) {
            self.next = 0;
        }
        self.stored.put(self.next, transition);
        self.next += 1;
    }

    /// `count` of its first `capacity` rows, with observations scaled for `policy`.
    pub fn sample(
        &self,
        count: usize,
        capacity: usize,
        policy: &Policy,
        generator: &mut Generator,
    ) -> Result<Transitions> {
        let (stored, size) = (&self.stored, policy.observation_size);
        let values = element_count(&[count, 2 * size + policy.space.output_size()]);
        check_room(size_of::<f32>() * values.map_err(|error| error.within("batch_size"))?)?;
        let rows: Vec<_> =
            (0..count).map(|_| generator.random_range(0..stored.len().min(capacity))).collect();
        let mut sample = Transitions {
            observations: gathered(&stored.observations, size, &rows),
            actions: gathered(&stored.actions, policy.space.action_size(), &rows),
            rewards: gathered(&stored.rewards, 1, &rows),
            next_observations: gathered(&stored.next_observations, size, &rows),
            next_masks: gathered(&stored.next_masks, policy.space.mask_size(), &rows),
            terminals: gathered(&stored.terminals, 1, &rows),
        };
        if let Some(scaling) = &policy.scaling {
            scaling.scale(&mut sample.observations);
            scaling.scale(&mut sample.next_observations);
        }
        Ok(sample)
    }
}
