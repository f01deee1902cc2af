//! NEON kernels for armv7, in instructions that are valid as ARM and as Thumb-2.

/// `asm!` that turns NEON on for its text and declares every vector register clobbered. It names
/// the d registers because stable Rust accepts a q register here and then ignores it, which corrupts
/// the caller's floats. The operands end with a comma; at most eleven fit in every profile.
macro_rules! neon_asm {
    ($($block:tt)*) => {{
        #[cfg(feature = "__trace")]
        {
            // `ci/asm` finds the names of the operands here.
            let _ = stringify!(operands $($block)*);
            fn marker() {}
            $crate::kernel::trace::record(marker);
        }
        core::arch::asm!(
            ".fpu neon",
            $($block)*
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _, out("d10") _, out("d11") _,
            out("d12") _, out("d13") _, out("d14") _, out("d15") _, out("d16") _, out("d17") _,
            out("d18") _, out("d19") _, out("d20") _, out("d21") _, out("d22") _, out("d23") _,
            out("d24") _, out("d25") _, out("d26") _, out("d27") _, out("d28") _, out("d29") _,
            out("d30") _, out("d31") _,
            options(nostack),
        );
        // Otherwise the object file is marked as needing NEON. The assembler cannot restore its
        // FPU, so this names the one that armv7 targets start with.
        core::arch::asm!(".fpu vfpv3", options(nomem, nostack, preserves_flags));
    }};
}

#[macro_use]
mod epilogue;
#[macro_use]
mod deconv;
#[macro_use]
mod elementwise;
#[macro_use]
mod resize;
#[macro_use]
mod unroll;

mod depthwise;
mod gather;
mod gemm;
mod pool;
mod transpose;
#[macro_use]
mod winograd;
