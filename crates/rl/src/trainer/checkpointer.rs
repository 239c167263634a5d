//! Which of a run's files are due, and their writing beside the game.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use noggin_core::Result;
use noggin_core::formats::write_atomically;
use noggin_core::slices::{Errand, pause};
use parking_lot::Mutex;

use super::Event;
use super::shelf::Shelf;

/// From one timed save to the next, at least. The editor's Stop ends a game without notice.
pub const SAVE_INTERVAL: Duration = Duration::from_secs(5);
/// Large files wait this many times as long as they took to write.
const REST: u32 = 20;

/// The files that a trainer keeps up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// The latest policy.
    Policy,
    Best,
    Checkpoint,
}

impl File {
    /// In the order of writing, so that a checkpoint is never ahead of the others.
    pub const ALL: [Self; 3] = [Self::Policy, Self::Best, Self::Checkpoint];
}

/// Makes a file's bytes, on the writing thread.
pub type Content = Box<dyn FnOnce() -> Result<Vec<u8>> + Send>;

#[derive(Default)]
struct Place {
    path: Option<PathBuf>,
    /// Whether it is to be written as soon as can be.
    is_wanted: bool,
    /// The progress of the run that it holds.
    edition: Option<u64>,
    has_failed: bool,
}

struct Written {
    file: File,
    path: PathBuf,
    kept: Option<PathBuf>,
    outcome: Result<()>,
}

#[derive(Default)]
pub struct Checkpointer {
    places: [Place; 3],
    pub shelf: Arc<Mutex<Shelf>>,
    writing: Option<Errand<(Vec<Written>, Duration)>>,
    /// Of the next timed save.
    pub due_at: Option<Instant>,
}

impl Checkpointer {
    pub fn path(&self, file: File) -> Option<&PathBuf> {
        self.places[file as usize].path.as_ref()
    }

    pub fn set_path(&mut self, file: File, path: Option<PathBuf>) {
        self.places[file as usize] = Place { path, ..Place::default() };
        self.due_at.get_or_insert_with(|| Instant::now() + SAVE_INTERVAL);
    }

    pub fn has_paths(&self) -> bool {
        self.places.iter().any(|place| place.path.is_some())
    }

    pub fn want(&mut self, file: File) {
        let place = &mut self.places[file as usize];
        place.is_wanted = place.path.is_some();
    }

    pub fn want_all(&mut self) {
        File::ALL.into_iter().for_each(|file| self.want(file));
    }

    pub fn is_wanted(&self) -> bool {
        self.places.iter().any(|place| place.is_wanted)
    }

    pub fn is_writing(&self) -> bool {
        self.writing.is_some()
    }

    /// When the time has come, wants each file that does not hold its present edition.
    pub fn watch_the_clock(&mut self, edition: impl Fn(File) -> u64) {
        if self.due_at.is_some_and(|due_at| Instant::now() >= due_at) {
            self.due_at = Some(Instant::now() + SAVE_INTERVAL);
            for file in File::ALL {
                if self.places[file as usize].edition != Some(edition(file)) {
                    self.want(file);
                }
            }
        }
    }

    /// Takes the wish for a file, and returns its path if there was one.
    pub fn take_wish(&mut self, file: File, edition: u64) -> Option<PathBuf> {
        let place = &mut self.places[file as usize];
        let path = place.path.clone().filter(|_| std::mem::take(&mut place.is_wanted))?;
        place.edition = Some(edition);
        Some(path)
    }

    /// Nothing else may be being written.
    pub fn write(&mut self, orders: Vec<(File, PathBuf, Content)>, on_thread: bool) {
        let shelf = self.shelf.clone();
        let work = async move {
            let (mut written, mut took) = (Vec::new(), Duration::ZERO);
            for (file, path, content) in orders {
                let (start, mut kept) = (Instant::now(), None);
                let outcome = content().and_then(|bytes| {
                    kept = shelf.lock().make_way(file, &path)?;
                    write_atomically(&path, &bytes)
                });
                written.push(Written { file, path, kept, outcome });
                took += start.elapsed();
                pause().await;
            }
            Ok((written, took))
        };
        self.writing = Some(Errand::start(Box::pin(work), on_thread));
    }

    pub fn advance(&self, time: Duration) {
        self.writing.iter().for_each(|writing| writing.advance(time));
    }

    pub fn has_written(&self) -> bool {
        self.writing.as_ref().is_some_and(Errand::is_done)
    }

    /// Waits for what is being written, and returns its first failure.
    pub fn finish(&mut self, events: &mut impl Extend<Event>) -> Result<()> {
        let Some(writing) = self.writing.take() else { return Ok(()) };
        let ((written, took), mut first) = (writing.finish()?, Ok(()));
        self.due_at = self.due_at.max(Some(Instant::now() + REST * took));
        for Written { file, path, kept, outcome } in written {
            let outcome = outcome.map_err(|error| error.within(format_args!("{path:?}")));
            events.extend(kept.map(|copy| Event::Kept { path, copy }));
            let place = &mut self.places[file as usize];
            let had_failed = std::mem::replace(&mut place.has_failed, outcome.is_err());
            if let Err(error) = &outcome {
                place.edition = None;
                events.extend((!had_failed).then(|| Event::NotSaved(file, error.clone())));
            }
            first = first.and(outcome);
        }
        first
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        // Half of a run's files would not fit the other half.
        let _ = self.finish(&mut Vec::new());
    }
}
