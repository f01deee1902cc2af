//! Copies rows of bytes, two rows an iteration.
//!
//! v0 and v2 are the rows, v4 the bits to flip, v5 the fill and v6 the mask.

use crate::kernel::api::depthwise::int8::RowCopy;
use crate::kernel::tiling::depthwise::copy::for_each_strip;

/// Copies a strip. `$load` fills v0 or v2 from the register lists that follow it.
/// A `masked` strip gets the fill after its columns.
#[rustfmt::skip]
macro_rules! dw_i8_strip {
    ($strip:ident, $load:literal [$first:literal, $second:literal], masked: $masked:literal) => {
        neon_asm!(
            "dup v4.16b, {flip:w}",
            "dup v5.16b, {fill:w}",
            "ldr q6, [{mask}]",
            "2:",
            "mov {source}, {from}",
            "mov {target}, {to}",
            "subs {left}, {rows}, #2",
            "b.lo 4f",
            "3:",
            concat!($load, " {{", $first, "}}, [{source}], {from_pitch}"),
            concat!($load, " {{", $second, "}}, [{source}], {from_pitch}"),
            "subs {left}, {left}, #2",
            dw_i8_flip_and_fill!(0),
            dw_i8_flip_and_fill!(2),
            "st1 {{v0.16b}}, [{target}], {to_pitch}",
            "st1 {{v2.16b}}, [{target}], {to_pitch}",
            "b.hs 3b",
            "4:",
            "tbz {left}, #0, 5f",
            concat!($load, " {{", $first, "}}, [{source}], {from_pitch}"),
            dw_i8_flip_and_fill!(0),
            "st1 {{v0.16b}}, [{target}], {to_pitch}",
            "5:",
            "add {from}, {from}, {from_plane}",
            "add {to}, {to}, {to_plane}",
            "subs {planes}, {planes}, #1",
            "b.ne 2b",
            from = inout(reg) $strip.from => _,
            to = inout(reg) $strip.to => _,
            from_plane = in(reg) $strip.from_pitches[0],
            from_pitch = in(reg) $strip.from_pitches[1],
            to_plane = in(reg) $strip.to_pitches[0],
            to_pitch = in(reg) $strip.to_pitches[1],
            planes = inout(reg) $strip.planes => _,
            rows = in(reg) $strip.rows,
            mask = in(reg) $strip.mask,
            flip = in(reg) u32::from($strip.flip),
            fill = in(reg) u32::from($strip.fill),
            source = out(reg) _,
            target = out(reg) _,
            left = out(reg) _,
            MASKED = const $masked as u32,
        )
    };
}

#[rustfmt::skip]
macro_rules! dw_i8_flip_and_fill {
    ($row:tt) => { concat!(
        "eor v", $row, ".16b, v", $row, ".16b, v4.16b\n",
        dw_if!("{MASKED}", concat!("bif v", $row, ".16b, v5.16b, v6.16b")),
    ) };
}

#[rustfmt::skip]
pub(super) fn copy_rows(copy: RowCopy<'_>) {
    // SAFETY: the blocks touch only what the `Strip` promises.
    for_each_strip(copy, 2, |strip| unsafe {
        match (strip.step, strip.columns) {
            (1, ..16) => dw_i8_strip!(strip, "ld1" ["v0.16b", "v2.16b"], masked: true),
            (1, _) => dw_i8_strip!(strip, "ld1" ["v0.16b", "v2.16b"], masked: false),
            _ => dw_i8_strip!(strip, "ld2" ["v0.16b, v1.16b", "v2.16b, v3.16b"], masked: true),
        }
    });
}
