//! How PPO collects: everybody samples the latest policy, or in self-play a past one.

use std::sync::Arc;

use noggin_core::formats::Archive;
use noggin_core::random::{self, Generator};
use noggin_core::{Result, ensure};
use serde_json::{Value, json};

use super::PpoSettings;
use crate::experience::{Experience, Form, Side};
use crate::league::League;
use crate::learn::cloning::Examples;
use crate::learn::{Clock, Coach, Reader, Saved};
use crate::{Batch, Ending, Policy, demonstrations};

/// The decisions per update when `n_steps` is 0, and the fewest of them from one agent.
const USUAL_ROLLOUT: usize = 2048;
const SHORTEST_ROLLOUT: usize = 16;

/// Once this many episodes have ended with a gain, the agents have found their way, and noise that
/// changes slowly would only make them clumsy.
const GAINS_TO_STEADY: u64 = 50;

pub struct Lesson {
    pub experience: Experience,
    /// In self-play.
    pub elo: Option<f64>,
    pub recordings: Option<Arc<Experience>>,
}

pub struct PpoCoach {
    league: League,
    /// The episodes with a return above 0, up to `GAINS_TO_STEADY`.
    gains: u64,
    /// The paths that `recordings` were read from.
    paths: Vec<String>,
    recordings: Option<Arc<Experience>>,
    generator: Generator,
}

impl PpoCoach {
    pub(super) fn new() -> Self {
        Self {
            league: League::default(),
            gains: 0,
            paths: Vec::new(),
            recordings: None,
            generator: random::fork(),
        }
    }

    fn sway(&self, clock: &Clock) -> f32 {
        clock.sway() * (1.0 - self.gains as f32 / GAINS_TO_STEADY as f32)
    }
}

impl Coach<PpoSettings> for PpoCoach {
    fn read_files(&mut self, policy: &Policy, settings: &PpoSettings, read: Reader) -> Result<()> {
        let PpoSettings { demonstrations: paths, imitation, .. } = settings;
        ensure!(
            *imitation == 0.0 || !paths.is_empty(),
            "PPO.imitation is {imitation}, but PPO.demonstrations is empty; give it the path of a recording"
        );
        if self.paths == *paths {
            return Ok(());
        }
        let mut recordings = Experience::new(Form::of(policy));
        let mut add = |bytes: &[u8]| {
            let mut examples = Examples::new(policy.space.clone());
            examples.add(demonstrations::decode(bytes)?)?;
            let shown = examples.experience(policy)?;
            ensure!(shown.decisions() > 0, "it holds no decision");
            recordings.append(&shown);
            Ok(())
        };
        let added = paths.iter().try_for_each(|path| read(path, &mut add));
        added.map_err(|error| error.within("PPO.demonstrations"))?;
        (self.paths, self.recordings) = (paths.clone(), Some(recordings.into()));
        Ok(())
    }

    fn cast(
        &mut self,
        policy: &Arc<Policy>,
        batch: &Batch,
        clock: &Clock,
        settings: &PpoSettings,
    ) -> Result<Vec<Side>> {
        let mut sides = self.league.sides(batch, policy, &settings.league, &mut self.generator);
        sides.iter_mut().for_each(|side| side.whims.sway = self.sway(clock));
        Ok(sides)
    }

    fn end(&mut self, endings: &[Ending]) {
        self.league.end(endings);
        let gains = endings.iter().filter(|ending| ending.episode_return > 0.0).count();
        self.gains = (self.gains + gains as u64).min(GAINS_TO_STEADY);
    }

    fn is_learner(&self, agent: usize) -> bool {
        !self.league.is_opponent(agent)
    }

    fn readiness(&self, clock: &Clock, settings: &PpoSettings) -> f64 {
        let needed = match settings.n_steps {
            0 => USUAL_ROLLOUT.max(SHORTEST_ROLLOUT * clock.agents),
            each => each.saturating_mul(clock.agents),
        };
        clock.decisions as f64 / needed as f64
    }

    fn plan(
        &mut self,
        policy: &Policy,
        experience: Experience,
        clock: &Clock,
        settings: &PpoSettings,
    ) -> Result<Option<Lesson>> {
        if experience.decisions() == 0 {
            return Ok(None);
        }
        let elo = settings.league.self_play.then(|| {
            self.league.advance(policy, clock.steps, &settings.league, &mut self.generator);
            self.league.elo()
        });
        Ok(Some(Lesson { experience, elo, recordings: self.recordings.clone() }))
    }

    fn save(&self) -> Result<Saved> {
        let (league, gains) = (self.league.snapshot(), self.gains);
        Ok(Arc::new(move |archive| Ok(json!({"league": league.save(archive)?, "gains": gains}))))
    }

    fn load(&mut self, archive: &mut Archive, state: &Value, policy: &Policy) -> Result<()> {
        self.league = League::load(archive, &state["league"], policy)?;
        self.gains = state["gains"].as_u64().unwrap_or(0).min(GAINS_TO_STEADY);
        Ok(())
    }
}
