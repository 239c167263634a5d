use std::sync::Arc;

use parking_lot::Mutex;

use crate::evolution::{self, MAX_POPULATION, Method};
use crate::rl::network::{MAX_HIDDEN_UNITS, check_architecture};
use crate::rl::{Algorithm, Policy, Settings, Task};
use crate::{Result, ensure, within};

/// The fewest candidates when `population_size` is 0.
const USUAL_POPULATION: usize = 64;

#[derive(Clone, Debug)]
pub struct NeuroevolutionSettings {
    pub method: Method,
    pub population_size: usize,
    pub episodes_per_candidate: usize,
    pub sigma: f64,
    pub mutation_probability: f64,
    pub crossover_probability: f64,
    pub elite_fraction: f64,
    pub parent_fraction: f64,
    pub learning_rate: f64,
    pub net_arch: Vec<usize>,
    pub activation_fn: String,
    pub memory_size: usize,
    pub normalize_observations: bool,
}

impl Default for NeuroevolutionSettings {
    fn default() -> Self {
        let usual = evolution::Settings::default();
        Self {
            method: usual.method,
            population_size: 0,
            episodes_per_candidate: 1,
            sigma: usual.sigma,
            mutation_probability: usual.mutation_probability,
            crossover_probability: usual.crossover_probability,
            elite_fraction: usual.elite_fraction,
            parent_fraction: usual.parent_fraction,
            learning_rate: usual.learning_rate,
            net_arch: vec![16],
            activation_fn: "tanh".into(),
            memory_size: 0,
            normalize_observations: true,
        }
    }
}

impl NeuroevolutionSettings {
    pub(super) fn of_breeding(&self) -> evolution::Settings {
        evolution::Settings {
            method: self.method,
            sigma: self.sigma,
            mutation_probability: self.mutation_probability,
            crossover_probability: self.crossover_probability,
            elite_fraction: self.elite_fraction,
            parent_fraction: self.parent_fraction,
            learning_rate: self.learning_rate,
        }
    }

    pub(super) fn candidates(&self, agents: usize) -> usize {
        match self.population_size {
            0 => USUAL_POPULATION.next_multiple_of(agents).min(MAX_POPULATION),
            size => size,
        }
    }
}

impl Settings for NeuroevolutionSettings {
    const NAME: &'static str = "Neuroevolution";

    fn check(&self) -> Result<()> {
        within!(self,
            population_size: 0..=MAX_POPULATION, episodes_per_candidate: 1..=1000,
            memory_size: 0..=MAX_HIDDEN_UNITS,
        );
        ensure!(self.population_size != 1, "population_size is 1; it must be 0, or at least 2");
        self.of_breeding().check()?;
        check_architecture(&self.net_arch, &self.activation_fn)
    }

    fn start(
        shared: Arc<Mutex<Self>>,
        task: &Task,
        from: Option<&Policy>,
    ) -> Result<Box<dyn Algorithm>> {
        Ok(Box::new(super::Neuroevolution::new(shared, task, from)?))
    }
}
