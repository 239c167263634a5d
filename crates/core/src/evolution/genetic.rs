//! A genetic algorithm: elites, truncation selection, uniform crossover and Gaussian mutation.

use rand::RngExt;

use super::{Genome, Settings, noise};
use crate::random::Generator;

/// `ancestors` has the fittest first. The elites come first in the result, unchanged.
pub fn breed(
    ancestors: &[Genome],
    size: usize,
    settings: &Settings,
    generator: &mut Generator,
) -> Vec<Genome> {
    let parents = &ancestors[..settings.parents(size).min(ancestors.len())];
    let children = std::iter::repeat_with(|| child(parents, settings, generator));
    ancestors.iter().take(settings.elites(size)).cloned().chain(children).take(size).collect()
}

fn child(parents: &[Genome], settings: &Settings, generator: &mut Generator) -> Genome {
    let mut child = parents[generator.random_range(..parents.len())].clone();
    if generator.random_bool(settings.crossover_probability) {
        let other = &parents[generator.random_range(..parents.len())];
        for (own, other) in child.iter_mut().zip(other) {
            *own = if generator.random() { *own } else { *other };
        }
    }
    for weight in &mut child {
        if generator.random_bool(settings.mutation_probability) {
            *weight += noise(generator, settings.sigma);
        }
    }
    child
}
