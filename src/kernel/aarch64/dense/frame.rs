//! What every tile does around its taps.

/// Defines a tile: start the sums, add the taps, finish and store.
///
/// - `sums`: each bracket is a channel's `sum: spare` registers.
/// - `bias`: `copies` loads vectors of four copies, and `spread` single floats.
/// - `operands`: the general registers that only this tile's taps read.
/// - `first` loads the first tap, and `taps` is the loop, which counts `depth` down and loads one tap
///   ahead. It has the registers `at`, `step`, `t0` and `t1` to itself, and the labels 2 and 3.
macro_rules! tile {
    (
        $name:ident<$vectors:literal>($band:ident, $tile:ident),
        sums: $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        bias: $bias:ident,
        operands: [$($operand:ident: $value:expr),+ $(,)?],
        first: $first:expr,
        taps: $taps:expr $(,)?
    ) => {
        #[inline(always)]
        unsafe fn $name<const VECTORS: usize>($band: &Band, $tile: Tile<VECTORS>) {
            assert!(VECTORS == $vectors);
            // SAFETY: `Product::check` covers the tile's rows and taps. The loads after the last tap
            // return to the first input, and take the weights' spare taps. A prefetch cannot fault.
            unsafe {
                finishing_asm!(
                    "/* Some tiles leave out {t1}, {far} and {far_step}. */",
                    $first,
                    "cbz {t0}, 4f",
                    start!($bias $([$sum $($sums)*])+),
                    "b 5f",
                    "4:",
                    "mov {t0}, {sums}",
                    $(
                        concat!("ld1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{t0}], {pitch}"),
                        fetch_row!("pstl1keep"),
                    )+
                    "5:",
                    $taps,
                    "cbz {flags:w}, 6f",
                    "ldr {constants}, [{band}, #{constants_at}]",
                    epilogue!(
                        scale: [
                            "ldr {t0}, [{band}, #{scale_shift}]",
                            $(
                                "ld2r {{v0.4s, v1.4s}}, [{t0}], #8",
                                each!("fmul", [$sum $(, $sums)*], "v0.4s"),
                                each!("fadd", [$sum $(, $sums)*], "v1.4s")
                            ),+
                        ],
                        residual: [
                            "ldr {t0}, [{band}, #{to_residual}]",
                            "add {step}, {next_sums}, {t0}",
                            "add {t0}, {t0}, {sums}",
                            $(
                                concat!("ld1 {{v", $spare, ".4s", $(", v", $spares, ".4s",)* "}}, [{t0}], {pitch}"),
                                fetch_row!("pldl1keep"),
                                each!("fadd", [$sum: $spare $(, $sums: $spares)*])
                            ),+
                        ],
                        sums: $([$sum: $spare $(, $sums: $spares)*])+,
                    ),
                    "6:",
                    $(concat!("st1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{sums}], {pitch}"),)+
                    $($operand = in(reg) $value,)+
                    band = in(reg) $band,
                    constants_at = const offset_of!(Band, constants),
                    scale_shift = const offset_of!(Band, scale_shift),
                    to_residual = const offset_of!(Band, to_residual),
                    weights = inout(reg) $band.weights => _,
                    steps = inout(reg) $band.steps => _,
                    depth = inout(reg) $band.depth => _,
                    t0 = inout(reg) $band.bias => _,
                    t1 = out(reg) _,
                    at = inout(reg) 0usize => _,
                    step = inout(reg) $tile.ahead.sums => _,
                    next_sums = in(reg) $tile.ahead.sums,
                    far = inout(reg) $tile.ahead.far => _,
                    far_step = in(reg) $tile.ahead.far_step,
                    sums = inout(reg) $tile.sums => _,
                    pitch = in(reg) $band.sums_pitch,
                    flags = in(reg) $band.epilogue.flags(),
                    constants = out(reg) _,
                );
            }
        }
    };
}

/// The text that starts each channel's sums from the bias at `t0`, and fetches the next tile's rows.
macro_rules! start {
    (copies $([$sum:literal $($sums:literal)*])+) => {
        concat!($(
            $("ldr q", $sums, ", [{t0}]\n",)*
            "ldr q", $sum, ", [{t0}], #16\n",
            fetch_row!("pstl1keep"), "\n",
        )+)
    };
    (spread $([$($sums:literal)+])+) => {
        concat!($(
            start!(one $($sums)+),
            fetch_row!("pstl1keep"), "\n",
        )+)
    };
    (one $sum:literal $($sums:literal)*) => {
        concat!($("ld1r {{v", $sums, ".4s}}, [{t0}]\n",)* "ld1r {{v", $sum, ".4s}}, [{t0}], #4\n")
    };
}

/// The text that fetches the line at `step` for the next tile, and steps to the next channel.
macro_rules! fetch_row {
    ($kind:literal) => {
        concat!("prfm ", $kind, ", [{step}]\n", "add {step}, {step}, {pitch}")
    };
}
