//! Converting between f32 and f16. `half` would make a call for every four elements.

use half::f16;

use crate::cpu::{NeonF16, Portable};
use crate::kernel::api::convert::ConvertKernels;
use crate::kernel::api::gather::whole_tiles;

impl ConvertKernels for NeonF16 {
    fn narrow(self, to: &mut [f16], from: &[f32]) {
        let (tiles, rest) = whole_tiles(to, from);
        narrow(tiles.0, tiles.1);
        Portable.narrow(rest.0, rest.1);
    }

    fn widen(self, to: &mut [f32], from: &[f16]) {
        let (tiles, rest) = whole_tiles(to, from);
        widen(tiles.0, tiles.1);
        Portable.widen(rest.0, rest.1);
    }
}

/// Defines a kernel that repeats the lines for each tile of 16.
macro_rules! convert_kernel {
    ($name:ident: $from:ty => $to:ty, [$($line:literal,)+]) => {
        fn $name(to: &mut [[$to; 16]], from: &[[$from; 16]]) {
            let count = to.len().min(from.len());
            if count > 0 {
                // SAFETY: both have `count` tiles.
                unsafe {
                    neon_asm!(
                        "2:",
                        $($line,)+
                        "subs {count}, {count}, #1",
                        "b.ne 2b",
                        to = inout(reg) to.as_mut_ptr() => _,
                        from = inout(reg) from.as_ptr() => _,
                        count = inout(reg) count => _,
                    );
                }
            }
        }
    };
}

convert_kernel!(narrow: f32 => f16, [
    "ld1 {{v0.4s-v3.4s}}, [{from}], #64",
    "fcvtn v0.4h, v0.4s",
    "fcvtn v1.4h, v1.4s",
    "fcvtn v2.4h, v2.4s",
    "fcvtn v3.4h, v3.4s",
    "st1 {{v0.4h-v3.4h}}, [{to}], #32",
]);
convert_kernel!(widen: f16 => f32, [
    "ld1 {{v4.8h, v5.8h}}, [{from}], #32",
    "fcvtl v0.4s, v4.4h",
    "fcvtl2 v1.4s, v4.8h",
    "fcvtl v2.4s, v5.4h",
    "fcvtl2 v3.4s, v5.8h",
    "st1 {{v0.4s-v3.4s}}, [{to}], #64",
]);
