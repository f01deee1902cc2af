//! Winograd's transforms in f32, on four columns or four tiles at a time.

use crate::cpu::Neon;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::winograd::{FusedPass, OutputLine, Rows, WinogradKernels};

/// Transforms the inputs v0-v5 into six points, and stores their `$lanes` from `at`, `pitch` apart.
/// v31 holds 4. The arguments issue beside its first six instructions.
#[rustfmt::skip]
macro_rules! winograd_points {
    ($lanes:literal, $a:expr, $b:expr, $c:expr, $d:expr, $e:expr, $f:expr $(,)?) => {
        concat!(
            "fsub v16.4s, v4.4s, v2.4s\n", $a, "\n",
            "fsub v17.4s, v3.4s, v1.4s\n", $b, "\n",
            "fsub v0.4s, v0.4s, v2.4s\n", $c, "\n",
            "fsub v5.4s, v5.4s, v3.4s\n", $d, "\n",
            "fmls v4.4s, v2.4s, v31.4s\n", $e, "\n",
            "fmls v3.4s, v1.4s, v31.4s\n", $f, "\n",
            "fadd v18.4s, v17.4s, v17.4s\n",
            "fmls v5.4s, v17.4s, v31.4s\n",
            "fadd v21.4s, v16.4s, v18.4s\n",
            "fsub v22.4s, v16.4s, v18.4s\n",
            "fmla v16.4s, v0.4s, v31.4s\n",
            "fadd v19.4s, v4.4s, v3.4s\n",
            "fsub v20.4s, v4.4s, v3.4s\n",
            "st1 {{v16", $lanes, "}}, [{at}], {pitch}\n",
            "st1 {{v19", $lanes, "}}, [{at}], {pitch}\n",
            "st1 {{v20", $lanes, "}}, [{at}], {pitch}\n",
            "st1 {{v21", $lanes, "}}, [{at}], {pitch}\n",
            "st1 {{v22", $lanes, "}}, [{at}], {pitch}\n",
            "st1 {{v5", $lanes, "}}, [{at}]",
        )
    };
}

/// Loads six products from `at`, `pitch` apart, into v16, v4-v7 and v19, runs the lines `between`, and
/// transforms the products into the outputs v16-v19. v31 holds [`FACTORS`]. The other arguments issue
/// beside the transform's first six instructions.
#[rustfmt::skip]
macro_rules! winograd_outputs {
    (between: [$($between:literal),+], $a:expr, $b:expr, $c:expr, $d:expr, $e:expr, $f:expr $(,)?) => {
        concat!(
            "ld1 {{v16.4s}}, [{at}], {pitch}\n",
            "ld1 {{v4.4s}}, [{at}], {pitch}\n",
            "ld1 {{v5.4s}}, [{at}], {pitch}\n",
            "ld1 {{v6.4s}}, [{at}], {pitch}\n",
            "ld1 {{v7.4s}}, [{at}], {pitch}\n",
            "ld1 {{v19.4s}}, [{at}]\n",
            $($between, "\n",)+
            "fadd v18.4s, v4.4s, v5.4s\n", $a, "\n",
            "fsub v17.4s, v4.4s, v5.4s\n", $b, "\n",
            "fadd v20.4s, v6.4s, v7.4s\n", $c, "\n",
            "fsub v21.4s, v6.4s, v7.4s\n", $d, "\n",
            "fadd v16.4s, v16.4s, v18.4s\n", $e, "\n",
            "fadd v19.4s, v19.4s, v17.4s\n", $f, "\n",
            "fmla v18.4s, v20.4s, v31.s[1]\n",
            "fmla v17.4s, v21.4s, v31.s[0]\n",
            "fadd v16.4s, v16.4s, v20.4s\n",
            "fmla v19.4s, v21.4s, v31.s[2]",
        )
    };
}

/// Prefetches the line at `t0`, and advances to the next point.
macro_rules! prefetch_point {
    ($kind:literal) => {
        concat!("prfm ", $kind, ", [{t0}]\n", "add {t0}, {t0}, {pitch}")
    };
}

static FACTORS: [f32; 4] = [2.0, 4.0, 8.0, 0.0];

