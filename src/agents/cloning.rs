use godot::prelude::*;
use noggin_core::nn::fit::Metrics;
use noggin_core::{Error, Result, bail, ensure, error};
use noggin_rl::cloning::{CloningSettings, Examples};
use noggin_rl::demonstrations;
use parking_lot::Mutex;

use super::lists::settings_with_lists;
use super::policy::AgentPolicy;
use super::space::ActionSpace;
use crate::debugger::{Kind, Run};
use crate::lent::Lent;
use crate::report::{Invalid, attempt};
use crate::settings::{HasSettings, class_with_settings};
use crate::{convert, files};

class_with_settings! {
    /// Trains a policy to act as the demonstrations do.
    ///
    /// ```gdscript
    /// var cloning := BehaviorCloning.create(ActionSpace.create(2, [3]))
    /// var policy := cloning.fit(["user://laps.json"])
    /// policy.save("user://driver.safetensors")
    /// ```
    #[derive(GodotClass)]
    #[class(tool, init)]
    pub struct BehaviorCloning {
        /// The latest fit's figures, as [method ModelTrainer.fit] returns them. `accuracy` is
        /// the share of discrete choices that match the demonstrations.
        #[var(get, no_set)]
        history: PhantomVar<VarDictionary>,

        space: Option<noggin_rl::ActionSpace>,
        is_invalid: bool,
        settings: Mutex<CloningSettings>,
        lent_sizes: Lent,
        epochs_done: Mutex<Vec<Metrics>>,
        base: Base<RefCounted>,
    }
    settings [NONE] {
        /// The passes over the demonstrations, at most.
        epochs: i64,
        /// The decisions in one gradient step.
        batch_size: i64,
        /// Adam's step size.
        learning_rate: f64,
        /// The share of the decisions, drawn at random, that is measured but never trained on.
        validation_fraction: f64,
        /// Above 0, training ends after this many epochs without a better loss, with the best weights.
        /// The validation loss counts, if there is one.
        patience: i64,
        /// The sizes of the hidden layers.
        net_arch: PackedInt32Array in network,
        /// The hidden layers' activation, named as for [method Sequential.mlp].
        activation_fn: GString in network,
        /// Whether the policy standardizes observations by the demonstrations' mean and variance.
        normalize_observations: bool in network,
        /// How many of its latest observations a new policy sees at once. With 2 or more, it can tell
        /// how things move.
        n_stack: i64 in network,
        /// Where training runs, as for [member ModelTrainer.device]. The policy is on the CPU afterwards.
        device: GString,
    }
}

settings_with_lists!(BehaviorCloning, CloningSettings, CloningSettings::check);

#[godot_api]
impl BehaviorCloning {
    /// Makes one for demonstrations of these actions, which their files do not describe.
    #[func]
    fn create(action_space: Variant) -> Gd<Self> {
        attempt("BehaviorCloning.create", || {
            let space = convert::object::<ActionSpace>(&action_space)?.bind().space()?;
            space.check_usable()?;
            let mut cloning = Self::new_gd();
            cloning.bind_mut().space = Some(space);
            Ok(cloning)
        })
    }

    /// Returns false if the call that made this object failed.
    #[func]
    fn is_valid(&self) -> bool {
        !self.is_invalid
    }

    /// Returns a new policy, trained on one demonstration file or on a list of them. It
    /// may be called from any thread.
    #[func]
    fn fit(&self, paths: Variant) -> Gd<AgentPolicy> {
        attempt("BehaviorCloning.fit", || {
            let (settings, mut epochs) = (self.settings()?, Vec::new());
            let examples = self.examples(&paths)?;
            let run = Run::of(Kind::BehaviorCloning, self.base().instance_id());
            let policy = examples.fit(&settings, |epoch| {
                run.inspect(|run| run.report(None, crate::training::named(&epoch)));
                epochs.push(epoch);
            })?;
            *self.epochs_done.lock() = epochs;
            Ok(AgentPolicy::wrap(policy))
        })
    }

    #[func]
    fn get_history(&self) -> VarDictionary {
        let mut history = VarDictionary::new();
        for (name, value) in self.epochs_done.lock().iter().flat_map(crate::training::named) {
            history.get_or_insert(name, &VarArray::new()).to::<VarArray>().push(value);
        }
        history.into_read_only()
    }
}

impl Invalid for BehaviorCloning {
    fn invalid() -> Gd<Self> {
        let mut cloning = Self::new_gd();
        cloning.bind_mut().is_invalid = true;
        cloning
    }
}

fn paths_of(value: &Variant) -> Result<Vec<GString>> {
    let path = |entry: Variant| match entry.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => Ok(entry.stringify()),
        _ => Err(error!("got {}; give a path, or a list of paths", convert::describe(&entry))),
    };
    match value.get_type() {
        VariantType::PACKED_STRING_ARRAY => Ok(value.to::<PackedStringArray>().to_vec()),
        VariantType::ARRAY => convert::list(value, "paths")?.iter_shared().map(path).collect(),
        _ => Ok(vec![path(value.clone())?]),
    }
}

impl BehaviorCloning {
    fn examples(&self, paths: &Variant) -> Result<Examples> {
        let mut examples = match &self.space {
            Some(space) => Examples::new(space.clone()),
            None if self.is_invalid => return Err(Error::reported()),
            None => bail!("it has no action space; make one with BehaviorCloning.create"),
        };
        let paths = paths_of(paths)?;
        ensure!(!paths.is_empty(), "got no path; give at least one demonstration file");
        for path in &paths {
            files::load(path, &["json"], |_, bytes| examples.add(demonstrations::decode(bytes)?))?;
        }
        Ok(examples)
    }
}
