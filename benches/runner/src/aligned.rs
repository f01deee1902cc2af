//! The allocator.

use std::alloc::{GlobalAlloc, Layout, System};

/// Starts each allocation on a cache line, as the peers do. The instructions of `memcpy` depend on
/// addresses, which would otherwise depend on the length of this program's path.
struct Aligned;

#[global_allocator]
static ALLOCATOR: Aligned = Aligned;

// SAFETY: both methods hand `System` the same widened layout, which satisfies the caller's.
unsafe impl GlobalAlloc for Aligned {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.align_to(64) {
            // SAFETY: the size is the caller's, so not zero.
            Ok(layout) => unsafe { System.alloc(layout) },
            Err(_) => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if let Ok(layout) = layout.align_to(64) {
            // SAFETY: `alloc` got the pointer from `System` with this layout.
            unsafe { System.dealloc(pointer, layout) }
        }
    }
}
