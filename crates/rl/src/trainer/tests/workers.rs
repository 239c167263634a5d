//! Whole runs with workers, which are threads behind real pipes.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use super::squad::Corridors;
use super::*;
use crate::evolution::NeuroevolutionSettings;
use crate::workers::{Link, MAX_WORKERS, Pool, PoolSettings, Process, Uplink};

const RUN: &str = "main";
const AGENTS: usize = 4;

/// What a worker's game has to go by.
struct Post {
    /// Counts all that were started.
    serial: usize,
    uplink: Uplink,
    is_ended: Arc<AtomicBool>,
}

struct Thread(Arc<AtomicBool>);

impl Process for Thread {
    fn end(&mut self) -> String {
        self.0.store(true, SeqCst);
        "a thread".into()
    }
}

impl Post {
    fn trainer(&self, game: &Game, recipe: &dyn Recipe) -> Trainer {
        let mut trainer = game.start(recipe);
        trainer.delegate(self.uplink.clone(), RUN.into(), String::new()).unwrap();
        trainer
    }

    /// Plays this many rounds, or panics when the learner hangs up, which ends its thread.
    fn play(&self, mut game: Game, recipe: &dyn Recipe, rounds: usize) -> (Game, Trainer) {
        game.generator = random::fork();
        let mut trainer = self.trainer(&game, recipe);
        game.run(&mut trainer, rounds);
        (game, trainer)
    }

