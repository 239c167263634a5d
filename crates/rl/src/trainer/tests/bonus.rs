//! Curiosity and imitation.

use super::maze::Maze;
use super::*;

fn started(maze: &Maze, recipe: &Arc<Mutex<PpoSettings>>) -> Result<Trainer> {
    let (mut trainer, recordings) =
        (Trainer::start(recipe, &maze.task(), None)?, maze.recordings());
    trainer.read_files(&|_, take| take(&recordings)).map(|()| trainer)
}

fn with(curiosity: f64, imitation: f64) -> Arc<Mutex<PpoSettings>> {
    let demonstrations = vec!["walks.json".into()];
    Arc::new(PpoSettings { curiosity, imitation, demonstrations, ..PpoSettings::default() }.into())
}

#[test]
fn a_maze_that_chance_does_not_solve_is_solved_with_either_bonus_and_by_default() {
    for (curiosity, imitation, steps) in
        [(0.1, 0.0, 200_000), (0.0, 0.1, 100_000), (0.0, 0.0, 200_000)]
    {
        let (remarks, score) = seeded(1, || {
            let mut maze = Maze::new();
            let mut trainer = started(&maze, &with(curiosity, imitation)).unwrap();
            (maze.train(&mut trainer, steps), maze.score(trainer.policy()))
        });
        assert!(score > 0.9, "{curiosity} {imitation}: {score}");
        assert!(curiosity + imitation == 0.0 || remarks.is_empty(), "{remarks:?}");
    }
}

#[test]
fn a_trained_policy_stays_as_it_is_while_no_reward_comes() {
    let (mut maze, recipe) = (Maze::new(), with(0.0, 0.0));
    recipe.lock().network.normalize_observations = false;
    let policy = seeded(1, || started(&maze, &recipe)).unwrap().policy().clone();
    let mut trainer = seeded(1, || Trainer::start(&recipe, &maze.task(), Some(&policy))).unwrap();
    assert!(maze.train(&mut trainer, 50_000)[0].starts_with("no reward has come"));
    let weights = |policy: &Policy| {
        let all = policy.network().unwrap().parameters().unwrap();
        Vec::from_iter(all.iter().map(|it| it.value().to_vec::<f32>().unwrap()))
    };
    assert_eq!(weights(trainer.policy()), weights(&policy));
}

#[test]
fn a_checkpoint_holds_the_bonus_and_the_return_is_the_games_own() {
    let mut maze = Maze::new();
    maze.has_map = true;
    let mut trainer = seeded(1, || started(&maze, &with(0.1, 0.1))).unwrap();
    maze.train(&mut trainer, 2100);
    assert_eq!(figure(&trainer, "mean_return"), 0.0);
    assert!(figure(&trainer, "curiosity") > 0.0 && figure(&trainer, "imitation") > 0.0);
    let bytes = bytes_of(&trainer);
    assert!(Archive::from_bytes(&bytes).unwrap().tensors.contains_key("bonus.returns.mean"));
    assert!(bytes_of(&resumed(&with(0.0, 0.0), &bytes)) == bytes);
}

#[test]
fn recordings_that_are_missing_or_of_another_layout_are_refused() {
    let (plain, mut mapped, recipe) = (Maze::new(), Maze::new(), with(0.0, 0.1));
    mapped.has_map = true;
    let mut trainer = Trainer::start(&recipe, &plain.task(), None).unwrap();
    let mut refusal =
        |bytes: &[u8]| trainer.read_files(&|_, take| take(bytes)).unwrap_err().to_string();
    assert!(refusal(&mapped.recordings()).contains("81 values, but the policy takes 2"));
    assert!(refusal(b"[]").contains("no decision"));
    recipe.lock().demonstrations.clear();
    assert!(refusal(b"").contains("PPO.demonstrations is empty"));
}
