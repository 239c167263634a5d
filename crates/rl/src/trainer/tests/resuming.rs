use noggin_core::{ErrorKind, Tensor};

use super::*;
use crate::evolution::NeuroevolutionSettings;

fn evolution() -> Arc<Mutex<NeuroevolutionSettings>> {
    recipe(|settings: &mut NeuroevolutionSettings| settings.population_size = 50)
}

fn each_algorithm(test: impl Fn(&dyn Recipe, Game)) {
    test(&ppo(), Game::new(Kind::Discrete, 1));
    test(&dqn(), Game::new(Kind::Discrete, 1));
    test(&sac(), Game::new(Kind::Continuous, 1));
    test(&evolution(), Game::new(Kind::Discrete, 1));
}

#[test]
fn a_resumed_checkpoint_saves_as_the_same_bytes() {
    each_algorithm(|recipe, mut game| {
        game.length = 3;
        let mut trainer = game.start(recipe);
        for rounds in [1, 40, 300] {
            game.run(&mut trainer, rounds);
            let bytes = bytes_of(&trainer);
            assert!(bytes_of(&resumed(recipe, &bytes)) == bytes, "{}, {rounds}", recipe.name());
        }
    });
}

#[test]
fn short_launches_update_as_often_and_learn_as_well_as_one_long_one() {
    each_algorithm(|recipe, mut game| {
        let [long, short] = [(1, 900), (60, 15)].map(|(launches, rounds)| {
            seeded(2, || {
                let mut trainer = game.start(recipe);
                for _ in 0..launches {
                    trainer.total_steps = 1000;
                    game.run(&mut trainer, rounds);
                    trainer = resumed(recipe, &bytes_of(&trainer));
                }
                (trainer.updates(), game.score(trainer.policy()))
            })
        });
        let is_alike = long.0 == short.0 && long.1 > 0.7 && short.1 > 0.7;
        assert!(is_alike, "{}: {long:?}, {short:?}", recipe.name());
    });
}

#[test]
fn a_checkpoint_during_an_update_owes_that_update() {
    let mut game = Game::new(Kind::Discrete, 8);
    let mut trainer = game.start(&ppo());
    (trainer.auto_update, trainer.uses_threads) = (false, false);
    game.run(&mut trainer, 10);
    assert!(trainer.update(Pace::Background) && trainer.is_updating());
    let mut next = resumed(&ppo(), &bytes_of(&trainer));
    next.auto_update = false;
    assert_eq!((next.updates(), next.collector.completed), (0, 80));
    assert!(matches!(next.keep_up(Pace::Wait, &NoNotes), Some(Event::Updated)));
    assert!(next.keep_up(Pace::Wait, &NoNotes).is_none());
}

#[test]
fn the_checkpoint_s_settings_are_taken_only_if_asked_and_only_if_it_loads() {
    let saved = ppo();
    saved.lock().gamma = 0.5;
    let archive =
        || Archive::from_bytes(&bytes_of(&Game::new(Kind::Discrete, 1).start(&saved))).unwrap();
    let own = Arc::new(Mutex::new(PpoSettings::default()));
    Trainer::resume(&own, &mut archive(), false).unwrap();
    let mut damaged = archive();
    damaged.tensors.remove("optimizer.learning_rate");
    assert!(Trainer::resume(&own, &mut damaged, true).is_err());
    assert_eq!(own.lock().gamma, 0.995);
    Trainer::resume(&own, &mut archive(), true).unwrap();
    let own = own.lock();
    assert_eq!((own.gamma, &own.network.net_arch[..]), (0.5, &[16][..]));
}

#[test]
fn damaged_experience_is_refused() {
    let mut game = Game::new(Kind::Discrete, 1);
    let mut trainer = game.start(&ppo());
    game.run(&mut trainer, 3);
    // A status that there is none of, a last row that is a decision, and a choice past the options.
    for (row, column, value) in [(0, 0, 5.0_f32), (-1, 0, 0.0), (0, -1, 2.0), (0, -1, -1.0)] {
        let mut archive = Archive::from_bytes(&bytes_of(&trainer)).unwrap();
        let rows = archive.tensors.get_mut("experience").unwrap();
        rows.set_at(&[row, column], &Tensor::scalar(value).unwrap()).unwrap();
        let error = Trainer::resume(&ppo(), &mut archive, true).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::FileCorrupt, "{error}");
    }
}

#[test]
fn going_on_from_a_trained_policy_or_to_more_steps_does_not_start_at_random() {
    let cases: [(&dyn Recipe, _); 2] = [(&dqn(), Kind::Discrete), (&sac(), Kind::Continuous)];
    for (recipe, kind) in cases {
        seeded(3, || {
            let mut game = Game::new(kind, 1);
            let mut trainer = game.start(recipe);
            trainer.total_steps = 1500;
            game.run(&mut trainer, 1200);
            let before = game.run(&mut trainer, 200);
            let anew = Trainer::start(recipe, &game.task, Some(trainer.policy())).unwrap();
            for mut next in [anew, resumed(recipe, &bytes_of(&trainer))] {
                next.total_steps = 1_000_000;
                let after = game.run(&mut next, 300);
                assert!(
                    before > 0.8 && after > before - 0.08,
                    "{}: {before}, {after}",
                    recipe.name()
                );
            }
        });
    }
}

#[test]
fn new_settings_keep_the_replay_and_another_algorithm_s_are_refused() {
    let mut game = Game::new(Kind::Discrete, 1);
    let mut trainer = game.start(&dqn());
    game.run(&mut trainer, 204);
    let (updates, slower) = (trainer.updates(), dqn());
    slower.lock().schedule.train_freq = 10;
    assert!(trainer.follow(&slower) && !trainer.follow(&ppo()));
    game.run(&mut trainer, 20);
    assert_eq!(trainer.updates(), updates + 2);
    assert_eq!(
        Archive::from_bytes(&bytes_of(&trainer)).unwrap().structure["state"]["replayed"],
        224
    );
}
