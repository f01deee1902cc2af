//! An allocator whose addresses depend only on the sizes asked for.
//!
//! Cache misses and the instructions of `memcpy` depend on addresses. The system's would move with
//! the size of this program and the length of its path, and a layer's cost with them by up to 2%.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// An address that QEMU leaves free.
const PLACE: usize = 0x5000_0000;
const BYTES: usize = if cfg!(target_pointer_width = "64") { 4 << 30 } else { 1 << 30 };

/// Each allocation starts on a cache line, as the peers' do.
const LINE: usize = 64;

static START: LazyLock<Option<usize>> = LazyLock::new(|| {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: without `MAP_FIXED` the address is a hint, and nothing in use is replaced.
    let start = unsafe { libc::mmap(without_provenance_mut(PLACE), BYTES, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then(|| start.expose_provenance())
});
static USED: AtomicUsize = AtomicUsize::new(0);

/// Hands out consecutive addresses, and never takes any back.
struct Arena;

#[global_allocator]
static ALLOCATOR: Arena = Arena;

fn take(layout: Layout) -> Option<usize> {
    let align = layout.align().max(LINE);
    let len = layout.size().next_multiple_of(LINE).checked_add(align - LINE)?;
    let grow = |used: usize| used.checked_add(len).filter(|&used| used <= BYTES);
    Some(((*START)? + USED.try_update(Relaxed, Relaxed, grow).ok()?).next_multiple_of(align))
}

// SAFETY: each block is aligned, lies within the mapping, and is handed out once.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout).map_or(null_mut(), std::ptr::with_exposed_provenance_mut)
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
