//! Copies rows of bytes, two rows an iteration.
//!
//! q0 is a row, q2 the bits to flip, q3 the fill and q8 the mask.

use core::mem::offset_of;

use crate::kernel::api::depthwise::int8::RowCopy;
use crate::kernel::tiling::depthwise::copy::{Strip, for_each_strip};

/// Copies a strip. `$load` brings a row to q0, and `$fill` replaces what follows its columns.
macro_rules! dw_i8_strip {
    ($strip:ident, $load:literal $(, $fill:literal)?) => {
        neon_asm!(
            "vld1.8 {{q8}}, [{left}]",
            "vdup.8 q2, {source}",
            "vdup.8 q3, {target}",
            "2:",
            "ldr {source}, [{strip}, #{FROM_PLANE}]",
            "ldr {target}, [{strip}, #{TO_PLANE}]",
            "ldr {left}, [{strip}, #{ROWS}]",
            "add {source}, {from}",
            "add {target}, {to}",
            "tst {left}, #1",
            "bne 4f",
            "3:",
            concat!($load, ", [{from}], {from_pitch}"),
            "veor q0, q0, q2",
            $($fill,)?
            "vst1.8 {{q0}}, [{to}], {to_pitch}",
            "4:",
            concat!($load, ", [{from}], {from_pitch}"),
            "veor q0, q0, q2",
            $($fill,)?
            "vst1.8 {{q0}}, [{to}], {to_pitch}",
            "subs {left}, {left}, #2",
            "bhi 3b",
            "mov {from}, {source}",
            "mov {to}, {target}",
            "subs {planes}, {planes}, #1",
            "bne 2b",
            strip = in(reg) $strip,
            from = inout(reg) $strip.from => _,
            to = inout(reg) $strip.to => _,
            from_pitch = in(reg) $strip.from_pitches[1],
            to_pitch = in(reg) $strip.to_pitches[1],
            planes = inout(reg) $strip.planes => _,
            left = inout(reg) $strip.mask => _,
            source = inout(reg) u32::from($strip.flip) => _,
            target = inout(reg) u32::from($strip.fill) => _,
            FROM_PLANE = const offset_of!(Strip, from_pitches),
            TO_PLANE = const offset_of!(Strip, to_pitches),
            ROWS = const offset_of!(Strip, rows),
        )
    };
}

pub(super) fn copy_rows(copy: RowCopy<'_>) {
    // SAFETY: the blocks touch only the `Strip` and what it promises.
    for_each_strip(copy, 2, |strip| unsafe {
        match (strip.step, strip.columns) {
            (1, ..16) => dw_i8_strip!(strip, "vld1.8 {{q0}}", "vbif q0, q3, q8"),
            (1, _) => dw_i8_strip!(strip, "vld1.8 {{q0}}"),
            _ => dw_i8_strip!(strip, "vld2.8 {{q0, q1}}", "vbif q0, q3, q8"),
        }
    });
}
