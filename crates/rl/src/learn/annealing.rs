//! Lowers the learning rate as training nears its end, so that the final policy has settled.

use serde::{Deserialize, Serialize};

use super::Clock;

/// The least share of the learning rate.
const FLOOR: f64 = 0.05;

/// From where `total_steps` was last changed to there. So training that is extended again and again
/// has the full rate for the first half of each extension. Checkpoints hold these names.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Stretch {
    start: u64,
    end: u64,
}

impl Stretch {
    /// The share of the learning rate for the decisions that are collected by now.
    pub fn share(&mut self, clock: &Clock) -> f64 {
        let step = clock.steps.saturating_sub(clock.decisions as u64);
        if self.end != clock.total_steps {
            *self = Self { start: step, end: clock.total_steps };
        }
        if self.end <= self.start {
            return 1.0;
        }
        let left = self.end.saturating_sub(step) as f64 / (self.end - self.start) as f64;
        (2.0 * left).clamp(FLOOR, 1.0)
    }
}

#[test]
fn the_rate_falls_over_the_second_half_of_each_stretch_and_never_in_endless_training() {
    let mut stretch = Stretch::default();
    let mut share = |(step, total_steps): (u64, u64)| {
        let (steps, decisions) = (step + 10, 10);
        stretch.share(&Clock { steps, total_steps, agents: 1, decisions, completed: decisions })
    };
    let first = [0, 500, 750, 990].map(|step| (step, 1000));
    assert_eq!(first.map(&mut share), [1.0, 1.0, 0.5, FLOOR]);
    let extended = [1000, 1040, 1060].map(|step| (step, 1080));
    assert_eq!(extended.map(&mut share), [1.0, 1.0, 0.5]);
    assert_eq!([(1080, 0), (1 << 40, 0)].map(&mut share), [1.0; 2]);
}
