//! Runs on observations with images, entities and categories, and on stacks of them.

use noggin_core::device::{self, Choice};
use rand::seq::SliceRandom;

use super::*;
use crate::cloning::{CloningSettings, Examples};
use crate::demonstrations::Episode;
use crate::evolution::NeuroevolutionSettings;
use crate::experience::Experience;
use crate::{Player, Shape};

const AGENTS: usize = 8;
const SIDE: usize = 5;

/// Shows some observations in turn, and pays 1 if the last answer is on the right side.
#[derive(Clone, Copy)]
struct Riddle {
    parts: &'static str,
    /// The observations, and whether the answer is the second side.
    pose: fn(&mut Generator) -> (Vec<Vec<f32>>, bool),
}

fn dot(x: usize, y: usize) -> Vec<f32> {
    (0..SIDE * SIDE).map(|at| if at == y * SIDE + x { 0.9 } else { 0.2 }).collect()
}

/// Is the dot right of the middle?
const IMAGE: Riddle = Riddle {
    parts: r#"[["map", [1, 5, 5]]]"#,
    pose: |dice| {
        let x = [0, 1, 3, 4][dice.random_range(0..4)];
        (vec![dot(x, dice.random_range(0..SIDE))], x > 2)
    },
};

/// Is the one marked entity, among some others, to the right of the agent?
const ENTITIES: Riddle = Riddle {
    parts: r#"[["me", 1], ["things", {"max_count": 4, "features": 2}]]"#,
    pose: |dice| {
        let (me, is_right) = (dice.random_range(400.0..600.0), dice.random());
        let away = dice.random_range(100.0..200.0) * if is_right { 1.0 } else { -1.0 };
        let mut rows = [[1.0, me + away, 1.0], [0.0; 3], [0.0; 3], [0.0; 3]];
        let others = dice.random_range(0..4);
        rows[1..][..others].fill_with(|| [1.0, dice.random_range(200.0..800.0), 0.0]);
        rows.shuffle(dice);
        (vec![[&[me], rows.as_flattened()].concat()], is_right)
    },
};

/// Is the category odd?
const CATEGORY: Riddle = Riddle {
    parts: r#"[["kind", {"options": 9}]]"#,
    pose: |dice| {
        let kind = dice.random_range(0..9);
        (vec![vec![kind as f32]], kind % 2 == 1)
    },
};

/// Did the ball, which could be anywhere, move a little to the right?
const BALL: Riddle = Riddle {
    parts: r#"[["ball", 1]]"#,
    pose: |dice| {
        let (x, is_right) = (dice.random_range(0.0..1000.0), dice.random());
        (vec![vec![x - if is_right { 2.0 } else { -2.0 }], vec![x]], is_right)
    },
};

const PICTURED_BALL: Riddle = Riddle {
    parts: r#"[["map", [1, 5, 5]]]"#,
    pose: |dice| {
        let (x, y, is_right) = (dice.random_range(1..4), dice.random_range(0..SIDE), dice.random());
        (vec![dot(if is_right { x - 1 } else { x + 1 }, y), dot(x, y)], is_right)
    },
};

/// All kinds at once, for three decisions, with a picture of 2 × 3 × 3.
const EVERYTHING: Riddle = Riddle {
    parts: r#"[["kind", {"options": 3}], ["map", [2, 3, 3]], ["things", {"max_count": 3, "features": 2}], ["me", 2]]"#,
    pose: |dice| {
        let mut observe = || {
            let mut row = Vec::from_iter((0..30).map(|_| dice.random::<f32>()));
            row[0] = (row[0] * 3.0).floor();
            [19, 22, 25].into_iter().for_each(|flag| row[flag] = row[flag].round());
            row
        };
        (vec![observe(), observe(), observe()], true)
    },
};

impl Riddle {
    fn task(self, kind: Kind) -> Task {
        let layout = Layout::named(serde_json::from_str(self.parts).unwrap()).unwrap();
        Task { layout, ..Game::new(kind, 1).task }
    }

