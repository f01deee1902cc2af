//! Winograd's transforms. v15 holds [`POWERS`], since a lane of f16 must come from v0 to v15.

mod strips;

use half::f16;

use self::strips::multiply;
use crate::cpu::NeonF16;
use crate::kernel::api::epilogue::{Epilogue, Step};
use crate::kernel::api::winograd::scalar::half_floats::POWERS;
use crate::kernel::api::winograd::{LineKernels, OutputLine, Strips};

/// The text of one step on the vectors `$v`, whose last operand is a register or a lane of v15.
#[rustfmt::skip]
macro_rules! on {
    ($v:literal $op:ident $to:tt, $a:tt, [$power:tt]) => {
        concat!(stringify!($op), " v", $to, $v, ", v", $a, $v, ", v15.h[", $power, "]")
    };
    ($v:literal $op:ident $to:tt, $a:tt, $b:tt) => {
        concat!(stringify!($op), " v", $to, $v, ", v", $a, $v, ", v", $b, $v)
    };
}

/// The lines of `steps`, of which the first have one of `others` beside them.
macro_rules! beside {
    ([$($step:expr,)*] []) => { concat!($($step, "\n",)*) };
    ([$step:expr, $($steps:expr,)*] [$other:expr, $($others:expr,)*]) => {
        concat!($step, "\n", $other, "\n", beside!([$($steps,)*] [$($others,)*]))
    };
}

/// The text that turns the inputs v0-v5 into six points, and stores their `$lanes` from `at`, `pitch`
/// apart. It overwrites `far` after the `$others`.
#[rustfmt::skip]
macro_rules! to_points {
    ($v:literal $lanes:literal, beside: [$($others:expr),+ $(,)?]) => { lines!(
        beside!([
            "mov v16.16b, v4.16b",
            "mov v17.16b, v3.16b",
            on!($v fmls 5, 3, [3]),
            on!($v fmls 17, 1, [3]),
            on!($v fmls 3, 1, [2]),
            on!($v fmls 16, 2, [3]),
            on!($v fmls 4, 2, [2]),
            on!($v fmul 18, 17, [0]),
            on!($v fmul 3, 3, [1]),
            on!($v fmls 2, 0, [3]),
            on!($v fmls 5, 17, [2]),
            on!($v fadd 19, 16, 18),
            on!($v fsub 20, 16, 18),
            on!($v fmls 16, 2, [2]),
            on!($v fadd 21, 4, 3),
        ] [$($others,)+]),
        on!($v fsub 22, 4, 3),
        "add {far}, {at}, {pitch}",
        concat!("st1 {{v19", $lanes, ", [{far}], {pitch}"),
        concat!("st1 {{v20", $lanes, ", [{far}], {pitch}"),
        concat!("st1 {{v21", $lanes, ", [{far}], {pitch}"),
        concat!("st1 {{v22", $lanes, ", [{far}], {pitch}"),
        concat!("st1 {{v5", $lanes, ", [{far}]"),
        concat!("st1 {{v16", $lanes, ", [{at}]"),
    ) };
}

/// The text that loads the `$lanes` of six products from `at`, `pitch` apart, and turns them into the
/// outputs v16-v19.
#[rustfmt::skip]
macro_rules! load_outputs {
    ($lanes:literal, beside: [$($others:expr),+ $(,)?]) => { lines!(
        concat!("ld1 {{v16", $lanes, ", [{at}], {pitch}"),
        concat!("ld1 {{v4", $lanes, ", [{at}], {pitch}"),
        concat!("ld1 {{v5", $lanes, ", [{at}], {pitch}"),
        concat!("ld1 {{v6", $lanes, ", [{at}], {pitch}"),
        concat!("ld1 {{v7", $lanes, ", [{at}], {pitch}"),
        concat!("ld1 {{v19", $lanes, ", [{at}]"),
        beside!([
            on!(".8h" fsub 22, 4, 5),
            on!(".8h" fadd 23, 4, 5),
            on!(".8h" fsub 21, 6, 7),
            on!(".8h" fadd 20, 6, 7),
            on!(".8h" fmla 19, 22, [4]),
            on!(".8h" fmul 18, 23, [2]),
            on!(".8h" fmul 17, 22, [0]),
            on!(".8h" fadd 16, 16, 23),
            on!(".8h" fmla 19, 21, [5]),
            on!(".8h" fmla 18, 20, [3]),
            on!(".8h" fmla 17, 21, [1]),
            on!(".8h" fadd 16, 16, 20),
        ] [$($others,)+]),
    ) };
}

