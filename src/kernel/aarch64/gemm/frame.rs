//! What every tile does around its taps.

/// Defines a tile: start the sums, add the taps, finish and store.
///
/// - `sums`: each bracket is a channel's `sum: spare` registers.
/// - `bias`: `copies` loads vectors of four copies, `spread` single floats, and `lanes` a whole panel's.
/// - `operands`: the general registers that only this tile's taps read.
/// - `first` loads the first tap, and `taps` is the loop, which counts `depth` down and loads one tap
///   ahead. It has the registers `at`, `ahead`, `t0` and `t1` to itself, and the labels 2 and 3.
macro_rules! tile {
    (
        $name:ident<$vectors:literal>($band:ident, $tile:ident $(, $copy:ident)?),
        sums: $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        bias: $bias:ident,
        operands: [$($operand:ident: $value:expr),+ $(,)?],
        first: $first:expr,
        taps: $taps:expr $(,)?
    ) => {
        #[inline(always)]
        unsafe fn $name<const VECTORS: usize>($band: &Band, $tile: Tile<VECTORS> $(, $copy: *mut f32)?) {
            assert!(VECTORS == $vectors);
            // SAFETY: `Product::check` covers the tile's rows and taps. The loads after the last tap
            // return to the first input, and take the weights' spare taps. The caller has room for
            // a copy. A prefetch cannot fault.
            unsafe {
                epilogue_asm!(
                    "/* Some tiles leave out {t1}, {far_weights} and {far_input}. */",
                    $first,
                    "cbz {t0}, 4f",
                    start!($bias $([$sum $($sums)*])+),
                    "b 5f",
                    "4:",
                    "mov {t0}, {sums}",
                    "mov {ahead}, {next_sums}",
                    $(
                        concat!("ld1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{t0}], {pitch}"),
                        "prfum pstl1keep, [{ahead}, #-44]",
                        fetch_row!("pstl1keep"),
                    )+
                    "5:",
                    $taps,
                    finish_rows!($bias $([$sum: $spare $(, $sums: $spares)*])+),
                    $($operand = in(reg) $value,)+
                    $($copy = inout(reg) $copy => _,)?
                    band = in(reg) $band,
                    constants_at = const offset_of!(Band, constants),
                    scale_shift = const offset_of!(Band, scale_shift),
                    to_residual = const offset_of!(Band, to_residual),
                    weights = inout(reg) $band.weights => _,
                    table = inout(reg) $band.table => _,
                    depth = inout(reg) $band.depth => _,
                    t0 = inout(reg) $band.bias => _,
                    t1 = out(reg) _,
                    at = inout(reg) 0usize => _,
                    ahead = inout(reg) $tile.sums => _,
                    next_sums = in(reg) $tile.ahead.sums,
                    far_weights = in(reg) $tile.ahead.weights,
                    far_input = in(reg) $tile.ahead.input,
                    sums = inout(reg) $tile.sums => _,
                    pitch = in(reg) $band.sums_pitch,
                    flags = in(reg) $band.epilogue.flags(),
                    constants = out(reg) _,
                );
            }
        }
    };
}

/// The text that takes the steps after the sums and stores them, for either float. `band` is the
/// address that the offsets `constants_at`, `scale_shift` and `to_residual` start from.
macro_rules! finish_rows {
    ($bias:ident $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+) => {
        lines!(
            "cbz {flags:w}, 6f",
            "ldr {constants}, [{band}, #{constants_at}]",
            store_early!($bias $([$sum $($sums)*])+),
            epilogue!(
                form,
                scale: [
                    "ldr {t0}, [{band}, #{scale_shift}]",
                    $(
                        concat!("ld2r {{v0", form!(vector), ", v1", form!(vector), "}}, [{t0}], #2 * ", form!(size)),
                        each!(form, "fmul", [$sum $(, $sums)*], concat!("v0", form!(vector))),
                        each!(form, "fadd", [$sum $(, $sums)*], concat!("v1", form!(vector)))
                    ),+
                ],
                residual: [
                    "ldr {t0}, [{band}, #{to_residual}]",
                    "add {ahead}, {next_sums}, {t0}",
                    "add {t0}, {t0}, {sums}",
                    $(
                        concat!("ld1 {{v", $spare, form!(moved), $(", v", $spares, form!(moved),)* "}}, [{t0}], {pitch}"),
                        fetch_row!("pldl1keep"),
                        each!(form, "fadd", [$sum: $spare $(, $sums: $spares)*])
                    ),+
                ],
                sums: $([$sum: $spare $(, $sums: $spares)*])+,
            ),
            "6:",
            $(concat!("st1 {{v", $sum, form!(moved), $(", v", $sums, form!(moved),)* "}}, [{sums}], {pitch}"),)+
            "9:",
        )
    };
}

