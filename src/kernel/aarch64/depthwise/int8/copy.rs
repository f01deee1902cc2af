//! Staging.

use crate::kernel::api::depthwise::int8::ByteRows;

/// Copies a strip in vectors of `$lanes`, two rows a trip. `$load` fills the first of two registers.
///
/// v0 and v2 rows, v4 the flip, v5 the fill, v6 the mask.
#[rustfmt::skip]
macro_rules! strip {
    (load 1 $to:tt $spare:tt $lanes:tt) => { concat!("ld1 {{v", $to, $lanes, "}}, [{source}], {from_pitch}") };
    (load 2 $to:tt $spare:tt $lanes:tt) => {
        concat!("ld2 {{v", $to, $lanes, ", v", $spare, $lanes, "}}, [{source}], {from_pitch}")
    };
    (flip $row:tt $lanes:tt) => { concat!("eor v", $row, $lanes, ", v", $row, $lanes, ", v4", $lanes) };
    (masked $row:tt $lanes:tt) => { concat!("bif v", $row, $lanes, ", v5", $lanes, ", v6", $lanes) };
    (whole $row:tt $lanes:tt) => { "" };
    (store $row:tt $lanes:tt) => { concat!("st1 {{v", $row, $lanes, "}}, [{target}], {to_pitch}") };
    ($strip:ident, step: $step:tt, $mask:tt $lanes:tt) => {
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
            strip!(load $step 0 1 $lanes),
            strip!(load $step 2 3 $lanes),
            "subs {left}, {left}, #2",
            strip!(flip 0 $lanes),
            strip!($mask 0 $lanes),
            strip!(flip 2 $lanes),
            strip!($mask 2 $lanes),
            strip!(store 0 $lanes),
            strip!(store 2 $lanes),
            "b.hs 3b",
            "4:",
            "tbz {left}, #0, 5f",
            strip!(load $step 0 1 $lanes),
            strip!(flip 0 $lanes),
            strip!($mask 0 $lanes),
            strip!(store 0 $lanes),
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
        )
    };
}

pub(super) fn strips(rows: ByteRows<'_>) {
    // SAFETY: the blocks touch only what a `Strip` promises.
    rows.for_each(2, |strip| unsafe {
        match (strip.step, strip.columns) {
            (1, ..16) => strip!(strip, step: 1, masked ".16b"),
            (1, _) => strip!(strip, step: 1, whole ".16b"),
            _ => strip!(strip, step: 2, masked ".16b"),
        }
    });
}
