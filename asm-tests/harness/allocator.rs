//! A global allocator that can put guard pages around allocations, and counts them.
//!
//! Going through the allocator guards the library's packed weights and scratch as well as the
//! caller's slices.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// The end of an allocation that touches a guard page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Start,
    End,
}

thread_local! {
    static SIDE: Cell<Option<Side>> = const { Cell::new(None) };
    static COUNT: Cell<usize> = const { Cell::new(0) };
    /// The bytes allocated less those freed, with wrapping.
    static HELD: Cell<usize> = const { Cell::new(0) };
}

/// The addresses of the live guarded allocations; zero marks a free slot.
static GUARDED: [AtomicUsize; 2048] = [const { AtomicUsize::new(0) }; 2048];

/// Runs `work` with guard pages around each of this thread's allocations of floats or bytes.
pub fn guarded<T>(side: Side, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Side>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SIDE.set(self.0);
        }
    }
    let _restore = Restore(SIDE.replace(Some(side)));
    work()
}

/// How often `work` allocates on this thread.
pub fn allocations(work: impl FnOnce()) -> usize {
    let before = COUNT.get();
    work();
    COUNT.get() - before
}

/// What `make` returns, and the bytes that it allocated on this thread and has not freed.
pub fn held<T>(make: impl FnOnce() -> T) -> (T, usize) {
    let before = HELD.get();
    (make(), HELD.get().wrapping_sub(before))
}

fn page() -> usize {
    // SAFETY: `sysconf` takes any name.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn swap_slot(from: usize, to: usize) -> bool {
    GUARDED.iter().any(|slot| {
        slot.load(SeqCst) == from && slot.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    })
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: a guarded block is a fresh mapping, whose size keeps it aligned, that only `dealloc` unmaps.
// Every other block is the system allocator's.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        HELD.set(HELD.get().wrapping_add(layout.size()));
        // A backtrace takes more blocks than there are slots, and deadlocks if one is refused.
        let side = SIDE.get().filter(|_| !std::thread::panicking());
        let Some(side) = side.filter(|_| layout.align() <= align_of::<f32>()) else {
            // SAFETY: the caller's layout is passed on.
            return unsafe { System.alloc(layout) };
        };
        let (page, flags) = (page(), libc::MAP_PRIVATE | libc::MAP_ANON);
        let len = layout.size().next_multiple_of(page);
        // SAFETY: all addresses lie within the new mapping.
        unsafe {
            let mapping = libc::mmap(null_mut(), len + 2 * page, libc::PROT_NONE, flags, -1, 0);
            if mapping == libc::MAP_FAILED
                || libc::mprotect(mapping.add(page), len, libc::PROT_READ | libc::PROT_WRITE) != 0
            {
                return null_mut();
            }
            let block = mapping.add(page + if side == Side::End { len - layout.size() } else { 0 });
            if swap_slot(0, block.addr()) { block.cast() } else { null_mut() }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get().wrapping_sub(layout.size()));
        let at_a_page =
            [0, layout.size()].iter().any(|end| (block.addr() + end).is_multiple_of(4096));
        // SAFETY: a block in the table has the mapping that `alloc` gave it; others are the system's.
        unsafe {
            if at_a_page && swap_slot(block.addr(), 0) {
                let page = page();
                let mapping = block.sub(block.addr() % page + page);
                libc::munmap(mapping.cast(), layout.size().next_multiple_of(page) + 2 * page);
            } else {
                System.dealloc(block, layout);
            }
        }
    }
}
