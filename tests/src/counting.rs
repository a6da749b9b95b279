//! An allocator that counts, for each thread apart so that tests can run side by side.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What a thread has asked of the allocator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Allocations and reallocations.
    pub allocations: usize,
    /// The sum of their sizes.
    pub bytes: usize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { allocations: 0, bytes: 0 }) };
}

/// The system's allocator, with a count. Name it as a test's `#[global_allocator]`.
pub struct Counting;

// SAFETY: the system's allocator does all the work, and the count allocates nothing. The default `realloc` and
// `alloc_zeroed` go through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Usage { allocations, bytes } = USAGE.get();
        USAGE.set(Usage { allocations: allocations + 1, bytes: bytes.saturating_add(layout.size()) });
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// What this thread allocates during `work`.
///
/// # Panics
/// If [`Counting`] is not the global allocator, since all work would then seem free.
pub fn usage(work: impl FnOnce()) -> Usage {
    USAGE.take();
    drop(std::hint::black_box(Box::new(0_u8)));
    assert_eq!(USAGE.take().allocations, 1, "`Counting` must be the global allocator");
    work();
    USAGE.take()
}