    /// One episode for each agent. `decide` also gets no batch but the endings, last.
    fn play(
        self,
        task: &Task,
        dice: &mut Generator,
        mut decide: impl FnMut(&Batch, &mut Vec<f32>),
    ) -> Vec<Ending> {
        let (posed, mut answers) = (Vec::from_iter((0..AGENTS).map(|_| (self.pose)(dice))), vec![]);
        let length = posed[0].0.len();
        for step in 0..length {
            let batch = Batch {
                agents: (0..AGENTS).collect(),
                teams: vec![0; AGENTS],
                firsts: vec![step == 0; AGENTS],
                rewards: vec![0.0; AGENTS],
                groups: Vec::new(),
                observations: posed.iter().flat_map(|(seen, _)| seen[step].clone()).collect(),
                masks: vec![1; AGENTS * task.space.mask_size()],
            };
            decide(&batch, &mut answers);
        }
        let end = |(agent, (_, is_second)): (usize, &(_, bool))| {
            let reward = f32::from((answers[agent] > 0.0) == *is_second);
            let (outcome, episode_return, length) = (Outcome::Ended, reward.into(), length as u64);
            Ending {
                agent,
                outcome,
                reward,
                share: 0.0,
                observation: None,
                episode_return,
                length,
                left: false,
            }
        };
        posed.iter().enumerate().map(end).collect()
    }

    fn train(self, trainer: &mut Trainer, rounds: usize) {
        let (task, mut dice) = (trainer.policy().task(), random::seeded(trainer.steps()));
        trainer.agents = AGENTS;
        for _ in 0..rounds {
            let endings = self.play(&task, &mut dice, |batch, answers| {
                trainer.act(batch, answers).unwrap();
                while let Some(event) = trainer.keep_up(Pace::Wait, &NoNotes) {
                    assert!(matches!(event, Event::Updated), "{event:?}");
                }
            });
            trainer.end(&endings);
        }
    }

    fn trained(self, recipe: &dyn Recipe, kind: Kind, rounds: usize) -> Trainer {
        let mut trainer = seeded(1, || Trainer::start(recipe, &self.task(kind), None)).unwrap();
        self.train(&mut trainer, rounds);
        trainer
    }

    /// The share of new riddles that the policy solves.
    fn score(self, policy: &Policy) -> f32 {
        let (mut player, mut dice) = (Player::default(), random::seeded(u64::MAX));
        let mut decide =
            |batch: &Batch, answers: &mut _| player.act(policy, batch, 0.0, answers).unwrap();
        let endings = (0..25).flat_map(|_| self.play(&policy.task(), &mut dice, &mut decide));
        endings.map(|ending| ending.reward).sum::<f32>() / (25 * AGENTS) as f32
    }

    fn cloned(self, n_stack: usize) -> Policy {
        self.cloned_with(|settings| (settings.epochs, settings.network.n_stack) = (25, n_stack))
    }

    fn cloned_with(self, change: impl FnOnce(&mut CloningSettings)) -> Policy {
        let (task, mut dice) = (self.task(Kind::Discrete), random::seeded(3));
        let shown = (0..300).map(|_| {
            let (mut observations, is_second) = (self.pose)(&mut dice);
            let actions = vec![vec![f32::from(is_second)]; observations.len()];
            observations.push(observations[0].clone());
            Episode { observations, actions, layout: Some(task.layout.clone()) }
        });
        let (mut examples, mut settings) =
            (Examples::new(task.space.clone()), CloningSettings::default());
        change(&mut settings);
        examples.add(shown.collect()).unwrap();
        seeded(1, || examples.fit(&settings, drop)).unwrap()
    }
}

/// Each algorithm that follows gradients, with the kind of action and the rounds that it needs.
fn learners(n_stack: usize) -> [(Box<dyn Recipe>, Kind, usize); 3] {
    let (ppo, dqn, sac) = (ppo(), dqn(), sac());
    (ppo.lock().learning_rate, dqn.lock().learning_rate, sac.lock().learning_rate) =
        (3e-3, 3e-3, 3e-3);
    (ppo.lock().network.n_stack, dqn.lock().network.n_stack) = (n_stack, n_stack);
    sac.lock().network.n_stack = n_stack;
    sac.lock().schedule.gradient_steps = 3;
    [
        (Box::new(ppo), Kind::Discrete, 320),
        (Box::new(dqn), Kind::Discrete, 200),
        (Box::new(sac), Kind::Continuous, 200),
    ]
}

fn scores(riddle: Riddle, n_stack: usize) -> Vec<f32> {
    let by_reward = learners(n_stack).map(|(recipe, kind, rounds)| {
        riddle.score(riddle.trained(&*recipe, kind, rounds).policy())
    });
    [&by_reward[..], &[riddle.score(&riddle.cloned(n_stack))]].concat()
}

#[test]
fn every_algorithm_learns_from_each_kind_of_part() {
    for riddle in [IMAGE, ENTITIES, CATEGORY] {
        let scores = scores(riddle, 1);
        assert!(scores.iter().all(|score| *score > 0.9), "{}: {scores:?}", riddle.parts);
    }
}

