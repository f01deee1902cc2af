//! The products of one vector of filters and four tiles, a row of six points at a time.
//!
//! v8-v31 are the accumulators, point by point and then tile by tile. For each input channel the taps are
//! transformed down their columns into v0-v2, and then along that row, in the order of
//! `Transform::weight_points`. v5 and v6 hold the inputs, and v7 the transform's factors.

/// Loads or stores the accumulators at `products`.
#[rustfmt::skip]
macro_rules! fused_accumulators {
    ($op:literal $lanes:literal) => { lines!(
        "mov {at}, {products}",
        concat!($op, " {{v8", $lanes, "-v11", $lanes, "}}, [{at}], {pitch}"),
        concat!($op, " {{v12", $lanes, "-v15", $lanes, "}}, [{at}], {pitch}"),
        concat!($op, " {{v16", $lanes, "-v19", $lanes, "}}, [{at}], {pitch}"),
        concat!($op, " {{v20", $lanes, "-v23", $lanes, "}}, [{at}], {pitch}"),
        concat!($op, " {{v24", $lanes, "-v27", $lanes, "}}, [{at}], {pitch}"),
        concat!($op, " {{v28", $lanes, "-v31", $lanes, "}}, [{at}]"),
    ) };
}

/// One row of points, around a head and the lines for one input channel, which count `kc` down. The module has
/// its `FACTORS`. Each row prefetches the first inputs of the next, and a sixth of the next pass's weights.
#[rustfmt::skip]
macro_rules! fused_row {
    ($pass:ident, $kc:ident, row: $row:literal, $lanes:literal, head: $head:expr, $channel:expr, $($operands:tt)*) => {{
        let (inputs, first) = ($pass.inputs, 6 * $row);
        let next = match $row {
            5 => inputs.row_ptr(0).wrapping_add($pass.next),
            _ => inputs.row_ptr($row + 1),
        };
        neon_asm!(
            "ldr q7, [{at}]",
            $head,
            "cbnz {first:w}, 3f",
            fused_accumulators!("ld1" $lanes),
            "b 2f",
            "3:",
            ".irp v, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
            "movi d\\v, #0",
            ".endr",
            "2:",
            $channel,
            "b.ne 2b",
            ".irp line, 0, 64, 128, 192, 256, 320",
            "prfm pldl1keep, [{next}, #\\line]",
            ".endr",
            "cbnz {last:w}, 4f",
            fused_accumulators!("st1" $lanes),
            "b 5f",
            "4:",
            fused_accumulators!("st4" $lanes),
            "5:",
            $($operands)*
            at = inout(reg) FACTORS.as_ptr() => _,
            weights = inout(reg) $pass.weights.as_ptr() => _,
            next_weights = inout(reg) $pass.weights.as_ptr().wrapping_byte_add(24 * (6 + $row) * $kc) => _,
            inputs = inout(reg) inputs.row_ptr($row) => _,
            next = in(reg) next,
            products = in(reg) $pass.products.row_ptr(first),
            pitch = in(reg) $pass.products.pitch_bytes(),
            first = in(reg) u32::from($pass.first),
            last = in(reg) u32::from($pass.last),
            kc = inout(reg) $kc => _,
        );
    }};
}

#[cfg(feature = "f16")]
pub(super) mod f16;
pub(super) mod f32;
