//! Counts the heap, so it has a process to itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bgp::regression::{Benchmark, Runner, Settings};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

struct Counted(AtomicUsize);

// SAFETY: each call is passed unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static HEAP: Counted = Counted(AtomicUsize::new(0));

#[test]
fn memory_is_flat_over_ten_thousand_generations() {
    let mut settings = Settings::preset("BP2A-REPT").unwrap();
    // The size limit keeps a growth in the formulas themselves out of the count.
    (settings.generations, settings.population, settings.max_size) = (10_000, 10, 20);
    let mut peaks = [0; 5];
    let outcome = Runner::new(settings)
        .with_hook(|generation| {
            let fifth = &mut peaks[generation.record().generation.saturating_sub(1) / 2000];
            *fifth = HEAP.0.load(Relaxed).max(*fifth);
            ControlFlow::Continue(())
        })
        .run(
            &Benchmark::named("keijzer4").unwrap().data(),
            &mut Xoshiro256PlusPlus::seed_from_u64(1),
        );
    println!("the most bytes in use in each 2,000 generations: {peaks:?}");
    assert_eq!(outcome.unwrap().last.generation, 10_000);
    // Keeping even 8 bytes for each generation would add 64,000.
    assert!(peaks[4] < peaks[0] + 50_000, "{peaks:?}");
}
