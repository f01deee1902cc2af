//! What this machine can run: its instruction sets, its kinds of core, and the block sizes for each.

/// Keeps the code for the kernels that this target has. Only this macro knows which those are.
macro_rules! by_target {
    (
        aarch64: { $($aarch64:tt)* }
        armv7: { $($armv7:tt)* }
        x86_64: { $($x86_64:tt)* }
        other: { $($other:tt)* }
    ) => {
        cfg_select! {
            all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little",
                target_pointer_width = "64",
            ) => { $($aarch64)* }
            all(
                target_arch = "arm",
                target_endian = "little",
                any(target_os = "linux", target_os = "android", feature = "assume-neon"),
                // Without an FPU the compiler refuses or ignores the clobbers of d8 to d15. Of the
                // `eabi` targets only Android's armv7 has one. Its armv5te lacks 64-bit atomics.
                any(not(target_abi = "eabi"), all(target_os = "android", target_has_atomic = "64")),
            ) => { $($armv7)* }
            all(target_arch = "x86_64", target_feature = "sse2", target_pointer_width = "64") => {
                $($x86_64)*
            }
            _ => { $($other)* }
        }
    };
}

#[macro_use]
mod dispatch;

pub(crate) mod blocking;
mod cores;
mod detect;
mod isa;

// `cpuinfo` and `extensions` are pure functions, so an x86-64 host tests them too.
by_target! {
    aarch64: {
        #[cfg(any(test, target_os = "linux", target_os = "android"))]
        mod cpuinfo;
        mod extensions;
        #[cfg(any(target_os = "linux", target_os = "android"))]
        mod linux;
    }
    armv7: {}
    x86_64: {
        #[cfg(test)]
        mod cpuinfo;
        #[cfg(test)]
        mod extensions;
    }
    other: {}
}

pub(crate) use cores::Core;
/// Only the aarch64 kernels ask for this, to choose their order of instructions.
#[cfg(target_arch = "aarch64")]
#[allow(unused_imports, reason = "an aarch64 target may lack NEON")]
pub(crate) use cores::Schedule;
#[cfg(feature = "f16")]
pub use detect::f16_is_fast;
pub(crate) use detect::{Cpu, cores_are_alike};
pub(crate) use isa::*;
