//! A `RefCell` for the thread that holds it mutably, and a reader-writer lock for all others.

use std::cell::{Cell, UnsafeCell};
use std::error::Error;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Readers are not tracked by thread, so a writer that waits for its own thread gives up instead.
const WRITE_PATIENCE: Duration = Duration::from_secs(2);
const NOBODY: usize = 0;
const LENT_MUTABLY: isize = -1;

type Borrowed<Guard> = Result<Guard, Box<dyn Error>>;

fn this_thread() -> usize {
    thread_local!(static MARKER: u8 = const { 0 });
    MARKER.with(|marker| ptr::from_ref(marker).addr())
}

pub struct GdCell<T> {
    value: UnsafeCell<T>,
    lock: RwLock<()>,
    writer: Writer,
    /// The mutable borrow that the writer set aside, from which its nested borrows derive.
    suspended: Cell<Option<NonNull<T>>>,
}

#[derive(Debug)]
struct Writer {
    thread: AtomicUsize,
    /// The writer's live borrows: a count of shared ones, or `LENT_MUTABLY`.
    borrows: Cell<isize>,
}

// SAFETY: the `Cell`s are touched only by the thread that holds the write lock, and the value is
// reached only as an `RwLock<T>` would allow.
unsafe impl<T: Send + Sync> Sync for GdCell<T> {}
// SAFETY: `suspended` is `None` unless a guard borrows the cell, which then cannot move.
unsafe impl<T: Send> Send for GdCell<T> {}

impl<T> GdCell<T> {
    pub fn new(value: T) -> Self {
        let writer = Writer { thread: AtomicUsize::new(NOBODY), borrows: Cell::new(0) };
        Self { value: value.into(), lock: RwLock::new(()), writer, suspended: Cell::new(None) }
    }

    #[inline]
    fn is_written_here(&self) -> bool {
        let writer = self.writer.thread.load(Relaxed);
        writer != NOBODY && writer == this_thread()
    }

    fn whole_value(&self) -> NonNull<T> {
        NonNull::from(&self.value).cast()
    }

    fn suspended_value(&self) -> Borrowed<NonNull<T>> {
        let value = self.suspended.get().filter(|_| self.writer.borrows.get() != LENT_MUTABLY);
        value.ok_or_else(|| "already borrowed mutably".into())
    }

    /// Waits while another thread holds the value mutably.
    #[inline]
    pub fn borrow(&self) -> Borrowed<RefGuard<'_, T>> {
        if !self.is_written_here() {
            let hold = Hold::Lock { _guard: self.lock.read_recursive() };
            return Ok(RefGuard { value: self.whole_value(), hold });
        }
        let value = self.suspended_value()?;
        self.writer.borrows.update(|count| count + 1);
        Ok(RefGuard { value, hold: Hold::Nested(&self.writer) })
    }

    /// Waits while other threads hold the value.
    pub fn borrow_mut(&self) -> Borrowed<MutGuard<'_, T>> {
        let (value, lock) = if self.is_written_here() {
            if self.writer.borrows.get() != 0 {
                return Err("already borrowed".into());
            }
            (self.suspended_value()?, None)
        } else {
            let lock = self.lock.try_write_for(WRITE_PATIENCE).ok_or("already borrowed")?;
            self.writer.thread.store(this_thread(), Relaxed);
            (self.whole_value(), Some(lock))
        };
        self.writer.borrows.set(LENT_MUTABLY);
        Ok(MutGuard { value, writer: &self.writer, lock, _invariant: PhantomData })
    }

    /// Sets this thread's mutable borrow aside, so that a callback can borrow the value again.
    pub fn make_inaccessible<'cell: 'value, 'value>(
        &'cell self,
        current: &'value mut T,
    ) -> Borrowed<InaccessibleGuard<'value, T>> {
        let is_current = self.is_written_here()
            && self.writer.borrows.get() == LENT_MUTABLY
            && ptr::eq(current, self.value.get());
        if !is_current {
            return Err("not the live mutable borrow".into());
        }
        self.writer.borrows.set(0);
        let outer = self.suspended.replace(Some(NonNull::from(current)));
        Ok(InaccessibleGuard { writer: &self.writer, suspended: &self.suspended, outer })
    }

    pub fn is_currently_bound(&self) -> bool {
        self.lock.is_locked()
    }
}

#[derive(Debug)]
enum Hold<'a> {
    Lock { _guard: RwLockReadGuard<'a, ()> },
    Nested(&'a Writer),
}

#[derive(Debug)]
pub struct RefGuard<'a, T> {
    value: NonNull<T>,
    hold: Hold<'a>,
}

impl<T> Deref for RefGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the read lock, or the writer's count of borrows, keeps mutable borrows out.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Drop for RefGuard<'_, T> {
    fn drop(&mut self) {
        if let Hold::Nested(writer) = self.hold {
            writer.borrows.update(|count| count - 1);
        }
    }
}

#[derive(Debug)]
pub struct MutGuard<'a, T> {
    value: NonNull<T>,
    writer: &'a Writer,
    /// Held by the outermost borrow only.
    lock: Option<RwLockWriteGuard<'a, ()>>,
    _invariant: PhantomData<&'a mut T>,
}

impl<T> Deref for MutGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is the only live borrow; outer ones are suspended until it ends.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for MutGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { self.value.as_mut() }
    }
}

impl<T> Drop for MutGuard<'_, T> {
    fn drop(&mut self) {
        self.writer.borrows.set(0);
        if self.lock.is_some() {
            self.writer.thread.store(NOBODY, Relaxed);
        }
    }
}

#[derive(Debug)]
pub struct InaccessibleGuard<'a, T> {
    writer: &'a Writer,
    suspended: &'a Cell<Option<NonNull<T>>>,
    outer: Option<NonNull<T>>,
}

impl<T> Drop for InaccessibleGuard<'_, T> {
    fn drop(&mut self) {
        let nested = self.writer.borrows.replace(LENT_MUTABLY);
        assert_eq!(nested, 0, "a nested borrow outlived the callback that made it");
        self.suspended.set(self.outer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutable_borrow_excludes_others_until_it_is_set_aside() {
        let cell = GdCell::new(1);
        let mut outer = cell.borrow_mut().unwrap();
        assert!(cell.borrow().is_err() && cell.borrow_mut().is_err());
        let aside = cell.make_inaccessible(&mut outer).unwrap();
        *cell.borrow_mut().unwrap() += 1;
        let shared = cell.borrow().unwrap();
        assert!(cell.borrow_mut().is_err());
        drop((shared, aside));
        assert!(cell.borrow().is_err());
        assert_eq!(*outer, 2);
        drop(outer);
        assert!(!cell.is_currently_bound());
    }

    #[test]
    fn threads_that_mix_reads_and_writes_lose_none() {
        let cell = GdCell::new((0, 0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..20_000 {
                        let (first, second) = *cell.borrow().unwrap();
                        assert_eq!(first, second);
                        let mut pair = cell.borrow_mut().unwrap();
                        *pair = (pair.0 + 1, pair.1 + 1);
                    }
                });
            }
        });
        assert_eq!(*cell.borrow().unwrap(), (80_000, 80_000));
    }
}