#[test]
fn a_ball_is_seen_to_move_only_in_a_stack() {
    for riddle in [BALL, PICTURED_BALL] {
        let stacked = scores(riddle, 2);
        assert!(stacked.iter().all(|score| *score > 0.9), "{}: {stacked:?}", riddle.parts);
        let single = riddle.score(riddle.trained(&ppo(), Kind::Discrete, 100).policy());
        assert!(single < 0.65, "{single}");
    }
}

#[test]
fn evolution_learns_from_a_stack_and_changes_the_encoders() {
    let stacking = |n_stack| {
        recipe(|it: &mut NeuroevolutionSettings| {
            (it.network.n_stack, it.population_size, it.episodes_per_candidate) = (n_stack, 16, 8);
        })
    };
    assert!(BALL.score(BALL.trained(&stacking(2), Kind::Discrete, 200).policy()) > 0.9);
    let weights = |rounds| {
        let trainer = IMAGE.trained(&stacking(1), Kind::Discrete, rounds);
        trainer.policy().trunk.encoders[0].flat_parameters().unwrap()
    };
    assert_ne!(weights(0), weights(60));
}

fn with_memory_and_stack() -> Arc<Mutex<PpoSettings>> {
    let recipe = ppo();
    recipe.lock().network.memory_size = 4;
    recipe.lock().network.n_stack = 3;
    recipe
}

#[test]
fn learning_sees_exactly_what_acting_saw() {
    let recipe = with_memory_and_stack();
    let mut trainer = EVERYTHING.trained(&recipe, Kind::Continuous, 50);
    // Updates cut episodes in the middle, and the scaling moves.
    recipe.lock().learning_rate = 0.0;
    EVERYTHING.train(&mut trainer, 25);
    trainer.auto_update = false;
    trainer.collector.take();
    EVERYTHING.train(&mut trainer, 4);
    let (policy, experience) = (trainer.policy().clone(), trainer.collector.take());
    let runs = Vec::from_iter(experience.trajectories());
    let features = policy.trunk.unroll(&experience, &runs).unwrap();
    let actor = policy.network().unwrap();
    let rows = runs.iter().cloned().flatten().map(|row| experience.row(row));
    let found = crate::policy::Likelihood::of(
        &policy.space,
        &actor.body.forward_batch(&features).unwrap(),
        &actor.log_std().unwrap().get(),
        rows.clone().map(|row| (row.mask(), row.action())),
    );
    let found = found.unwrap().log_probability.to_vec::<f32>().unwrap();
    assert_eq!(found.len(), 4 * 3 * AGENTS);
    assert!(rows.zip(found).all(|(row, found)| (row.log_probability() - found).abs() < 1e-4));
}

#[test]
fn the_order_of_entities_changes_nothing_and_none_at_all_is_fine() {
    let trainer = ENTITIES.trained(&ppo(), Kind::Continuous, 100);
    let output = |rows: &[[f32; 3]]| {
        let observations = &[&[500.0], rows.as_flattened()].concat();
        trainer.policy().outputs(Situation { observations, masks: &[] }, &mut []).unwrap()[0]
    };
    let mut rows = [[1.0, 620.0, 1.0], [1.0, 300.0, 0.0], [0.0, 1e9, 7.0], [1.0, 790.0, 0.0]];
    let (first, mut dice) = (output(&rows), random::seeded(1));
    for _ in 0..20 {
        rows.shuffle(&mut dice);
        assert!((output(&rows) - first).abs() < 1e-5);
    }
    assert!((output(&[[0.0; 3]; 4]) - first).abs() > 1e-3);
}

#[test]
fn checkpoints_and_policy_files_hold_encoders_stacks_and_pictures() {
    let mut recipes = Vec::from(learners(3));
    recipes.push((Box::new(with_memory_and_stack()), Kind::Discrete, 0));
    let evolution = recipe(|it: &mut NeuroevolutionSettings| it.network.n_stack = 2);
    recipes.push((Box::new(evolution), Kind::Discrete, 0));
    for (recipe, kind, _) in recipes {
        let trainer = EVERYTHING.trained(&*recipe, kind, 15);
        let bytes = bytes_of(&trainer);
        let mut again = resumed(&*recipe, &bytes);
        let tensors = |bytes: &[u8]| Archive::from_bytes(bytes).unwrap().tensors;
        let (before, after) = (tensors(&bytes), tensors(&bytes_of(&again)));
        for (key, tensor) in before {
            assert!(tensor.all_close(&after[&key], 0.0, 0.0).unwrap(), "{}: {key}", recipe.name());
        }
        let outputs = |policy: &Policy| {
            let memory = &mut vec![0.0; policy.memory_size()];
            let (seen, _) = (EVERYTHING.pose)(&mut random::seeded(5));
            let output = |observations: &Vec<f32>| {
                policy.outputs(Situation { observations, masks: &[] }, memory).unwrap()
            };
            Vec::from_iter(seen.iter().flat_map(output))
        };
        let own = outputs(trainer.policy());
        assert_eq!(own, outputs(again.policy()));
        let rounded = outputs(&trainer.policy().quantized().unwrap());
        assert!(own.iter().zip(rounded).all(|(own, rounded)| (own - rounded).abs() < 0.1));
        EVERYTHING.train(&mut again, 15);
    }
}

