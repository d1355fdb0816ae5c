//! A steady round does not allocate. This counts for the whole process, so it is alone in it.

#[expect(dead_code, unused_imports, unused_macros, reason = "this needs only a part of it")]
#[path = "all/support.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mwu_core::{Policy, Runner, Stop};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller keeps the same contract for both allocators.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got this pointer from the system's allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn more_rounds_make_no_more_allocations() {
    // A thread allocates the first time that it waits, which may be in any round.
    for (threads, leeway) in [(1, 0), (2, 8)] {
        let allocations = |rounds| {
            let count = |mut policy: Box<dyn Policy>| {
                let runner = Runner::new(Stop::Rounds(rounds)).threads(threads);
                let before = ALLOCATIONS.load(Relaxed);
                runner.run(&mut *policy, &mut support::rng(0), |arm, _| arm as f64 / 99.0).unwrap();
                ALLOCATIONS.load(Relaxed) - before
            };
            support::policies_and_adaptive(100).map(count).collect::<Vec<_>>()
        };
        // The test harness allocates once as it starts to wait, which on a busy machine can be late.
        let twice = allocations(1000).into_iter().zip(allocations(1000));
        let long: Vec<_> = twice.map(|(first, second)| first.min(second)).collect();
        let short = allocations(1);
        assert!(short.iter().zip(&long).all(|(short, &long)| long <= short + leeway), "{long:?}");
    }
}
