use super::*;
use crate::MAX_EXPERIENCE_BYTES;
use crate::trainer::record::Record;

#[test]
fn with_a_learning_rate_of_0_nothing_is_clipped_however_the_observations_shift() {
    for memory_size in [0, 4] {
        let (mut game, recipe) = (Game::new(Kind::Continuous, 8), ppo());
        (game.length, recipe.lock().network.memory_size) = (10, memory_size);
        let mut trainer = seeded(1, || game.start(&recipe));
        game.run(&mut trainer, 32 * 5);
        (game.level, recipe.lock().learning_rate) = (-3.0, 0.0);
        game.run(&mut trainer, 32);
        assert_eq!([figure(&trainer, "approx_kl"), figure(&trainer, "clip_fraction")], [0.0; 2]);
    }
}

#[test]
fn a_change_in_the_scaling_of_observations_leaves_actions_and_values_as_they_were() {
    for memory_size in [0, 4] {
        let (mut game, recipe) = (Game::new(Kind::Continuous, 8), ppo());
        (game.length, recipe.lock().network.memory_size) = (10, memory_size);
        let mut trainer = seeded(1, || game.start(&recipe));
        for round in 0..100 {
            game.level = (round % 3) as f32;
            game.run(&mut trainer, 1);
        }
        let answers = |policy: &Policy| {
            let (observations, memory) = (&[0.4, 1.5], &mut vec![0.0; memory_size]);
            let outputs = policy.outputs(Situation { observations, masks: &[] }, memory).unwrap();
            [outputs[0].into(), policy.value(observations, memory).unwrap()]
        };
        let (before, updates) = (answers(trainer.policy()), trainer.updates());
        (game.level, recipe.lock().learning_rate) = (3.0, 0.0);
        game.run(&mut trainer, 32);
        let after = answers(trainer.policy());
        assert!(trainer.updates() > updates);
        assert!((0..2).all(|at| (before[at] - after[at]).abs() < 1e-4), "{before:?} {after:?}");
    }
}

#[test]
fn an_input_that_never_varied_changes_nothing_in_play() {
    let mut game = Game::new(Kind::Continuous, 8);
    let mut trainer = seeded(1, || game.start(&ppo()));
    game.run(&mut trainer, 32 * 15);
    let score = game.score(trainer.policy());
    game.level = 99.99;
    assert!(score > 0.8 && game.score(trainer.policy()) == score, "{score}");
}

#[test]
fn sac_and_dqn_learn_rewards_of_any_size_and_give_values_in_that_size() {
    let recipes: [(_, Box<dyn Recipe>); 2] =
        [(Kind::Continuous, Box::new(sac())), (Kind::Discrete, Box::new(dqn()))];
    for (kind, recipe) in recipes {
        for pay in [1e-3, 1.0, 1e3] {
            let mut game = Game { pay, ..Game::new(kind, 4) };
            let mut trainer = seeded(1, || game.start(&*recipe));
            game.run(&mut trainer, 400);
            let saved = resumed(&*recipe, &bytes_of(&trainer));
            let next = seeded(2, || Trainer::start(&*recipe, &game.task, Some(trainer.policy())));
            for mut trainer in [trainer, saved, next.unwrap()] {
                game.run(&mut trainer, 40);
                let score = game.score(trainer.policy());
                let value = trainer.policy().value(&[0.5, game.level], &mut []).unwrap();
                let is_right = score > 0.85 && (value / f64::from(pay) - 1.0).abs() < 0.3;
                assert!(is_right, "{kind:?} at {pay}: score {score}, value {value}");
            }
        }
    }
}

#[test]
fn self_play_goes_on_when_a_team_has_left_even_if_episodes_never_end() {
    for (length, teams) in [(5, [0, 1, 2]), (5, [2, 1, 0]), (u64::MAX, [2, 1, 0])] {
        let (mut game, recipe) = (Game::new(Kind::Discrete, 3), ppo());
        (game.length, game.teams, recipe.lock().league.self_play) = (length, teams.into(), true);
        let mut trainer = seeded(1, || game.start(&recipe));
        game.run(&mut trainer, 300);
        game.agents = 2;
        game.run(&mut trainer, 1500);
        let updates = trainer.updates();
        game.run(&mut trainer, 640);
        assert!(trainer.updates() >= updates + 8, "{teams:?}: {updates}, {}", trainer.updates());
    }
}

#[test]
fn episodes_under_way_count_towards_the_cap_and_the_newest_experience_stays() {
    let mut game = Game::new(Kind::Discrete, 4);
    game.length = u64::MAX;
    let mut trainer = game.start(&ppo());
    assert!(trainer.collector.room <= MAX_EXPERIENCE_BYTES);
    (trainer.auto_update, trainer.collector.room) = (false, 20_000);
    for round in 0..2000 {
        game.level = round as f32;
        game.run(&mut trainer, 1);
        assert!(trainer.collector.fullness() <= 1.0);
    }
    let experience = trainer.collector.take();
    let levels = Vec::from_iter(
        experience.rows(0..experience.row_count()).map(|row| row.sight().numbers[1]),
    );
    assert!(experience.bytes() > 19_000 && levels.iter().all(|level| *level > 1800.0));
}