    fn hang(&self) {
        while !self.is_ended.load(SeqCst) {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn settings(count: usize) -> PoolSettings {
    let long = Duration::from_secs(600);
    PoolSettings { count, timeout: long, time_to_start: long, takes_turns: true }
}

fn pool(settings: PoolSettings, work: impl Fn(Post) + Send + Sync + 'static) -> Result<Pool> {
    let (work, mut serials) = (Arc::new(work), 0..);
    let launcher = move |seed: i64| {
        let ((reader, requests), (replies, writer)) = (io::pipe()?, io::pipe()?);
        let (work, is_ended) = (work.clone(), Arc::new(AtomicBool::new(false)));
        let (serial, process) = (serials.next().unwrap(), Box::new(Thread(is_ended.clone())));
        let post = Post { serial, uplink: Uplink::new(replies, requests), is_ended };
        thread::spawn(move || seeded(seed as u64, || work(post)));
        Ok(Link { reader: Box::new(reader), writer: Box::new(writer), process })
    };
    Pool::start(settings, Box::new(launcher))
}

fn serve(pool: &mut Pool, trainer: &mut Trainer, total_steps: u64) -> Result<()> {
    trainer.total_steps = total_steps;
    while !trainer.has_finished() {
        if let Some(turn) = pool.next_turn(Instant::now() + Duration::from_millis(10))? {
            let pace = pool.answer(turn, trainer)?;
            while trainer.keep_up(pace, &NoNotes).is_some() {}
        }
    }
    Ok(())
}

fn evolution() -> Arc<Mutex<NeuroevolutionSettings>> {
    recipe(|it: &mut NeuroevolutionSettings| it.population_size = 24)
}

fn long_game(kind: Kind) -> Game {
    Game { length: 10, ..Game::new(kind, AGENTS) }
}

/// The trainer after three workers have played for it.
fn trained<S: Settings>(
    recipe: Arc<Mutex<S>>,
    game: fn() -> Game,
    steps: u64,
    seed: u64,
) -> Trainer {
    seeded(seed, || {
        let (mut trainer, theirs) = (game().start(&recipe), recipe.clone());
        let play = move |post: Post| drop(post.play(game(), &theirs, usize::MAX));
        serve(&mut pool(settings(3), play).unwrap(), &mut trainer, steps).unwrap();
        trainer
    })
}

#[test]
fn every_algorithm_learns_from_workers() {
    let (discrete, continuous) = (|| long_game(Kind::Discrete), || long_game(Kind::Continuous));
    for (game, trainer) in [
        (continuous(), trained(ppo(), continuous, 8000, 1)),
        (continuous(), trained(sac(), continuous, 3000, 1)),
        (discrete(), trained(dqn(), discrete, 3000, 1)),
        (discrete(), trained(evolution(), discrete, 8000, 1)),
    ] {
        let (name, score) = (trainer.algorithm_name(), game.score(trainer.policy()));
        assert!(score > 0.8 && trainer.agents == 3 * AGENTS, "{name}: {score}");
        assert_eq!(figure(&trainer, "mean_length"), 10.0, "{name}");
    }
}

#[test]
fn self_play_counts_only_the_learning_team_of_each_worker() {
    let (game, recipe) = (|| Game { teams: vec![0, 1, 0, 1], ..long_game(Kind::Discrete) }, ppo());
    recipe.lock().league.self_play = true;
    let trainer = trained(recipe, game, 9600, 1);
    assert!((470..=480).contains(&trainer.episodes()), "{}", trainer.episodes());
    assert!(game().score(trainer.policy()) > 0.8 && figure(&trainer, "elo") > 1200.0);
}

#[test]
fn each_workers_groups_stay_apart() {
    let mut trainer = Trainer::start(&ppo(), &Corridors::task(), None).unwrap();
    trainer.auto_update = false;
    let play = |post: Post| {
        let mut trainer = Trainer::start(&ppo(), &Corridors::task(), None).unwrap();
        trainer.delegate(post.uplink, RUN.into(), String::new()).unwrap();
        let mut game = Corridors::new(7, 2);
        while game.step(&mut trainer).is_ok() {}
    };
    serve(&mut pool(settings(3), play).unwrap(), &mut trainer, 1000).unwrap();
    let mut members = std::collections::BTreeMap::<_, std::collections::BTreeSet<_>>::new();
    for (_, tie) in trainer.collector.snapshot().ties.iter() {
        members.entry(tie.episode).or_default().insert(tie.agent);
    }
    assert!(members.len() > 6 && members.values().all(|agents| agents.len() == 3), "{members:?}");
    assert!(trainer.update(Pace::Wait) && figure(&trainer, "baseline_loss").is_finite());
}

#[test]
fn a_seed_repeats_a_run_and_each_worker_has_another() {
    let run = |seed| bytes_of(&trained(ppo(), || long_game(Kind::Continuous), 2000, seed));
    assert!(run(1) == run(1) && run(1) != run(2));

    let (sender, draws) = std::sync::mpsc::channel();
    let draw = move |_| sender.send(random::fork().random::<u64>()).unwrap();
    let _pool = pool(settings(8), draw).unwrap();
    assert_eq!(std::collections::HashSet::<_>::from_iter(draws.iter().take(8)).len(), 8);
}

#[test]
fn a_crash_loses_only_the_decisions_whose_rewards_had_not_come() {
    let (recipe, game) = (ppo(), || long_game(Kind::Discrete));
    recipe.lock().n_steps = 10_000;
    let (mut trainer, theirs) = (game().start(&recipe), recipe.clone());
    trainer.auto_update = false;
    let play = move |post: Post| {
        drop(post.play(game(), &theirs, if post.serial == 0 { 25 } else { usize::MAX }));
    };
    let mut pool = pool(settings(1), play).unwrap();
    serve(&mut pool, &mut trainer, 40 * AGENTS as u64).unwrap();
    assert_eq!(pool.take_notices(), ["Worker 1 has ended (a thread). A new one takes its place."]);
    // Each of the two has one round open.
    assert_eq!(trainer.collector.snapshot().decisions(), 38 * AGENTS);
    assert_eq!((trainer.episodes(), pool.replacements()), (3 * AGENTS as u64, 1));
}

#[test]
fn a_generation_ends_though_its_candidates_crash_with_a_worker() {
    let mut trainer = long_game(Kind::Discrete).start(&evolution());
    let play = |post: Post| {
        // Those that come later have fewer agents, so they leave some numbers unused.
        let (agents, rounds) = if post.serial == 0 { (6, 5) } else { (2, usize::MAX) };
        drop(post.play(
            Game { length: 10, ..Game::new(Kind::Discrete, agents) },
            &evolution(),
            rounds,
        ));
    };
    serve(&mut pool(settings(2), play).unwrap(), &mut trainer, 1000).unwrap();
    assert!(trainer.updates() >= 2, "{}", trainer.updates());
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let mut trainer = long_game(Kind::Discrete).start(&ppo());
    let play = |post: Post| {
        let rounds = if post.serial == 0 { 5 } else { usize::MAX };
        let _game = post.play(long_game(Kind::Discrete), &ppo(), rounds);
        if post.serial == 0 {
            post.hang();
        }
    };
    let hasty = PoolSettings { timeout: Duration::from_millis(300), ..settings(2) };
    let mut pool = pool(hasty, play).unwrap();
    serve(&mut pool, &mut trainer, 1000).unwrap();
    let notice = "Worker 1 has hung for 0.3 s. A new one takes its place.".to_owned();
    assert!(pool.take_notices().contains(&notice));
}

#[test]
fn without_turns_a_slow_worker_holds_up_no_other() {
    let mut trainer = long_game(Kind::Discrete).start(&ppo());
    let play = |post: Post| match post.serial {
        0 => post.hang(),
        _ => drop(post.play(long_game(Kind::Discrete), &ppo(), usize::MAX)),
    };
    let mut pool = pool(PoolSettings { takes_turns: false, ..settings(2) }, play).unwrap();
    serve(&mut pool, &mut trainer, 1000).unwrap();
    assert_eq!(pool.replacements(), 0);
}

#[test]
fn a_workers_trainer_mirrors_the_learners() {
    let (mut trainer, (sender, mirrors)) =
        (seeded(1, || long_game(Kind::Discrete).start(&ppo())), std::sync::mpsc::channel());
    let play =
        move |post: Post| drop(sender.send(post.play(long_game(Kind::Discrete), &ppo(), 300)));
    let first = trainer.policy().clone();
    seeded(1, || serve(&mut pool(settings(1), play)?, &mut trainer, 300 * AGENTS as u64)).unwrap();
    let (game, mirror) = mirrors.recv().unwrap();
    assert_eq!((mirror.steps(), mirror.updates()), (trainer.steps(), game.events.len() as u64));
    assert!(mirror.updates() > 5 && figure(&mirror, "entropy") < 0.6);
    assert!(game.score(mirror.policy()) == 1.0 && game.score(&first) < 1.0);
}

#[test]
fn what_no_new_worker_can_mend_stops_the_run() {
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    type Misbehaviour = fn(Post);
    let cases: [(Misbehaviour, &str); 4] = [
        (|_| _ = STARTED.fetch_add(1, SeqCst), "failed 3 times in a row"),
        (|post| post.uplink.report_mistake("no floor".into()), "worker 1: no floor"),
        (|post| drop(post.play(long_game(Kind::Continuous), &ppo(), 9)), "depend on chance"),
        (|post| (0..2).for_each(|_| drop(post.play(long_game(Kind::Discrete), &ppo(), 3))), "over"),
    ];
    for (work, fragment) in cases {
        let mut trainer = long_game(Kind::Discrete).start(&ppo());
        let error = serve(&mut pool(settings(1), work).unwrap(), &mut trainer, 1000).unwrap_err();
        assert!(error.to_string().contains(fragment), "{error}");
    }
    assert_eq!(STARTED.load(SeqCst), 3);
    assert!([0, MAX_WORKERS + 1].iter().all(|count| pool(settings(*count), drop).is_err()));
}
