//! Winograd's transforms in f16. v15 holds [`POWERS`], since a lane of f16 must come from v0 to v15.

mod strips;

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::winograd::transform::in_f16::POWERS;
use crate::kernel::api::winograd::{Edge, FusedPass, OutputLine, Rows, WinogradKernels};

/// Transforms the inputs v0-v5, in the arrangement `$v`, into six points, and stores their `$lanes` from
/// `at`, `pitch` apart. The others issue beside its first instructions, after which it overwrites `t0`.
#[rustfmt::skip]
macro_rules! f16_winograd_points {
    ($v:literal $lanes:literal, beside: [$a:literal, $b:literal, $c:literal, $d:literal, $e:literal, $f:literal, $g:literal, $h:literal, $i:literal, $j:literal, $k:literal,]) => { concat!(
        "mov v16.16b, v4.16b\n", $a, "\n",
        "mov v17.16b, v3.16b\n", $b, "\n",
        "fmls v5", $v, ", v3", $v, ", v15.h[3]\n", $c, "\n",
        "fmls v17", $v, ", v1", $v, ", v15.h[3]\n", $d, "\n",
        "fmls v3", $v, ", v1", $v, ", v15.h[2]\n", $e, "\n",
        "fmls v16", $v, ", v2", $v, ", v15.h[3]\n", $f, "\n",
        "fmls v4", $v, ", v2", $v, ", v15.h[2]\n", $g, "\n",
        "fmul v18", $v, ", v17", $v, ", v15.h[0]\n", $h, "\n",
        "fmul v3", $v, ", v3", $v, ", v15.h[1]\n", $i, "\n",
        "fmls v2", $v, ", v0", $v, ", v15.h[3]\n", $j, "\n",
        "fmls v5", $v, ", v17", $v, ", v15.h[2]\n", $k, "\n",
        "fadd v19", $v, ", v16", $v, ", v18", $v, "\n",
        "fsub v20", $v, ", v16", $v, ", v18", $v, "\n",
        "fmls v16", $v, ", v2", $v, ", v15.h[2]\n",
        "fadd v21", $v, ", v4", $v, ", v3", $v, "\n",
        "fsub v22", $v, ", v4", $v, ", v3", $v, "\n",
        "add {t0}, {at}, {pitch}\n",
        "st1 {{v19", $lanes, ", [{t0}], {pitch}\n",
        "st1 {{v20", $lanes, ", [{t0}], {pitch}\n",
        "st1 {{v21", $lanes, ", [{t0}], {pitch}\n",
        "st1 {{v22", $lanes, ", [{t0}], {pitch}\n",
        "st1 {{v5", $lanes, ", [{t0}]\n",
        "st1 {{v16", $lanes, ", [{at}]\n",
    ) };
}

/// Loads the `$lanes` of six products from `at`, `pitch` apart, and transforms them into v16-v19.
#[rustfmt::skip]
macro_rules! f16_winograd_outputs {
    ($lanes:literal, beside: [$a:literal, $b:literal, $c:literal, $d:literal, $e:literal, $f:literal, $g:literal, $h:literal, $i:literal, $j:literal, $k:literal,]) => { concat!(
        "ld1 {{v16", $lanes, ", [{at}], {pitch}\n",
        "ld1 {{v4", $lanes, ", [{at}], {pitch}\n",
        "ld1 {{v5", $lanes, ", [{at}], {pitch}\n",
        "ld1 {{v6", $lanes, ", [{at}], {pitch}\n",
        "ld1 {{v7", $lanes, ", [{at}], {pitch}\n",
        "ld1 {{v19", $lanes, ", [{at}]\n",
        "fsub v22.8h, v4.8h, v5.8h\n", $a, "\n",
        "fadd v23.8h, v4.8h, v5.8h\n", $b, "\n",
        "fsub v21.8h, v6.8h, v7.8h\n", $c, "\n",
        "fadd v20.8h, v6.8h, v7.8h\n", $d, "\n",
        "fmla v19.8h, v22.8h, v15.h[4]\n", $e, "\n",
        "fmul v18.8h, v23.8h, v15.h[2]\n", $f, "\n",
        "fmul v17.8h, v22.8h, v15.h[0]\n", $g, "\n",
        "fadd v16.8h, v16.8h, v23.8h\n", $h, "\n",
        "fmla v19.8h, v21.8h, v15.h[5]\n", $i, "\n",
        "fmla v18.8h, v20.8h, v15.h[3]\n", $j, "\n",
        "fmla v17.8h, v21.8h, v15.h[1]\n", $k, "\n",
        "fadd v16.8h, v16.8h, v20.8h\n",
    ) };
}

