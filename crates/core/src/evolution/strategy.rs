//! An evolution strategy with mirrored samples and ranked fitness (Salimans et al. 2017,
//! arXiv:1703.03864), whose mean follows Adam.

use super::{Genome, compare, noise, ranking};
use crate::random::Generator;

const DECAYS: [f32; 2] = [0.9, 0.999];

/// Pairs on opposite sides of `mean` and, to fill an odd size, the mean itself.
pub fn sample(mean: &[f32], size: usize, sigma: f64, generator: &mut Generator) -> Vec<Genome> {
    let pair = |_| {
        let offsets = mean.iter().map(|centre| (centre, noise(generator, sigma)));
        let pair: (Genome, Genome) = offsets.map(|(centre, by)| (centre + by, centre - by)).unzip();
        [pair.0, pair.1]
    };
    (0..size / 2).flat_map(pair).chain([mean.to_vec()]).take(size).collect()
}

/// From 0 for the least fit to under 1. Equals share one, so a tie pulls nowhere.
fn utilities(fitness: &[f64]) -> Vec<f32> {
    let (mut utilities, mut left) = (vec![0.0; fitness.len()], fitness.len());
    for equals in ranking(fitness).chunk_by(|a, b| compare(fitness[*a], fitness[*b]).is_eq()) {
        left -= equals.len();
        let middle = left as f32 + (equals.len() - 1) as f32 / 2.0;
        equals.iter().for_each(|index| utilities[*index] = middle / fitness.len() as f32);
    }
    utilities
}

/// Up to a factor, which Adam does not see.
pub fn gradient(candidates: &[Genome], fitness: &[f64]) -> Vec<f32> {
    let mut gradient = vec![0.0; candidates[0].len()];
    for (pair, utility) in candidates.chunks_exact(2).zip(utilities(fitness).chunks_exact(2)) {
        for ((sum, plus), minus) in gradient.iter_mut().zip(&pair[0]).zip(&pair[1]) {
            *sum += (utility[0] - utility[1]) * (plus - minus);
        }
    }
    gradient
}

#[derive(Clone, Default)]
pub struct Momentum {
    pub steps: u64,
    /// Each weight's running gradient and its square; empty before the first step.
    pub moments: Vec<[f32; 2]>,
}

impl Momentum {
    pub fn ascend(&mut self, mean: &mut [f32], gradient: &[f32], learning_rate: f64) {
        // Momentum alone would carry the mean off a plateau where every candidate succeeds.
        if gradient.iter().all(|slope| *slope == 0.0) {
            return;
        }
        self.steps += 1;
        self.moments.resize(mean.len(), [0.0; 2]);
        let seen = DECAYS.map(|decay| 1.0 - libm::powf(decay, self.steps as f32));
        for ((weight, [first, second]), slope) in
            mean.iter_mut().zip(&mut self.moments).zip(gradient)
        {
            *first += (1.0 - DECAYS[0]) * (slope - *first);
            *second += (1.0 - DECAYS[1]) * (slope * slope - *second);
            *weight +=
                learning_rate as f32 * (*first / seen[0]) / ((*second / seen[1]).sqrt() + 1e-8);
        }
    }
}

#[test]
fn equal_fitness_shares_a_utility_and_nan_has_the_least() {
    assert_eq!(utilities(&[5.0, f64::NAN, 9.0, 5.0]), [0.375, 0.0, 0.75, 0.375]);
}
