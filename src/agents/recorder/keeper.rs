//! Sees that finished episodes reach a file.

use std::time::Instant;

use godot::classes::Time;
use godot::prelude::*;
use noggin_core::formats::demonstrations::{self, Episode};
use noggin_core::{ErrorKind, Result, ensure};

use super::takes::Takes;
use crate::files;
use crate::report::log;

/// After an unasked save, the next waits this many times as long as that took.
const REST_FACTOR: u32 = 20;

#[derive(Default)]
pub struct Keeper {
    pub takes: Takes,
    path: GString,
    /// What the file at `path` held, once it has been read.
    earlier: Option<Vec<Episode>>,
    /// The revisions that were last tried at `path`, and last saved anywhere.
    tried: u64,
    saved: u64,
    rests_until: Option<Instant>,
    has_complained: bool,
}

fn write<'a>(path: &GString, episodes: impl Iterator<Item = &'a Episode>) -> Result<()> {
    files::save(path, &["json"], |_| Ok(demonstrations::encode(episodes)))
}

fn read_if_there(path: &GString) -> Result<Vec<Episode>> {
    match files::load(path, &["json"], |_, bytes| demonstrations::decode(bytes)) {
        Err(error) if error.kind() == ErrorKind::FileNotFound => Ok(Vec::new()),
        loaded => loaded,
    }
}

/// The lengths of the observations and of the actions.
fn widths(episodes: &[Episode]) -> Option<[usize; 2]> {
    episodes
        .iter()
        .find_map(|episode| Some([episode.observations[0].len(), episode.actions.first()?.len()]))
}

impl Keeper {
    pub fn path(&self) -> GString {
        self.path.clone()
    }

    pub fn set_path(&mut self, path: GString) {
        if path != self.path {
            self.keep_now();
            (self.path, self.earlier, self.tried, self.has_complained) = (path, None, 0, false);
        }
    }

    pub fn save(&mut self, path: &GString) -> Result<()> {
        self.takes.catch_up();
        if *path == self.path {
            return self.add_to_own_file();
        }
        ensure!(
            !self.takes.finished.is_empty(),
            "no episode has finished; call end_episode() on the agent"
        );
        write(path, self.takes.finished.iter()).map(|()| self.saved = self.takes.revision)
    }

    fn add_to_own_file(&mut self) -> Result<()> {
        self.tried = self.takes.revision;
        let earlier = match &mut self.earlier {
            Some(earlier) => earlier,
            none => none.insert(read_if_there(&self.path)?),
        };
        if let Some((old, new)) = widths(earlier).zip(widths(&self.takes.finished)) {
            ensure!(
                old == new,
                "\"{}\" holds observations and actions of {old:?} values, but the new ones have {new:?}; choose another path",
                self.path
            );
        }
        write(&self.path, earlier.iter().chain(&self.takes.finished))
            .map(|()| self.saved = self.tried)
    }

    /// Saves what is new to `path`, unless saving would take up much of the game's time.
    pub fn keep_soon(&mut self) {
        if self.tried != self.takes.revision
            && self.rests_until.is_none_or(|until| until <= Instant::now())
        {
            self.keep_now();
        }
    }

    pub fn keep_now(&mut self) {
        self.takes.catch_up();
        if self.path.is_empty() || self.tried == self.takes.revision {
            return;
        }
        let start = Instant::now();
        if let Err(error) = self.add_to_own_file()
            && !std::mem::replace(&mut self.has_complained, true)
        {
            log("DemonstrationRecorder.save_path", &error);
        }
        self.rests_until = Some(Instant::now() + start.elapsed() * REST_FACTOR);
    }
}

impl Drop for Keeper {
    /// Somebody played these episodes, so they are not thrown away for want of a path.
    fn drop(&mut self) {
        self.keep_now();
        if self.saved == self.takes.revision || self.takes.finished.is_empty() {
            return;
        }
        let time = Time::singleton();
        let date = time.get_datetime_string_from_system().to_string().replace(':', "-");
        let path =
            GString::from(&format!("user://demonstrations/{date}-{}.json", time.get_ticks_usec()));
        match write(&path, self.takes.finished.iter()) {
            Ok(()) => godot_warn!(
                "DemonstrationRecorder: it was freed with unsaved episodes, which are now in {path}; set its save_path, or call save()"
            ),
            Err(error) => log("DemonstrationRecorder", &error),
        }
    }
}