/// Expands `$block!(register, lanes, bytes)` for the widest of 8, 4 and 1 columns that `$len` holds.
/// The last layers of a network have rows shorter than a vector.
macro_rules! by_row_width {
    ($len:expr, $block:ident) => {
        match $len {
            8.. => $block!("q", ".8h}}", 16),
            4.. => $block!("d", ".4h}}", 8),
            _ => $block!("h", ".h}}[0]", 2),
        }
    };
}

static FACTORS: [f16; 8] = POWERS;

// SAFETY: the `down` loops take any width, and `inputs_along` two tiles, four, or whole vectors.
unsafe impl WinogradKernels<f16> for NeonF16 {
    const FUSED: Option<fn(Self, FusedPass<'_, f16>)> = Some(super::fused::f16::pass_8x4);
    const MIN_LINE: usize = 1;
    const MIN_BLOCK_TILES: usize = strips::NARROW;
    const STACKS_ROWS: bool = true;

    #[inline(always)]
    fn padded_tiles(across: usize) -> usize {
        across.next_multiple_of(if across <= 4 { 2 } else { 8 })
    }

    #[inline(always)]
    fn split_tiles(tiles: usize, in_channels: usize) -> [usize; 2] {
        strips::split(tiles, in_channels)
    }

    #[inline]
    fn gemm_edge(self, edge: Edge<'_, f16>) {
        strips::gemm(self, &edge);
    }

    /// `x` counts bytes up to `last`, where the final vector starts.
    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const f16; 6], prefetch: usize, to: Rows<f16>, len: usize) {
        macro_rules! inputs_down_asm {
            ($register:literal, $lanes:literal, $bytes:literal) => {
                neon_asm!(
                    arch_extension!(f16),
                    "ldr q15, [{factors}]",
                    "2:",
                    concat!("ldr ", $register, "4, [{row4}, {x}]"),
                    concat!("ldr ", $register, "3, [{row3}, {x}]"),
                    concat!("ldr ", $register, "5, [{row5}, {x}]"),
                    concat!("ldr ", $register, "1, [{row1}, {x}]"),
                    concat!("ldr ", $register, "2, [{row2}, {x}]"),
                    "add {t0}, {x}, {prefetch}",
                    concat!("ldr ", $register, "0, [{row0}, {x}]"),
                    "add {at}, {to}, {x}",
                    f16_winograd_points!(".8h" $lanes, beside: [
                        "prfm pldl1keep, [{row0}, {t0}]", "prfm pldl1keep, [{row1}, {t0}]",
                        "prfm pldl1keep, [{row2}, {t0}]", "prfm pldl1keep, [{row3}, {t0}]",
                        "prfm pldl1keep, [{row4}, {t0}]", "prfm pldl1keep, [{row5}, {t0}]",
                        "add {t0}, {x}, #{STEP}", "cmp {t0}, {last}", "csel {t0}, {t0}, {last}, lo",
                        "cmp {x}, {last}", "mov {x}, {t0}",
                    ]),
                    "b.ne 2b",
                    STEP = const $bytes,
                    factors = in(reg) FACTORS.as_ptr(),
                    last = in(reg) 2 * len - $bytes,
                    prefetch = in(reg) prefetch.wrapping_add($bytes - 2),
                    row0 = in(reg) from[0], row1 = in(reg) from[1], row2 = in(reg) from[2],
                    row3 = in(reg) from[3], row4 = in(reg) from[4], row5 = in(reg) from[5],
                    to = in(reg) to.first,
                    pitch = in(reg) to.pitch,
                    x = inout(reg) 0usize => _,
                    t0 = out(reg) _,
                    at = out(reg) _,
                )
            };
        }
        // SAFETY: each vector ends at or before the rows' end.
        unsafe { by_row_width!(len, inputs_down_asm) }
    }

    /// Eight tiles an iteration, or just four or two. A tile's fifth and sixth inputs are the next tile's first two.
    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f16, to: Rows<f16>, tiles: usize) {
        macro_rules! inputs_along_asm {
            ($v:literal $lanes:literal, [$($load:literal),+ $(,)?] $(, $again:literal)?) => {
                neon_asm!(
                    arch_extension!(f16),
                    "ldr q15, [{factors}]",
                    "2:",
                    "add {t0}, {at}, #128",
                    $($load,)+
                    "subs {tiles}, {tiles}, #8",
                    f16_winograd_points!($v $lanes, beside: [
                        "prfm pstl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                        "prfm pstl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                        "prfm pstl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                        "prfm pstl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                        "prfm pstl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                        "prfm pstl1keep, [{t0}]",
                    ]),
                    $($again,)?
                    factors = in(reg) FACTORS.as_ptr(),
                    pitch = in(reg) to.pitch,
                    from = inout(reg) from => _,
                    at = inout(reg) to.first => _,
                    tiles = inout(reg) tiles => _,
                    t0 = out(reg) _,
                )
            };
        }
        // SAFETY: the line has the tiles and a spare one, and each row of `to` the tiles.
        unsafe {
            match tiles {
                8.. => inputs_along_asm!(".8h" ".8h}}", [
                    "ld4 {{v0.8h-v3.8h}}, [{from}], #64",
                    "ldr h4, [{from}]",
                    "ldr h5, [{from}, #2]",
                    "ext v4.16b, v0.16b, v4.16b, #2",
                    "ext v5.16b, v1.16b, v5.16b, #2",
                ], "add {at}, {at}, #16\nb.ne 2b"),
                4.. => inputs_along_asm!(".4h" ".4h}}", [
                    "ld4 {{v0.4h-v3.4h}}, [{from}], #32",
                    "ldr h4, [{from}]",
                    "ldr h5, [{from}, #2]",
                    "ext v4.8b, v0.8b, v4.8b, #2",
                    "ext v5.8b, v1.8b, v5.8b, #2",
                ]),
                _ => inputs_along_asm!(".4h" ".s}}[0]", [
                    "ld1 {{v16.4h-v18.4h}}, [{from}]",
                    "zip1 v0.4h, v16.4h, v17.4h",
                    "zip2 v2.4h, v16.4h, v17.4h",
                    "zip1 v4.4h, v17.4h, v18.4h",
                    "dup v1.2s, v0.s[1]",
                    "dup v3.2s, v2.s[1]",
                    "dup v5.2s, v4.s[1]",
                ]),
            }
        }
    }

    /// Eight tiles an iteration.
    #[inline(always)]
    unsafe fn outputs_along(self, from: Rows<f16>, prefetch: usize, to: *mut f16, tiles: usize) {
        // SAFETY: each row of `from` has the tiles, and `to` four floats for each.
        unsafe {
            neon_asm!(
                arch_extension!(f16),
                "ldr q15, [{factors}]",
                "2:",
                "mov {at}, {from}",
                "add {t0}, {from}, {prefetch}",
                f16_winograd_outputs!(".8h}}", beside: [
                    "prfm pldl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                    "prfm pldl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                    "prfm pldl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                    "prfm pldl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                    "prfm pldl1keep, [{t0}]", "add {t0}, {t0}, {pitch}",
                    "prfm pldl1keep, [{t0}]",
                ]),
                "prfm pstl1keep, [{to}, #192]",
                "add {from}, {from}, #16",
                "subs {tiles}, {tiles}, #8",
                "st4 {{v16.8h-v19.8h}}, [{to}], #64",
                "b.ne 2b",
                factors = in(reg) FACTORS.as_ptr(),
                prefetch = in(reg) prefetch,
                pitch = in(reg) from.pitch,
                from = inout(reg) from.first => _,
                to = inout(reg) to => _,
                tiles = inout(reg) tiles => _,
                t0 = out(reg) _,
                at = out(reg) _,
            );
        }
    }

    /// `step` is shorter before the last vector, and zero after it. v28-v30 hold the bias, the scale and
    /// the shift.
    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine<f16>, epilogue: &Epilogue<'_, f16>) {
        let [to0, to1, to2, to3] = line.to;
        macro_rules! outputs_down_asm {
            ($register:literal, $lanes:literal, $bytes:literal) => {
                epilogue_asm!(
                    arch_extension!(f16),
                    "ldr q15, [{factors}]",
                    "ld3r {{v28.8h-v30.8h}}, [{values}]",
                    "2:",
                    "add {at}, {from}, {x}",
                    f16_winograd_outputs!($lanes, beside: [
                        "prfm pstl1keep, [{to0}, {prefetch}]", "prfm pstl1keep, [{to1}, {prefetch}]",
                        "prfm pstl1keep, [{to2}, {prefetch}]", "prfm pstl1keep, [{to3}, {prefetch}]",
                        "sub {step}, {last}, {x}", "cmp {step}, {whole}", "csel {step}, {step}, {whole}, lo",
                        "", "", "", "",
                    ]),
                    each!(f16, "fadd", [19, 18, 17, 16], "v28.8h"),
                    epilogue!(
                        f16,
                        scale: [
                            each!(f16, "fmul", [16, 17, 18, 19], "v29.8h"),
                            each!(f16, "fadd", [16, 17, 18, 19], "v30.8h"),
                        ],
                        residual: [
                            concat!("ldr ", $register, "4, [{residual0}, {x}]"),
                            concat!("ldr ", $register, "5, [{residual1}, {x}]"),
                            concat!("ldr ", $register, "6, [{residual2}, {x}]"),
                            concat!("ldr ", $register, "7, [{residual3}, {x}]"),
                            "add {at}, {x}, {prefetch}",
                            "prfm pldl1keep, [{residual0}, {at}]",
                            "prfm pldl1keep, [{residual1}, {at}]",
                            "prfm pldl1keep, [{residual2}, {at}]",
                            "prfm pldl1keep, [{residual3}, {at}]",
                            each!(f16, "fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                        ],
                        accumulators: [16: 4, 17: 5, 18: 6, 19: 7],
                    ),
                    "add {x}, {x}, {step}",
                    concat!("st1 {{v19", $lanes, ", [{to3}], {step}"),
                    concat!("st1 {{v18", $lanes, ", [{to2}], {step}"),
                    concat!("st1 {{v17", $lanes, ", [{to1}], {step}"),
                    concat!("st1 {{v16", $lanes, ", [{to0}], {step}"),
                    "cbnz {step}, 2b",
                    whole = in(reg) $bytes as usize,
                    last = in(reg) 2 * line.len - $bytes,
                    prefetch = in(reg) line.prefetch.wrapping_add($bytes - 2),
                    factors = in(reg) FACTORS.as_ptr(),
                    values = in(reg) line.values.as_ptr(),
                    from = in(reg) line.from.first,
                    pitch = in(reg) line.from.pitch,
                    to0 = inout(reg) to0 => _, to1 = inout(reg) to1 => _,
                    to2 = inout(reg) to2 => _, to3 = inout(reg) to3 => _,
                    residual0 = in(reg) line.residual[0], residual1 = in(reg) line.residual[1],
                    residual2 = in(reg) line.residual[2], residual3 = in(reg) line.residual[3],
                    constants = in(reg) epilogue.constants(),
                    flags = in(reg) epilogue.flags(),
                    x = inout(reg) 0usize => _,
                    at = out(reg) _,
                    step = out(reg) _,
                )
            };
        }
        // SAFETY: each vector ends at or before the rows' end.
        unsafe { by_row_width!(line.len, outputs_down_asm) }
    }
}