// SAFETY: each loop takes whole vectors, and `inputs_along` also two tiles.
unsafe impl WinogradKernels for Neon {
    const FUSED: Option<fn(Self, FusedPass<'_, f32>)> = Some(super::fused::f32::pass);

    #[inline(always)]
    fn padded_tiles(across: usize) -> usize {
        if across <= 2 { 2 } else { across.next_multiple_of(4) }
    }

    /// Four columns an iteration. `x` counts bytes up to `last`, where the final vector starts.
    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const f32; 6], prefetch: usize, to: Rows, len: usize) {
        // SAFETY: each vector starts at or before the rows' last four floats.
        unsafe {
            neon_asm!(
                "fmov v31.4s, #4.0",
                "2:",
                "ldr q2, [{row2}, {x}]",
                "ldr q4, [{row4}, {x}]",
                "ldr q1, [{row1}, {x}]",
                "ldr q3, [{row3}, {x}]",
                "ldr q0, [{row0}, {x}]",
                "ldr q5, [{row5}, {x}]",
                "add {at}, {to}, {x}",
                "cmp {x}, {last}",
                "add {x}, {x}, #16",
                "add {t0}, {x}, {prefetch}",
                winograd_points!(
                    ".4s",
                    "prfm pldl1keep, [{row0}, {t0}]", "prfm pldl1keep, [{row1}, {t0}]",
                    "prfm pldl1keep, [{row2}, {t0}]", "prfm pldl1keep, [{row3}, {t0}]",
                    "prfm pldl1keep, [{row4}, {t0}]", "prfm pldl1keep, [{row5}, {t0}]",
                ),
                "b.eq 3f",
                "cmp {x}, {last}",
                "csel {x}, {x}, {last}, lo",
                "b 2b",
                "3:",
                row0 = in(reg) from[0],
                row1 = in(reg) from[1],
                row2 = in(reg) from[2],
                row3 = in(reg) from[3],
                row4 = in(reg) from[4],
                row5 = in(reg) from[5],
                to = in(reg) to.first,
                pitch = in(reg) to.pitch,
                last = in(reg) (len - 4) * 4,
                prefetch = in(reg) prefetch.wrapping_sub(4),
                t0 = out(reg) _,
                x = inout(reg) 0usize => _,
                at = out(reg) _,
            );
        }
    }

    /// Four tiles an iteration. A tile's fifth and sixth inputs are the next tile's first two.
    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f32, to: Rows, tiles: usize) {
        macro_rules! one_vector {
            ($floats:literal, $bytes:literal, $step:literal) => {
                neon_asm!(
                    concat!("ld4 {{v0", $floats, "-v3", $floats, "}}, [{from}], ", $step),
                    "ldp s4, s5, [{from}]",
                    "fmov v31.4s, #4.0",
                    concat!("ext v4", $bytes, ", v0", $bytes, ", v4", $bytes, ", #4"),
                    concat!("ext v5", $bytes, ", v1", $bytes, ", v5", $bytes, ", #4"),
                    winograd_points!($floats, "", "", "", "", "", ""),
                    from = inout(reg) from => _,
                    at = inout(reg) to.first => _,
                    pitch = in(reg) to.pitch,
                )
            };
        }
        // Points that lie side by side fill whole cache lines, which a prefetch would only read in vain.
        if tiles == 2 || (tiles, to.pitch) == (4, 16) {
            // SAFETY: as below.
            return unsafe {
                match tiles {
                    2 => one_vector!(".2s", ".8b", "#32"),
                    _ => one_vector!(".4s", ".16b", "#64"),
                }
            };
        }
        // SAFETY: the line has the tiles and a spare one, and each row of `to` the tiles.
        unsafe {
            neon_asm!(
                "fmov v31.4s, #4.0",
                "2:",
                "ld4 {{v0.4s-v3.4s}}, [{from}], #64",
                "ldp s4, s5, [{from}]",
                "mov {at}, {to}",
                "add {to}, {to}, #16",
                "subs {tiles}, {tiles}, #4",
                "ext v4.16b, v0.16b, v4.16b, #4",
                "ext v5.16b, v1.16b, v5.16b, #4",
                "add {t0}, {at}, #128",
                winograd_points!(
                    ".4s",
                    prefetch_point!("pstl1keep"), prefetch_point!("pstl1keep"), prefetch_point!("pstl1keep"),
                    prefetch_point!("pstl1keep"), prefetch_point!("pstl1keep"), prefetch_point!("pstl1keep"),
                ),
                "b.ne 2b",
                from = inout(reg) from => _,
                to = inout(reg) to.first => _,
                pitch = in(reg) to.pitch,
                tiles = inout(reg) tiles => _,
                t0 = out(reg) _,
                at = out(reg) _,
            );
        }
    }

    /// Four tiles an iteration.
    #[inline(always)]
    unsafe fn outputs_along(self, from: Rows, prefetch: usize, to: *mut f32, tiles: usize) {
        // SAFETY: each row of `from` has the tiles, and `to` four floats for each.
        unsafe {
            neon_asm!(
                "ldr q31, [{factors}]",
                "2:",
                "mov {at}, {from}",
                "add {from}, {from}, #16",
                winograd_outputs!(
                    between: ["subs {tiles}, {tiles}, #4", "add {t0}, {from}, {prefetch}"],
                    prefetch_point!("pldl1keep"), prefetch_point!("pldl1keep"), prefetch_point!("pldl1keep"),
                    prefetch_point!("pldl1keep"), prefetch_point!("pldl1keep"), prefetch_point!("pldl1keep"),
                ),
                "prfm pstl1keep, [{to}, #192]",
                "st4 {{v16.4s-v19.4s}}, [{to}], #64",
                "b.ne 2b",
                factors = in(reg) FACTORS.as_ptr(),
                from = inout(reg) from.first => _,
                prefetch = in(reg) prefetch.wrapping_sub(16),
                to = inout(reg) to => _,
                pitch = in(reg) from.pitch,
                tiles = inout(reg) tiles => _,
                t0 = out(reg) _,
                at = out(reg) _,
            );
        }
    }

    /// Four columns an iteration. The advance is shorter before the last vector, and zero after it.
    /// v28-v30 hold the bias, the scale and the shift.
    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine, epilogue: &Epilogue<'_>) {
        // SAFETY: each vector starts at or before the rows' last four floats.
        unsafe {
            epilogue_asm!(
                "ldr q31, [{factors}]",
                "ld3r {{v28.4s-v30.4s}}, [{values}]",
                "2:",
                "add {at}, {from}, {x}",
                winograd_outputs!(
                    between: ["fadd v4.4s, v4.4s, v28.4s"],
                    "prfm pstl1keep, [{to0}, {prefetch}]", "prfm pstl1keep, [{to1}, {prefetch}]",
                    "prfm pstl1keep, [{to2}, {prefetch}]", "prfm pstl1keep, [{to3}, {prefetch}]", "", "",
                ),
                epilogue!(
                    f32,
                    scale: [
                        each!(f32, "fmul", [16, 17, 18, 19], "v29.4s"),
                        each!(f32, "fadd", [16, 17, 18, 19], "v30.4s"),
                    ],
                    residual: [
                        "ldr q4, [{residual0}, {x}]",
                        "ldr q5, [{residual1}, {x}]",
                        "ldr q6, [{residual2}, {x}]",
                        "ldr q7, [{residual3}, {x}]",
                        "add {at}, {x}, {prefetch}",
                        "prfm pldl1keep, [{residual0}, {at}]",
                        "prfm pldl1keep, [{residual1}, {at}]",
                        "prfm pldl1keep, [{residual2}, {at}]",
                        "prfm pldl1keep, [{residual3}, {at}]",
                        each!(f32, "fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                    ],
                    accumulators: [16: 4, 17: 5, 18: 6, 19: 7],
                ),
                "sub {at}, {last}, {x}",
                "cmp {at}, #16",
                "csel {at}, {at}, {sixteen}, lo",
                "add {x}, {x}, {at}",
                "st1 {{v19.4s}}, [{to3}], {at}",
                "st1 {{v18.4s}}, [{to2}], {at}",
                "st1 {{v17.4s}}, [{to1}], {at}",
                "st1 {{v16.4s}}, [{to0}], {at}",
                "cbnz {at}, 2b",
                factors = in(reg) FACTORS.as_ptr(),
                values = in(reg) line.values.as_ptr(),
                from = in(reg) line.from.first,
                pitch = in(reg) line.from.pitch,
                to0 = inout(reg) line.to[0] => _,
                to1 = inout(reg) line.to[1] => _,
                to2 = inout(reg) line.to[2] => _,
                to3 = inout(reg) line.to[3] => _,
                residual0 = in(reg) line.residual[0],
                residual1 = in(reg) line.residual[1],
                residual2 = in(reg) line.residual[2],
                residual3 = in(reg) line.residual[3],
                constants = in(reg) epilogue.constants(),
                flags = in(reg) epilogue.flags(),
                last = in(reg) line.last,
                prefetch = in(reg) line.prefetch.wrapping_add(12),
                sixteen = in(reg) 16usize,
                x = inout(reg) 0usize => _,
                at = out(reg) _,
            );
        }
    }
}