/// Expands `$block!(register, lanes, bytes)` for the widest of 8, 4 and 1 columns that `$len` holds.
/// The last layers of a network have rows shorter than a vector.
macro_rules! by_width {
    ($len:expr, $block:ident) => {
        match $len {
            8.. => $block!("q", ".8h}}", 16),
            4.. => $block!("d", ".4h}}", 8),
            _ => $block!("h", ".h}}[0]", 2),
        }
    };
}

static FACTORS: [f16; 8] = POWERS;

// SAFETY, of each call: the token proves f16 arithmetic, and the rest is the caller's contract.
#[allow(clippy::undocumented_unsafe_blocks)]
impl LineKernels<f16> for NeonF16 {
    const FEWEST: usize = 1;
    const STRIPS: bool = true;

    #[inline(always)]
    fn whole_tiles(across: usize) -> usize {
        across.next_multiple_of(if across <= 4 { 2 } else { 8 })
    }

    #[inline(always)]
    unsafe fn multiply_strips(self, strips: Strips<'_, f16>) {
        unsafe { multiply(strips) }
    }

    #[inline(always)]
    unsafe fn inputs_down(
        self,
        from: [*const f16; 6],
        ahead: usize,
        to: *mut f16,
        pitch: usize,
        len: usize,
    ) {
        unsafe { inputs_down(from, ahead, to, pitch, len) }
    }

    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f16, to: *mut f16, pitch: usize, tiles: usize) {
        unsafe { inputs_along(from, to, pitch, tiles) }
    }

    #[inline(always)]
    unsafe fn outputs_along(
        self,
        from: *const f16,
        pitches: [usize; 2],
        to: *mut f16,
        tiles: usize,
    ) {
        unsafe { outputs_along(from, pitches, to, tiles) }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine<f16>, epilogue: &Epilogue<'_, f16>) {
        unsafe { outputs_down(line, epilogue) }
    }
}

/// `x` counts bytes up to `last`, where the final vector starts.
#[inline(always)]
unsafe fn inputs_down(from: [*const f16; 6], ahead: usize, to: *mut f16, pitch: usize, len: usize) {
    macro_rules! block {
        ($register:literal, $lanes:literal, $bytes:literal) => {
            neon_asm!(
                ".arch_extension fp16",
                "ldr q15, [{factors}]",
                "2:",
                concat!("ldr ", $register, "4, [{row4}, {x}]"),
                concat!("ldr ", $register, "3, [{row3}, {x}]"),
                concat!("ldr ", $register, "5, [{row5}, {x}]"),
                concat!("ldr ", $register, "1, [{row1}, {x}]"),
                concat!("ldr ", $register, "2, [{row2}, {x}]"),
                "add {far}, {x}, {ahead}",
                concat!("ldr ", $register, "0, [{row0}, {x}]"),
                "add {at}, {to}, {x}",
                to_points!(".8h" $lanes, beside: [
                    "prfm pldl1keep, [{row0}, {far}]", "prfm pldl1keep, [{row1}, {far}]",
                    "prfm pldl1keep, [{row2}, {far}]", "prfm pldl1keep, [{row3}, {far}]",
                    "prfm pldl1keep, [{row4}, {far}]", "prfm pldl1keep, [{row5}, {far}]",
                    "add {far}, {x}, #{STEP}", "cmp {far}, {last}", "csel {far}, {far}, {last}, lo",
                    "cmp {x}, {last}", "mov {x}, {far}",
                ]),
                "b.ne 2b",
                STEP = const $bytes,
                factors = in(reg) FACTORS.as_ptr(),
                last = in(reg) 2 * len - $bytes,
                ahead = in(reg) ahead.wrapping_add($bytes - 2),
                row0 = in(reg) from[0], row1 = in(reg) from[1], row2 = in(reg) from[2],
                row3 = in(reg) from[3], row4 = in(reg) from[4], row5 = in(reg) from[5],
                to = in(reg) to,
                pitch = in(reg) pitch,
                x = inout(reg) 0usize => _,
                far = out(reg) _,
                at = out(reg) _,
            )
        };
    }
    // SAFETY: each vector ends at or before the rows' end.
    unsafe { by_width!(len, block) }
}