#[test]
fn a_time_out_keeps_its_last_observation_and_no_trajectory_spans_two_episodes() {
    let mut trainer = Game::new(Kind::Discrete, 1).start(&ppo());
    let decide = |trainer: &mut Trainer, seen: f32, is_first, reward| {
        let (agents, teams, masks) = (vec![0], vec![0], vec![1; 2]);
        let (firsts, rewards, observations) = (vec![is_first], vec![reward], vec![seen; 2]);
        trainer
            .act(
                &Batch { agents, teams, firsts, rewards, groups: Vec::new(), observations, masks },
                &mut Vec::new(),
            )
            .unwrap();
    };
    let take = |trainer: &mut Trainer| {
        let experience = trainer.collector.take();
        let rows = experience.rows(0..experience.row_count());
        Vec::from_iter(
            rows.map(|row| (row.sight().numbers[0], row.is_decision().then(|| row.reward()))),
        )
    };
    decide(&mut trainer, 1.0, true, 0.0);
    decide(&mut trainer, 2.0, false, 0.1);
    let observation = Some(vec![3.0; 2]);
    trainer.end(&[Ending {
        outcome: Outcome::Truncated,
        reward: 0.2,
        observation,
        ..ending(0, 0.3)
    }]);
    decide(&mut trainer, 7.0, true, 0.0);
    decide(&mut trainer, 8.0, false, 0.7);
    let rows = [(1.0, Some(0.1)), (2.0, Some(0.2)), (3.0, None), (7.0, Some(0.7)), (8.0, None)];
    assert_eq!(take(&mut trainer), rows);
    decide(&mut trainer, 9.0, false, 0.8);
    assert_eq!(take(&mut trainer), [(8.0, Some(0.8)), (9.0, None)]);
}

fn ending(agent: usize, episode_return: f64) -> Ending {
    let (outcome, observation) = (Outcome::Ended, None);
    Ending {
        agent,
        outcome,
        reward: 0.0,
        share: 0.0,
        observation,
        episode_return,
        length: 1,
        left: false,
    }
}

#[test]
fn a_record_waits_for_the_long_episodes_and_goes_to_the_policy_that_played() {
    let policy = || Game::new(Kind::Discrete, 1).start(&ppo()).policy().clone();
    let (early, late, mut record) = (policy(), policy(), Record::default());
    let begin = Batch { agents: (0..40).collect(), firsts: vec![true; 40], ..Batch::default() };
    record.note(&begin, &early, |_| true);
    // Wins are quick and losses are slow.
    (0..30).for_each(|agent| assert!(!record.end(&ending(agent, 1.0))));
    assert!(!record.turn(30) && record.best.is_none());
    let rest = Batch { agents: (30..40).collect(), firsts: vec![false; 10], ..Batch::default() };
    record.note(&rest, &late, |_| true);
    let records = (30..40).filter(|agent| record.end(&ending(*agent, 0.0))).count();
    let (best, mean) = record.best.unwrap();
    assert!(records == 1 && mean == 0.75 && Arc::ptr_eq(&best, &early));
}

#[test]
fn ppo_keeps_its_means_within_the_range_of_actions_where_the_most_is_best() {
    let (mut game, recipe) = (Game::new(Kind::Continuous, 8), ppo());
    game.aim = 20.0;
    let mut trainer = seeded(1, || game.start(&recipe));
    game.run(&mut trainer, 32 * 40);
    let situation = Situation { observations: &[0.8, game.level, -0.8, game.level], masks: &[] };
    let means = trainer.policy().outputs(situation, &mut []).unwrap();
    assert!([means[0], -means[1]].iter().all(|mean| (0.95..1.3).contains(mean)), "{means:?}");
}

#[test]
fn the_slow_noise_of_ppo_ends_once_episodes_end_with_gains_and_a_checkpoint_knows() {
    let sway = |trainer: &mut Trainer| {
        let batch =
            Batch { agents: vec![0], teams: vec![0], firsts: vec![true], ..Batch::default() };
        trainer.course.cast(&trainer.policy, &batch, &trainer.clock()).unwrap()[0].whims.sway
    };
    let mut trainer = Game::new(Kind::Continuous, 1).start(&ppo());
    trainer.end(&vec![ending(0, 0.0); 100]);
    assert_eq!(sway(&mut trainer), 0.5);
    trainer.end(&vec![ending(0, 1.0); 25]);
    let mut trainer = resumed(&ppo(), &bytes_of(&trainer));
    assert_eq!(sway(&mut trainer), 0.25);
    trainer.end(&vec![ending(0, 1.0); 100]);
    assert_eq!(sway(&mut trainer), 0.0);
}

#[test]
fn a_round_of_many_agents_moves_the_target_of_dqn_only_once() {
    // Each move adds one more lookahead to the value of a reward that never ends.
    let (mut game, recipe) = (Game::new(Kind::Discrete, 200), dqn());
    (game.length, recipe.lock().gamma) = (u64::MAX, 1.0);
    let mut trainer = seeded(1, || game.start(&recipe));
    game.run(&mut trainer, 2 * 8 + 1);
    let value = trainer.policy().value(&[0.5, game.level], &mut []).unwrap();
    assert!(trainer.updates() == 2 && (2.0..10.0).contains(&value), "{value}");
}
