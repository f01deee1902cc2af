//! `runner REPEAT LINE...` runs one layer, given as a line of `layers.txt`, REPEAT times. It
//! prints the kernel's name and the bytes of scratch. It exits with 2 if the line is malformed,
//! and with 3 if the library refuses the layer.

#[path = "../../layer_list.rs"]
mod layer_list;

use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::fmt::Display;
use std::hint::black_box;

use layer_list::Layer;
use neonconv::Context;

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

fn exit(status: i32, error: impl Display) -> ! {
    eprintln!("{error}");
    std::process::exit(status)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (repeat, line) = arguments.split_first().ok_or("usage: runner REPEAT LINE")?;
    let repeat: usize = repeat.parse()?;
    let layer = Layer::parse(&line.join(" ")).unwrap_or_else(|error| exit(2, error));
    let built = layer.build().unwrap_or_else(|error| exit(3, error));
    let (input, mut output) = built.buffers();
    let mut context = Context::new();
    let mut calls = 0;
    while black_box(calls) < repeat {
        built.run(&mut context, &input, black_box(&mut output))?;
        // A system call that marks the end of each call for the counting plugin.
        std::thread::yield_now();
        calls += 1;
    }
    println!("{} {}", built.kernel_name(), context.scratch_bytes());
    Ok(())
}
