//! The algorithms, as resources that hold their settings.

use std::sync::Arc;

use godot::prelude::*;
use noggin_core::{Result, bail};
use noggin_rl::Recipe;
use noggin_rl::dqn::DqnSettings;
use noggin_rl::ppo::PpoSettings;
use noggin_rl::sac::SacSettings;

use super::neuroevolution::Neuroevolution;
use crate::convert;

/// A resource whose settings a running trainer shares.
macro_rules! algorithm_class {
    ($(#[doc = $doc:tt])* $Class:ident($Settings:ty $(, $paths:ident)?) $settings:tt) => {
        $crate::settings::class_with_settings! {
            $(#[doc = $doc])*
            #[derive(GodotClass)]
            #[class(tool, init, base = Resource)]
            pub struct $Class {
                pub settings: std::sync::Arc<parking_lot::Mutex<$Settings>>,
                pub(super) lent_sizes: $crate::lent::Lent,
                $(pub(super) $paths: $crate::lent::Lent,)?
            }
            settings [STORAGE, EDITOR] $settings
        }

        #[godot_api]
        impl $Class {}

        $crate::agents::lists::settings_with_lists!($Class, $Settings, noggin_rl::Settings::check $(, $paths)?);
    };
}
pub(super) use algorithm_class;

algorithm_class! {
    /// Proximal policy optimization: the algorithm to try first, for any actions.
    ///
    /// Edits apply at the next update. Those that shape the networks apply to a new policy only.
    ///
    /// ```gdscript
    /// var ppo := PPO.new()
    /// ppo.ent_coef = 0.01
    /// ppo.net_arch = [128, 128]
    /// $PolicyTrainer.algorithm = ppo
    /// ```
    PPO(PpoSettings, lent_paths) {
        /// Adam's step size.
        #[export(range = (0.0, 0.01, 0.000001, or_greater))]
        learning_rate: f64,
        /// Whether the step size falls over the second half of [member PolicyTrainer.total_steps],
        /// so that the policy settles.
        anneal_lr: bool,
        /// The decisions per agent from one update to the next. 0 shares 2048 among the agents,
        /// with at least 16 each, and where it can, also learns from the three updates before.
        n_steps: i64,
        /// The decisions in one gradient step. 0 is 64, or 128 if earlier decisions are reused.
        batch_size: i64,
        /// The passes over an update's decisions.
        n_epochs: i64,
        /// What a reward is worth one decision earlier.
        #[export(range = (0.0, 1.0, 0.0001))]
        gamma: f64,
        /// How far advantages rely on real rewards (1) instead of the critic (0).
        gae_lambda: f64,
        /// How far one update may move an action's probability, as a share.
        clip_range: f64,
        /// Whether each batch's advantages are standardized.
        normalize_advantage: bool,
        /// The bonus for keeping options open. Try 0.01 if agents settle on a habit too early.
        #[export(range = (0.0, 0.1, 0.0001, or_greater))]
        ent_coef: f64,
        /// The weight of the critic's loss.
        vf_coef: f64,
        /// The longest gradient; 0 is no limit.
        max_grad_norm: f64,
        /// An update ends early once the policy has moved 1.5 times this far; 0 is no limit.
        target_kl: f64,
        /// The sizes of the hidden layers, of the actor and of the critic.
        #[export]
        net_arch: PackedInt32Array in network,
        /// The activation of the actor's hidden layers, named as for [method Sequential.mlp].
        activation_fn: GString in network,
        /// The logarithm of the spread of continuous actions at first.
        log_std_init: f64,
        /// Whether a new policy standardizes observations by their running mean and variance.
        normalize_observations: bool in network,
        /// How many of its latest observations a new policy sees at once. With 2 or more, it can tell
        /// how things move.
        n_stack: i64 in network,
        /// Whether the critic learns standardized returns, so that the rewards' size does not matter.
        normalize_rewards: bool,
        /// Above 0, a new policy gets a GRU of this size, which clears at each episode's end.
        memory_size: i64 in network,
        /// The decisions that memory is trained through at once.
        sequence_length: i64,
        /// The weight of a reward for seeing what is new, for games whose own reward is seldom found
        /// by chance. At 1 it counts as much as the game's rewards, whatever their size. Try 0.1.
        #[export(range = (0.0, 1.0, 0.001, or_greater))]
        curiosity: f64,
        /// The weight of a reward for acting like the [member demonstrations]. Try 0.1.
        #[export(range = (0.0, 1.0, 0.001, or_greater))]
        imitation: f64,
        /// The paths of files from a [DemonstrationRecorder], for [member imitation].
        demonstrations: PackedStringArray [TYPE_STRING "4/13:*.json"],
        /// Whether one `team` learns while the others play past versions of the policy.
        self_play: bool in league,
        /// The past versions that self-play keeps.
        pool_size: i64 in league,
        /// The steps from one past version to the next.
        snapshot_interval: i64 in league,
        /// The share of an opponent's episodes in which it plays the latest policy.
        latest_opponent_ratio: f64 in league,
        /// The share of an opponent's actions that are random. These show the learner positions
        /// that its own habits would never lead to.
        opponent_exploration: f64 in league,
        /// Whether teams take turns to learn, one update each, so that the policy knows every side.
        /// If not, the lowest `team` learns.
        swap_teams: bool in league,
    }
}

algorithm_class! {
    /// Soft actor-critic, for continuous actions. It needs fewer steps than [PPO], and more time
    /// for each.
    ///
    /// Edits apply at the next update. Those that shape the networks apply to a new policy only.
    ///
    /// ```gdscript
    /// var sac := SAC.new()
    /// sac.learning_starts = 500
    /// $PolicyTrainer.algorithm = sac
    /// ```
    SAC(SacSettings) {
        /// Adam's step size.
        #[export(range = (0.0, 0.01, 0.000001, or_greater))]
        learning_rate: f64,
        /// Whether the step size falls over the second half of [member PolicyTrainer.total_steps],
        /// so that the policy settles.
        anneal_lr: bool,
        /// The latest decisions that are kept to learn from.
        buffer_size: i64 in schedule,
        /// The decisions before the first update. A new policy takes them at random, and then ever
        /// fewer over the first fifth of training, or 10,000 steps if that is less.
        learning_starts: i64 in schedule,
        /// The decisions in one gradient step.
        batch_size: i64 in schedule,
        /// How far the target critics follow the critics in each gradient step.
        #[export(range = (0.0, 1.0, 0.0001))]
        tau: f64,
        /// What a reward is worth one decision earlier.
        #[export(range = (0.0, 1.0, 0.0001))]
        gamma: f64,
        /// The decisions per agent from one update to the next. 0 is 8, or 1 if
        /// [member gradient_steps] is above 0.
        train_freq: i64 in schedule,
        /// The gradient steps in one update. -1 is one per decision. 0 is one per decision with up
        /// to 8 agents, 8 per round of all agents with up to 64, and one per 8 decisions with more.
        gradient_steps: i64 in schedule,
        /// The bonus for keeping options open. 0 tunes it to reach [member target_entropy].
        ent_coef: f64,
        /// The entropy that tuning aims for, per continuous value.
        target_entropy: f64,
        /// The sizes of the hidden layers, of the actor and of each critic.
        #[export]
        net_arch: PackedInt32Array in network,
        /// The hidden layers' activation, named as for [method Sequential.mlp].
        activation_fn: GString in network,
        /// Whether a new policy standardizes observations by their running mean and variance.
        normalize_observations: bool in network,
        /// How many of its latest observations a new policy sees at once. With 2 or more, it can tell
        /// how things move.
        n_stack: i64 in network,
    }
}

algorithm_class! {
    /// Double deep Q-learning, for one discrete choice.
    ///
    /// Edits apply at the next update. Those that shape the network apply to a new policy only.
    ///
    /// ```gdscript
    /// var dqn := DQN.new()
    /// dqn.exploration_final_eps = 0.02
    /// $PolicyTrainer.algorithm = dqn
    /// ```
    DQN(DqnSettings) {
        /// Adam's step size.
        #[export(range = (0.0, 0.01, 0.000001, or_greater))]
        learning_rate: f64,
        /// Whether the step size falls over the second half of [member PolicyTrainer.total_steps],
        /// so that the policy settles.
        anneal_lr: bool,
        /// The latest decisions that are kept to learn from.
        buffer_size: i64 in schedule,
        /// The decisions before the first update. A new policy takes them at random.
        learning_starts: i64 in schedule,
        /// The decisions in one gradient step.
        batch_size: i64 in schedule,
        /// How far the target network moves to the trained one each time.
        #[export(range = (0.0, 1.0, 0.0001))]
        tau: f64,
        /// What a reward is worth one decision earlier.
        #[export(range = (0.0, 1.0, 0.0001))]
        gamma: f64,
        /// The decisions per agent from one update to the next. 0 is 8, or 1 if
        /// [member gradient_steps] is above 0.
        train_freq: i64 in schedule,
        /// The gradient steps in one update. -1 is one per decision, and 0 one per four.
        gradient_steps: i64 in schedule,
        /// The decisions, summed over agents, between moves of the target network. It moves at most once
        /// for every `train_freq` decisions of each agent.
        target_update_interval: i64,
        /// The share of [member PolicyTrainer.total_steps] over which exploration falls; of 100,000
        /// steps if training is endless.
        exploration_fraction: f64,
        /// The share of random actions at first. While it falls, each is held for some decisions,
        /// unless most decisions earn something else than the one before.
        exploration_initial_eps: f64,
        /// The share of random actions in the end.
        exploration_final_eps: f64,
        /// The longest gradient; 0 is no limit.
        max_grad_norm: f64,
        /// The sizes of the hidden layers.
        #[export]
        net_arch: PackedInt32Array in network,
        /// The hidden layers' activation, named as for [method Sequential.mlp].
        activation_fn: GString in network,
        /// Whether a new policy standardizes observations by their running mean and variance.
        normalize_observations: bool in network,
        /// How many of its latest observations a new policy sees at once. With 2 or more, it can tell
        /// how things move.
        n_stack: i64 in network,
    }
}

/// Lists the algorithm classes.
macro_rules! known_algorithms {
    ($($Class:ident),*) => {
        const NAMES: &[&str] = &[$(stringify!($Class)),*];

        /// The live settings of an algorithm resource.
        pub fn recipe_of(algorithm: &Gd<Resource>) -> Result<Box<dyn Recipe>> {
            $(if let Ok(known) = algorithm.clone().try_cast::<$Class>() {
                known.bind().take_edited_lists();
                return Ok(Box::new(Arc::clone(&known.bind().settings)));
            })*
            bail!("got {}; give one of {}", convert::describe(&algorithm.to_variant()), NAMES.join(", "))
        }

        /// An algorithm with its default settings.
        pub fn named(name: &str) -> Result<Gd<Resource>> {
            match name {
                $(stringify!($Class) => Ok($Class::new_gd().upcast()),)*
                _ => bail!(FileUnrecognized: "the algorithm {name:?} is none of {}", NAMES.join(", ")),
            }
        }
    };
}

known_algorithms!(PPO, SAC, DQN, Neuroevolution);
