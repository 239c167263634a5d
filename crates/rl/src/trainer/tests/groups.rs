//! Agents that win and lose together.

use super::squad::Corridors;
use super::*;
use crate::Membership;

const GATE: i32 = 7;

/// Members 0 and 1 decide, 0 leaves, and 1 decides three more times. The group earns 8 after the
/// second moment and 16 after the last, and each member 1 of its own at the end.
fn one_leaves(trainer: &mut Trainer, mut between: impl FnMut(&mut Trainer)) {
    for (agents, total, share) in
        [(vec![0, 1], 5.0, 0.0), (vec![1], 5.0, 0.0), (vec![1], 13.0, 8.0), (vec![1], 13.0, 0.0)]
    {
        let rows = agents.len();
        let batch = Batch {
            agents,
            teams: vec![0; rows],
            firsts: vec![rows == 2; rows],
            rewards: vec![share; rows],
            groups: vec![Some(Membership { episode: 9, total, share }); rows],
            observations: vec![0.0; 4 * rows],
            masks: vec![1; 3 * rows],
        };
        trainer.act(&batch, &mut Vec::new()).unwrap();
        between(trainer);
    }
    let ending = |(agent, share): (usize, f32)| Ending {
        agent,
        outcome: Outcome::Ended,
        reward: share + 1.0,
        share,
        observation: None,
        episode_return: 25.0,
        length: 1,
        left: agent == 0,
    };
    trainer.end(&[(0, 24.0), (1, 16.0)].map(ending));
}

fn rewards(trainer: &Trainer) -> Vec<f32> {
    let experience = trainer.collector.snapshot();
    experience.trajectories().flatten().map(|row| experience.row(row).reward()).collect()
}

#[test]
fn without_a_critic_what_follows_a_members_leaving_is_discounted_as_for_the_others() {
    let recipe = dqn();
    recipe.lock().gamma = 0.5;
    let mut trainer = Trainer::start(&recipe, &Corridors::task(), None).unwrap();
    one_leaves(&mut trainer, |_| {});
    assert_eq!(rewards(&trainer), [1.0 + 8.0 / 2.0 + 16.0 / 8.0, 0.0, 8.0, 0.0, 17.0]);
}

#[test]
fn the_critic_credits_a_member_that_is_gone_also_across_updates() {
    use crate::learn::ppo::groups::GroupCritic;
    use crate::learn::ppo::rollout::Rollout;
    let settings = PpoSettings { gamma: 0.5, gae_lambda: 1.0, ..PpoSettings::default() };
    for (is_cut, expected) in [
        (false, vec![6.0, 6.0, 12.0, 8.0, 16.0]),
        // What the first update knew, and then the decisions whose rewards came later.
        (true, vec![4.0, 8.0, 4.0, 8.0, 16.0]),
    ] {
        let mut trainer = Trainer::start(&ppo(), &Corridors::task(), None).unwrap();
        let (policy, mut generator) = (trainer.policy().clone(), random::seeded(1));
        let (mut critic, mut found) = (GroupCritic::new(&policy, &mut generator).unwrap(), vec![]);
        let mut update = |trainer: &mut Trainer| {
            let experience = trainer.collector.take();
            let values = vec![0.0; experience.row_count()];
            let mut rollout = Rollout::new(experience, 0, &values, false, &settings).unwrap();
            let credit = critic.credit(&mut rollout, &policy, &settings, &mut generator);
            noggin_core::slices::at_once(credit).unwrap();
            critic.forget_values();
            found.extend(rollout.runs.iter().map(|run| rollout.credits[run.start]));
        };
        one_leaves(&mut trainer, |trainer| {
            if is_cut && trainer.steps() == 4 {
                update(trainer);
            }
        });
        assert_eq!(rewards(&trainer).iter().sum::<f32>(), 2.0, "the rows keep their own rewards");
        update(&mut trainer);
        assert_eq!(found, expected);
    }
}

#[test]
fn a_group_learns_to_give_one_member_up() {
    for memory_size in [0, 4] {
        let recipe = recipe(|ppo: &mut PpoSettings| {
            (ppo.n_steps, ppo.n_epochs, ppo.learning_rate) = (32, 4, 0.003);
            ppo.network.memory_size = memory_size;
        });
        let (mut game, mut trainer) = seeded(1, || {
            let trainer = Trainer::start(&recipe, &Corridors::task(), None).unwrap();
            (Corridors::new(GATE, 8), trainer)
        });
        game.train(&mut trainer, 30_000);
        let score = game.score(trainer.policy());
        assert!(score > 0.9 && figure(&trainer, "baseline_loss") < 1.0, "{score}");
    }
}

#[test]
fn a_checkpoint_holds_the_critic_and_the_groups_of_its_experience() {
    let (mut game, mut trainer) = seeded(1, || {
        let trainer = Trainer::start(&ppo(), &Corridors::task(), None).unwrap();
        (Corridors::new(GATE, 8), trainer)
    });
    game.train(&mut trainer, 2000);
    let bytes = bytes_of(&trainer);
    let keys = Archive::from_bytes(&bytes).unwrap().tensors;
    assert!(keys.contains_key("experience.ties") && keys["groups.owed"].count() > 0);
    let mut later = resumed(&ppo(), &bytes);
    assert!(bytes_of(&later) == bytes);

    // The new game numbers its episodes from 0 again.
    let earlier = later.collector.snapshot();
    seeded(2, || Corridors::new(GATE, 8)).step(&mut later).unwrap();
    let all = later.collector.snapshot();
    let newest = earlier.ties.iter().map(|(_, tie)| tie.episode).max().unwrap();
    let mut new = all.ties.iter().filter(|(row, _)| *row >= earlier.row_count()).peekable();
    assert!(new.peek().is_some() && new.all(|(_, tie)| tie.episode > newest));
    assert!(later.update(Pace::Wait) && figure(&later, "group_value_loss").is_finite());
}
