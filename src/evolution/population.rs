use godot::prelude::*;
use noggin_core::evolution::{self, Generation, Genome, Lineage, Method, Settings};
use noggin_core::nn::Module;
use noggin_core::random::{self, Generator};
use noggin_core::{Error, Result, bail, ensure, error};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::convert;
use crate::debugger::{Kind, Run};
use crate::properties::shared_setters;
use crate::report::{Invalid, attempt};
use crate::sequential::Sequential;

struct State {
    /// Lends its layers to the candidates.
    template: Module,
    size: usize,
    lineage: Lineage,
    generator: Generator,
    asked: Option<Generation>,
    best: Option<(f64, Genome)>,
    /// The objects that were handed out for `asked` and `best`.
    models: Option<Array<Gd<Sequential>>>,
    best_model: Option<Gd<Sequential>>,
}

/// Runs script layers' code, so no lock may be held.
fn model_of(template: &Module, genome: &[f32]) -> Result<Gd<Sequential>> {
    let module = template.duplicate()?;
    module.set_flat_parameters(genome)?;
    Ok(Sequential::wrap(module))
}

macro_rules! population_class {
    ($($(#[doc = $doc:tt])* $field:ident,)*) => { pastey::paste! {
        /// Evolves the weights of any [Sequential], in generations that the game runs.
        ///
        /// ```gdscript
        /// var population := ModelPopulation.create(Sequential.mlp([1, 8, 1], "tanh"), 64)
        /// for generation in 50:
        ///     var fitness := PackedFloat32Array()
        ///     for model in population.ask():
        ///         fitness.append(-absf(model.predict([0.5])[0] - 2.0))
        ///     population.tell(fitness)
        /// print(population.best.predict([0.5]))
        /// ```
        #[derive(GodotClass)]
        #[class(tool, init)]
        pub struct ModelPopulation {
            /// [constant GENETIC] or [constant STRATEGY]. Like every setting, it applies from the
            /// next generation.
            #[var(get, set = method, hint = ENUM, hint_string = "Genetic,Strategy")]
            method: PhantomVar<i64>,
            $($(#[doc = $doc])*
            #[var(get, set = $field)]
            $field: PhantomVar<f64>,)*
            /// The fittest candidate of all generations so far; invalid until there is one.
            #[var(get, no_set)]
            best: PhantomVar<Option<Gd<Sequential>>>,
            /// The fitness of [member best]; `NAN` until there is one.
            #[var(get, no_set)]
            best_fitness: PhantomVar<f64>,
            /// How many generations have been judged.
            #[var(get, no_set)]
            generation: PhantomVar<i64>,
            /// The number of candidates in a generation.
            #[var(get, no_set)]
            size: PhantomVar<i64>,

            settings: Mutex<Settings>,
            state: Mutex<Option<State>>,
            is_invalid: bool,
            base: Base<RefCounted>,
        }

        shared_setters!(ModelPopulation { method: i64, $($field: f64),* });

        #[godot_api]
        impl ModelPopulation {
            /// A genetic algorithm: the fittest stay unchanged, and the rest are mutated children
            /// of the fitter ones.
            #[constant]
            const GENETIC: i32 = Method::Genetic as i32;
            /// An evolution strategy: candidates are mirrored pairs around one mean, which moves
            /// towards the fitter side of each pair.
            #[constant]
            const STRATEGY: i32 = Method::Strategy as i32;

            #[func]
            fn get_method(&self) -> i64 {
                self.settings.lock().method as i64
            }

            #[func]
            fn set_method(&self, method: i64) {
                attempt("ModelPopulation.method", || {
                    Method::numbered(method).map(|method| self.settings.lock().method = method)
                });
            }

            $(#[func]
            fn [<get_ $field>](&self) -> f64 {
                self.settings.lock().$field
            }

            #[func]
            fn [<set_ $field>](&self, value: f64) {
                attempt(concat!("ModelPopulation.", stringify!($field)), || {
                    let mut settings = self.settings.lock();
                    let changed = Settings { $field: value, ..*settings };
                    changed.check().map(|()| *settings = changed)
                });
            })*

            #[func]
            fn get_best(&self) -> Option<Gd<Sequential>> {
                Some(attempt("ModelPopulation.best", || self.best_model()))
            }

            #[func]
            fn get_best_fitness(&self) -> f64 {
                self.state().ok().and_then(|state| Some(state.best.as_ref()?.0)).unwrap_or(f64::NAN)
            }

            #[func]
            fn get_generation(&self) -> i64 {
                self.state().map_or(0, |state| state.lineage.generation() as i64)
            }

            #[func]
            fn get_size(&self) -> i64 {
                self.state().map_or(0, |state| state.size as i64)
            }

            /// Makes a population of `size` that descends from a copy of `model`.
            #[func]
            fn create(model: Variant, size: i64) -> Gd<Self> {
                attempt("ModelPopulation.create", || Self::descending_from(&model, size))
            }

            /// Returns false if the call that made this population failed.
            #[func]
            fn is_valid(&self) -> bool {
                !self.is_invalid
            }

            /// Returns this generation's candidates: the same ones until [method tell]. They are
            /// yours to keep, and changing one does not change its children.
            #[func]
            fn ask(&self) -> Array<Gd<Sequential>> {
                attempt("ModelPopulation.ask", || self.candidates())
            }

            /// Ends the generation. `fitness` has a number for each candidate, in the order of
            /// [method ask]. Higher is better, only the order counts, and `NAN` ranks last.
            #[func]
            fn tell(&self, fitness: Variant) {
                attempt("ModelPopulation.tell", || self.judge(&fitness));
            }
        }
    }};
}

population_class! {
    /// The standard deviation of the noise that is added to a weight.
    sigma,
    /// [constant GENETIC]: the chance that a child's weight is mutated.
    mutation_probability,
    /// [constant GENETIC]: the chance that a child has two parents.
    crossover_probability,
    /// [constant GENETIC]: the share that stays unchanged; at least one candidate unless it is 0.
    elite_fraction,
    /// [constant GENETIC]: the share that has children.
    parent_fraction,
    /// [constant STRATEGY]: about how far a weight of the mean moves in one generation, at most.
    learning_rate,
}

impl Invalid for ModelPopulation {
    fn invalid() -> Gd<Self> {
        let mut population = Self::new_gd();
        population.bind_mut().is_invalid = true;
        population
    }
}

impl ModelPopulation {
    fn descending_from(model: &Variant, size: i64) -> Result<Gd<Self>> {
        let template = convert::object::<Sequential>(model)?.bind().module()?.duplicate()?;
        let (lineage, size) =
            (Lineage::new(template.flat_parameters()?)?, convert::count("size", size)?);
        evolution::check_size(size, lineage.leader().len())?;
        let population = Self::new_gd();
        *population.bind().state.lock() = Some(State {
            template,
            size,
            lineage,
            generator: random::fork(),
            asked: None,
            best: None,
            models: None,
            best_model: None,
        });
        Ok(population)
    }

    fn state(&self) -> Result<MappedMutexGuard<'_, State>> {
        MutexGuard::try_map(self.state.lock(), Option::as_mut).map_err(|_| match self.is_invalid {
            true => Error::reported(),
            false => error!("this population has no model; make one with ModelPopulation.create"),
        })
    }

    fn candidates(&self) -> Result<Array<Gd<Sequential>>> {
        let (settings, mut state) = (*self.settings.lock(), self.state()?);
        if let Some(models) = &state.models {
            return Ok(models.clone());
        }
        let State { template, size, lineage, generator, .. } = &mut *state;
        let (template, generation) =
            (template.clone(), lineage.breed(*size, &settings, generator)?);
        drop(state);
        let models = generation.candidates.iter().map(|genome| model_of(&template, genome));
        let models = models.collect::<Result<Array<_>>>()?.into_read_only();
        // Another thread may have asked meanwhile.
        let mut state = self.state()?;
        state.asked.get_or_insert(generation);
        Ok(state.models.get_or_insert_with(|| models.clone()).clone())
    }

    fn judge(&self, fitness: &Variant) -> Result<()> {
        let numbers = convert::exact(fitness)?;
        ensure!(
            numbers.rank() == 1,
            "got shape {:?}; give a flat array of numbers",
            numbers.shape()
        );
        let numbers = numbers.flat::<f64>()?;
        let (fitness, settings) = (numbers.values::<f64>(), *self.settings.lock());
        let mut guard = self.state()?;
        let state = &mut *guard;
        let Some(asked) = &state.asked else {
            bail!("no candidates wait for their fitness; call ask() first");
        };
        state.lineage.advance(asked, fitness, &settings)?;
        let fittest = evolution::ranking(fitness)[0];
        if let Some(run) = Run::of(Kind::ModelPopulation, self.base().instance_id()) {
            let known = fitness.iter().filter(|number| number.is_finite());
            let mean = known.clone().sum::<f64>() / known.count() as f64;
            run.report(None, [("best_fitness", fitness[fittest]), ("mean_fitness", mean)]);
        }
        let mut outdone = None;
        if fitness[fittest] >= state.best.as_ref().map_or(f64::NEG_INFINITY, |best| best.0) {
            state.best = Some((fitness[fittest], asked.candidates[fittest].clone()));
            outdone = state.best_model.take();
        }
        state.asked = None;
        let judged = state.models.take();
        // After the lock is free, since a script's layer may run code as it is freed.
        drop(guard);
        drop((judged, outdone));
        Ok(())
    }

    fn best_model(&self) -> Result<Gd<Sequential>> {
        let state = self.state().map_err(|_| Error::reported())?;
        if let Some(model) = &state.best_model {
            return Ok(model.clone());
        }
        let (_, genome) = state.best.clone().ok_or_else(Error::reported)?;
        let template = state.template.clone();
        drop(state);
        let model = model_of(&template, &genome)?;
        let mut state = self.state()?;
        if state.best.as_ref().is_some_and(|best| best.1 == genome) {
            state.best_model.get_or_insert_with(|| model.clone());
        }
        Ok(model)
    }
}
