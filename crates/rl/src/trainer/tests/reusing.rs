//! PPO with `n_steps` at 0, which learns from earlier updates' decisions too.

use super::*;

/// The rounds of 8 agents from one update to the next.
const ROUNDS: usize = 256;

fn reusing() -> Arc<Mutex<PpoSettings>> {
    recipe(|ppo: &mut PpoSettings| (ppo.n_epochs, ppo.learning_rate) = (4, 0.01))
}

#[test]
fn an_update_draws_on_the_three_before_it_and_on_none_if_n_steps_is_set() {
    for (n_steps, expected) in [(0, [0.75, 0.5, 0.25, 0.0, 0.0]), (ROUNDS, [0.0; 5])] {
        let (mut game, recipe) = (Game::new(Kind::Discrete, 8), reusing());
        recipe.lock().n_steps = n_steps;
        let mut trainer = seeded(1, || game.start(&recipe));
        game.run(&mut trainer, 8 * ROUNDS);
        // The critic expects what the game has paid in the decisions that it learns from.
        game.pay = 0.0;
        for share in expected {
            game.run(&mut trainer, ROUNDS);
            let value = trainer.policy().value(&[0.5, game.level], &mut []).unwrap();
            assert!((value - share).abs() < 0.12, "n_steps {n_steps}: {value}, not {share}");
        }
    }
}

#[test]
fn it_goes_on_learning_through_a_checkpoint_and_through_changes_of_its_settings() {
    let (mut game, recipe) = (Game::new(Kind::Continuous, 8), reusing());
    let mut trainer = seeded(1, || game.start(&recipe));
    game.run(&mut trainer, 3 * ROUNDS);
    let mut trainer = seeded(2, || resumed(&recipe, &bytes_of(&trainer)));
    for (n_steps, curiosity) in [(0, 0.0), (0, 0.01), (64, 0.0), (0, 0.0)] {
        recipe.lock().n_steps = n_steps;
        recipe.lock().curiosity = curiosity;
        game.run(&mut trainer, 2 * ROUNDS);
    }
    let score = game.score(trainer.policy());
    assert!(score > 0.9 && game.events.iter().all(|it| !matches!(it, Event::Failed(_))), "{score}");
}