#[test]
fn each_picture_is_stored_once_as_bytes_whatever_the_stack() {
    let big = Riddle {
        parts: r#"[["camera", [3, 64, 64]]]"#,
        pose: |dice| (Vec::from_iter((0..10).map(|_| vec![dice.random(); 3 * 64 * 64])), true),
    };
    for n_stack in [1, 4] {
        let recipe = dqn();
        recipe.lock().network.n_stack = n_stack;
        let mut trainer = big.trained(&recipe, Kind::Discrete, 0);
        let mut replay = Experience::new(crate::experience::Form::of(trainer.policy()));
        let task = trainer.policy().task();
        // As SAC does, which cuts every trajectory after each decision.
        let endings = big.play(&task, &mut random::seeded(1), |batch, answers| {
            trainer.act(batch, answers).unwrap();
            replay.append(&trainer.collector.take());
        });
        trainer.end(&endings);
        replay.append(&trainer.collector.take());

        let pictures = replay.rows(0..replay.row_count()).flat_map(|row| row.sight().pictures);
        let distinct: std::collections::HashSet<_> = pictures.map(|it| it.bytes.as_ptr()).collect();
        let pixels = 10 * AGENTS * Shape::Image([3, 64, 64]).size();
        assert_eq!([replay.decisions(), distinct.len()], [10 * AGENTS; 2]);
        assert!((pixels..pixels + pixels / 20).contains(&replay.bytes()), "{}", replay.bytes());
    }
}

/// The squared distance between their weights.
fn distance(a: &Policy, b: &Policy) -> f64 {
    let weights = |it: &Policy| {
        [it.network()?.parameters(), it.trunk.parameters()].into_iter().collect::<Result<Vec<_>>>()
    };
    let pairs = weights(a).unwrap().concat().into_iter().zip(weights(b).unwrap().concat());
    pairs.map(|(a, b)| a.value().sub(&b.value()).unwrap().sum_of_squares().unwrap()).sum()
}

#[test]
fn a_gpu_makes_the_same_updates_and_its_checkpoints_go_on_anywhere() {
    let Some(_) = device::for_tests() else { return };
    let (ppo, dqn, sac) = (with_memory_and_stack(), dqn(), sac());
    (ppo.lock().n_epochs, ppo.lock().curiosity, ppo.lock().ent_coef) = (2, 0.1, 0.01);
    (dqn.lock().schedule.gradient_steps, sac.lock().schedule.gradient_steps) = (1, 1);
    let cases: [(&dyn Recipe, _, _); 4] = [
        (&ppo, Kind::Discrete, 12),
        (&ppo, Kind::Continuous, 12),
        (&dqn, Kind::Discrete, 6),
        (&sac, Kind::Continuous, 6),
    ];
    for (recipe, kind, rounds) in cases {
        let [first, on_gpu, on_cpu] =
            [(Choice::Cpu, 0), (Choice::Gpu(None), rounds), (Choice::Cpu, rounds)].map(
                |(device, rounds)| {
                    let mut trainer = EVERYTHING.trained(recipe, kind, 0);
                    trainer.device = device;
                    EVERYTHING.train(&mut trainer, rounds);
                    trainer
                },
            );
        let [moved, apart] = [&first, &on_gpu].map(|it| distance(it.policy(), on_cpu.policy()));
        assert!(moved > 0.0 && apart < 0.01 * moved, "{}: {apart} of {moved}", recipe.name());
        assert!(apart > 0.0, "{} has not used the GPU", recipe.name());
        EVERYTHING.train(&mut resumed(recipe, &bytes_of(&on_gpu)), rounds);
    }
    let [first, on_gpu, on_cpu] =
        [(Choice::Cpu, 0.0), (Choice::Gpu(None), 1e-3), (Choice::Cpu, 1e-3)].map(
            |(device, rate)| {
                ENTITIES.cloned_with(|it| {
                    (it.epochs, it.patience, it.device, it.learning_rate) = (1, 0, device, rate)
                })
            },
        );
    assert!(distance(&on_gpu, &on_cpu) < 0.01 * distance(&first, &on_cpu));
}
