//! The episodes that are being recorded, and those that are finished.

use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use noggin_core::formats::demonstrations::Episode;
use noggin_core::rl::Ending;

use crate::agents::learning_agent::Marks;
use crate::agents::stepping::Agent;

/// An episode that has yet to get its last observation.
struct Take {
    episode: Episode,
    marks: Rc<Marks>,
    controller: Option<Gd<Node>>,
}

impl Take {
    fn is_over(&self) -> bool {
        let is_done = |node: &Gd<Node>| node.is_instance_valid() && node.get("done").booleanize();
        self.marks.ended.get()
            || self.marks.truncated.get()
            || (1..=self.episode.actions.len() as u64).contains(&self.marks.max_steps.get())
            || self.controller.as_ref().is_some_and(is_done)
    }
}

#[derive(Default)]
pub struct Takes {
    pub finished: Vec<Episode>,
    /// Counts the changes to `finished`.
    pub revision: u64,
    /// By the agent's slot.
    running: BTreeMap<usize, Take>,
    /// By slot, the finished episodes whose last observation is still a stand-in.
    awaiting: BTreeMap<usize, usize>,
}

impl Takes {
    pub fn record(&mut self, agent: &Agent, observation: &[f32], action: &[f32]) {
        let take = self.running.entry(agent.slot).or_insert_with(|| Take {
            episode: Episode::default(),
            marks: agent.marks.clone(),
            controller: agent.is_controller().then(|| agent.node.clone()),
        });
        take.episode.observations.push(observation.to_vec());
        take.episode.actions.push(action.to_vec());
    }

    /// The format needs an observation after the last action. The one before stands in for it.
    fn finish(&mut self, slot: usize) {
        let Some(Take { mut episode, .. }) = self.running.remove(&slot) else { return };
        episode.observations.extend(episode.observations.last().cloned());
        self.awaiting.insert(slot, self.finished.len());
        self.finished.push(episode);
        self.revision += 1;
    }

    pub fn end(&mut self, ending: Ending) {
        self.finish(ending.agent);
        if let Some((index, observation)) =
            self.awaiting.remove(&ending.agent).zip(ending.observation)
            && let Some(last) = self.finished[index].observations.last_mut()
        {
            *last = observation;
            self.revision += 1;
        }
    }

    fn over(&self) -> impl Iterator<Item = usize> {
        self.running.iter().filter(|(_, take)| take.is_over()).map(|(slot, _)| *slot)
    }

    pub fn count(&self) -> usize {
        self.finished.len() + self.over().count()
    }

    /// Finishes the episodes that are marked as over, since there may never be another step.
    pub fn catch_up(&mut self) {
        self.over().collect::<Vec<_>>().into_iter().for_each(|slot| self.finish(slot));
    }

    pub fn discard_last(&mut self) -> bool {
        self.catch_up();
        let was_there = self.finished.pop().is_some();
        self.awaiting.retain(|_, index| *index < self.finished.len());
        self.revision += u64::from(was_there);
        was_there
    }
}
