//! Drops long chains of owners without a stack frame for each link.

use std::any::Any;
use std::cell::{Cell, RefCell};

const MAX_DEPTH: u32 = 16;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Call this from a link's `Drop` on what it owns. The chain may pass through anything, even a
/// script's lambda: links too far down are left to the outermost call.
pub fn deep_drop<T: 'static>(owned: T) {
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        // This fails only while the thread ends, and then drops in place.
        let _ = POSTPONED.try_with(|postponed| postponed.borrow_mut().push(Box::new(owned)));
        return;
    }
    DEPTH.set(depth + 1);
    drop(owned);
    if depth == 0 {
        while let Ok(Some(link)) = POSTPONED.try_with(|postponed| postponed.borrow_mut().pop()) {
            drop(link);
        }
    }
    DEPTH.set(depth);
}