/// Eight tiles a trip, or just four or two. A tile's fifth and sixth inputs are the next tile's first two.
#[inline(always)]
unsafe fn inputs_along(from: *const f16, to: *mut f16, pitch: usize, tiles: usize) {
    macro_rules! block {
        ($v:literal $lanes:literal, [$($load:literal),+ $(,)?] $(, $again:literal)?) => {
            neon_asm!(
                ".arch_extension fp16",
                "ldr q15, [{factors}]",
                "2:",
                "add {far}, {at}, #128",
                $($load,)+
                "subs {tiles}, {tiles}, #8",
                to_points!($v $lanes, beside: [
                    "prfm pstl1keep, [{far}]", "add {far}, {far}, {pitch}",
                    "prfm pstl1keep, [{far}]", "add {far}, {far}, {pitch}",
                    "prfm pstl1keep, [{far}]", "add {far}, {far}, {pitch}",
                    "prfm pstl1keep, [{far}]", "add {far}, {far}, {pitch}",
                    "prfm pstl1keep, [{far}]", "add {far}, {far}, {pitch}",
                    "prfm pstl1keep, [{far}]",
                ]),
                $($again,)?
                factors = in(reg) FACTORS.as_ptr(),
                pitch = in(reg) pitch,
                from = inout(reg) from => _,
                at = inout(reg) to => _,
                tiles = inout(reg) tiles => _,
                far = out(reg) _,
            )
        };
    }
    // SAFETY: the line has the tiles and a spare one, and each row of `to` the tiles.
    unsafe {
        match tiles {
            8.. => block!(".8h" ".8h}}", [
                "ld4 {{v0.8h-v3.8h}}, [{from}], #64",
                "ldr h4, [{from}]",
                "ldr h5, [{from}, #2]",
                "ext v4.16b, v0.16b, v4.16b, #2",
                "ext v5.16b, v1.16b, v5.16b, #2",
            ], "add {at}, {at}, #16\nb.ne 2b"),
            4.. => block!(".4h" ".4h}}", [
                "ld4 {{v0.4h-v3.4h}}, [{from}], #32",
                "ldr h4, [{from}]",
                "ldr h5, [{from}, #2]",
                "ext v4.8b, v0.8b, v4.8b, #2",
                "ext v5.8b, v1.8b, v5.8b, #2",
            ]),
            _ => block!(".4h" ".s}}[0]", [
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

/// Eight tiles a trip.
#[inline(always)]
unsafe fn outputs_along(from: *const f16, [pitch, ahead]: [usize; 2], to: *mut f16, tiles: usize) {
    // SAFETY: each row of `from` has the tiles, and `to` four floats for each.
    unsafe {
        neon_asm!(
            ".arch_extension fp16",
            "ldr q15, [{factors}]",
            "2:",
            "mov {at}, {from}",
            "add {far}, {from}, {ahead}",
            load_outputs!(".8h}}", beside: [
                "prfm pldl1keep, [{far}]", "add {far}, {far}, {pitch}",
                "prfm pldl1keep, [{far}]", "add {far}, {far}, {pitch}",
                "prfm pldl1keep, [{far}]", "add {far}, {far}, {pitch}",
                "prfm pldl1keep, [{far}]", "add {far}, {far}, {pitch}",
                "prfm pldl1keep, [{far}]", "add {far}, {far}, {pitch}",
                "prfm pldl1keep, [{far}]",
            ]),
            "prfm pstl1keep, [{to}, #192]",
            "add {from}, {from}, #16",
            "subs {tiles}, {tiles}, #8",
            "st4 {{v16.8h-v19.8h}}, [{to}], #64",
            "b.ne 2b",
            factors = in(reg) FACTORS.as_ptr(),
            ahead = in(reg) ahead,
            pitch = in(reg) pitch,
            from = inout(reg) from => _,
            to = inout(reg) to => _,
            tiles = inout(reg) tiles => _,
            far = out(reg) _,
            at = out(reg) _,
        );
    }
}

/// The last `step` is shorter, or zero to end. v28-v30 bias, scale and shift.
#[inline(always)]
unsafe fn outputs_down(line: &OutputLine<f16>, epilogue: &Epilogue<'_, f16>) {
    let [to0, to1, to2, to3] = line.to;
    macro_rules! down {
        ($asm:ident, $lanes:literal, $bytes:literal, $first:literal, $steps:expr, $($operands:tt)*) => {
            halves!($asm!(
                arch_extension!(f16),
                "ldr q15, [{factors}]",
                $first,
                "2:",
                "add {at}, {from}, {x}",
                load_outputs!($lanes, beside: [
                    "prfm pstl1keep, [{to0}, {ahead}]", "prfm pstl1keep, [{to1}, {ahead}]",
                    "prfm pstl1keep, [{to2}, {ahead}]", "prfm pstl1keep, [{to3}, {ahead}]",
                    "sub {step}, {last}, {x}", "cmp {step}, {whole}", "csel {step}, {step}, {whole}, lo",
                ]),
                each!(f16, "fadd", [19, 18, 17, 16], "v28.8h"),
                $steps,
                "add {x}, {x}, {step}",
                concat!("st1 {{v19", $lanes, ", [{to3}], {step}"),
                concat!("st1 {{v18", $lanes, ", [{to2}], {step}"),
                concat!("st1 {{v17", $lanes, ", [{to1}], {step}"),
                concat!("st1 {{v16", $lanes, ", [{to0}], {step}"),
                "cbnz {step}, 2b",
                whole = in(reg) $bytes as usize,
                last = in(reg) 2 * line.len - $bytes,
                ahead = in(reg) line.ahead.wrapping_add($bytes - 2),
                factors = in(reg) FACTORS.as_ptr(),
                from = in(reg) line.from,
                pitch = in(reg) line.from_pitch,
                to0 = inout(reg) to0 => _, to1 = inout(reg) to1 => _,
                to2 = inout(reg) to2 => _, to3 = inout(reg) to3 => _,
                x = inout(reg) 0usize => _,
                at = out(reg) _,
                step = out(reg) _,
                $($operands)*
            ))
        };
    }
    macro_rules! any_steps {
        ($register:literal, $lanes:literal, $bytes:literal) => {
            down!(epilogue_asm, $lanes, $bytes, "ld3r {{v28.8h-v30.8h}}, [{values}]",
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
                        "add {at}, {x}, {ahead}",
                        "prfm pldl1keep, [{residual0}, {at}]",
                        "prfm pldl1keep, [{residual1}, {at}]",
                        "prfm pldl1keep, [{residual2}, {at}]",
                        "prfm pldl1keep, [{residual3}, {at}]",
                        each!(f16, "fadd", [16: 4, 17: 5, 18: 6, 19: 7]),
                    ],
                    sums: [16: 4, 17: 5, 18: 6, 19: 7],
                ),
                values = in(reg) line.values.as_ptr(),
                residual0 = in(reg) line.residual[0], residual1 = in(reg) line.residual[1],
                residual2 = in(reg) line.residual[2], residual3 = in(reg) line.residual[3],
                constants = in(reg) epilogue.constants(),
                flags = in(reg) epilogue.flags(),
            )
        };
    }
    // SAFETY: each vector ends at or before the rows' end.
    unsafe {
        // ReLU alone is the common case, and asking for each step would cost a quarter more.
        if epilogue.flags() == Step::Lower.mask() && line.len >= 8 {
            down!(neon_asm, ".8h}}", 16, "dup v28.8h, {bias:w}\nldr q0, [{constants}]",
                each!(f16, "fmax", [19, 18, 17, 16], "v0.8h"),
                bias = in(reg) u32::from(line.values[0].to_bits()),
                constants = in(reg) epilogue.constants(),
            )
        } else {
            by_width!(line.len, any_steps)
        }
    }
}