/// The text that starts each channel's sums from the bias at `t0`. It fetches the rows from `ahead`
/// for the stores: the tile's own into L1, and a later tile's into L2.
macro_rules! start {
    (copies $([$sum:literal $($sums:literal)*])+) => {
        concat!($(
            $("ldr q", $sums, ", [{t0}]\n",)*
            "ldr q", $sum, ", [{t0}], #16\n",
            "prfm pstl1keep, [{ahead}, #88]\n",
            "prfm pstl2keep, [{ahead}, #384]\n",
            "add {ahead}, {ahead}, {pitch}\n",
        )+)
    };
    (spread $([$sum:literal $($sums:literal)*])+) => {
        concat!($(
            $("ld1r {{v", $sums, ".4s}}, [{t0}]\n",)*
            "ld1r {{v", $sum, ".4s}}, [{t0}], #4\n",
            "prfm pstl1keep, [{ahead}, #40]\n",
            "add {ahead}, {ahead}, {pitch}\n",
        )+)
    };
    (lanes $a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt) => {
        concat!(
            "ldp q6, q7, [{t0}]\n",
            start!(row "6.s[0]" $a), start!(row "6.s[1]" $b), start!(row "6.s[2]" $c), start!(row "6.s[3]" $d),
            start!(row "7.s[0]" $e), start!(row "7.s[1]" $f), start!(row "7.s[2]" $g), start!(row "7.s[3]" $h),
        )
    };
    (row $lane:literal [$a:literal $b:literal $c:literal]) => {
        concat!(
            "dup v", $a, ".4s, v", $lane, "\n", "prfm pstl1keep, [{ahead}]\n",
            "dup v", $b, ".4s, v", $lane, "\n", "prfm pstl1keep, [{ahead}, #40]\n",
            "dup v", $c, ".4s, v", $lane, "\n", "prfm pstl2keep, [{ahead}, #384]\n",
            "add {ahead}, {ahead}, {pitch}\n",
        )
    };
}

/// For the tile of a core that runs out of order: where the bounds are the only steps, takes them
/// channel by channel, so that the stores run beside them. It then leaves for label 9.
macro_rules! store_early {
    (copies $([$a:literal $b:literal $c:literal])+) => {
        concat!(
            "tst {flags:w}, #{ADJUST}\n",
            "b.ne 8f\n",
            "tbz {flags:w}, #{LOWER}, 8f\n",
            "ldp q0, q1, [{constants}]\n",
            "tbnz {flags:w}, #{UPPER}, 7f\n",
            $(
                each!(form, "fmax", [$a, $b, $c], concat!("v0", form!(vector))),
                "st1 {{v", $a, ".4s-v", $c, ".4s}}, [{sums}], {pitch}\n",
            )+
            "b 9f\n",
            "7:\n",
            $(
                each!(form, "fmax", [$a, $b, $c], concat!("v0", form!(vector))),
                each!(form, "fmin", [$a, $b, $c], concat!("v1", form!(vector))),
                "st1 {{v", $a, ".4s-v", $c, ".4s}}, [{sums}], {pitch}\n",
            )+
            "b 9f\n",
            "8:",
        )
    };
    ($($other:tt)+) => {
        ""
    };
}

/// The text that fetches the line at `ahead` for the next tile, and steps to the next channel.
macro_rules! fetch_row {
    ($kind:literal) => {
        concat!("prfm ", $kind, ", [{ahead}]\n", "add {ahead}, {ahead}, {pitch}")
    };
}
