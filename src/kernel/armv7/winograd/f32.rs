//! Winograd's transforms in f32, on four columns or four tiles at a time.

use core::mem::offset_of;

use crate::cpu::Neon;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::winograd::{OutputLine, Rows, WinogradKernels};

/// Transforms the inputs q0-q5 into six points, and stores them from `at`, `pitch` apart.
/// q15 holds 4.
macro_rules! winograd_points {
    () => {
        concat!(
            "vsub.f32 q8, q4, q2\n",
            "vsub.f32 q9, q3, q1\n",
            "vsub.f32 q0, q0, q2\n",
            "vsub.f32 q5, q5, q3\n",
            "vmls.f32 q4, q2, q15\n",
            "vmls.f32 q3, q1, q15\n",
            "vadd.f32 q10, q9, q9\n",
            "vmls.f32 q5, q9, q15\n",
            "vadd.f32 q13, q8, q10\n",
            "vsub.f32 q14, q8, q10\n",
            "vmla.f32 q8, q0, q15\n",
            "vadd.f32 q11, q4, q3\n",
            "vsub.f32 q12, q4, q3\n",
            "vst1.32 {{q8}}, [{at}], {pitch}\n",
            "vst1.32 {{q11}}, [{at}], {pitch}\n",
            "vst1.32 {{q12}}, [{at}], {pitch}\n",
            "vst1.32 {{q13}}, [{at}], {pitch}\n",
            "vst1.32 {{q14}}, [{at}], {pitch}\n",
            "vst1.32 {{q5}}, [{at}]",
        )
    };
}

/// Loads six products from `at`, `pitch` apart, into q8, q0-q3 and q11, runs the lines `between`, and
/// transforms the products into the outputs q8-q11. q7 holds [`FACTORS`].
#[rustfmt::skip]
macro_rules! winograd_outputs {
    (between: [$($between:literal),+]) => {
        concat!(
            "vld1.32 {{q8}}, [{at}], {pitch}\n",
            "vld1.32 {{q0}}, [{at}], {pitch}\n",
            "vld1.32 {{q1}}, [{at}], {pitch}\n",
            "vld1.32 {{q2}}, [{at}], {pitch}\n",
            "vld1.32 {{q3}}, [{at}], {pitch}\n",
            "vld1.32 {{q11}}, [{at}]\n",
            $($between, "\n",)+
            "vadd.f32 q10, q0, q1\n",
            "vsub.f32 q9, q0, q1\n",
            "vadd.f32 q4, q2, q3\n",
            "vsub.f32 q5, q2, q3\n",
            "vadd.f32 q8, q8, q10\n",
            "vadd.f32 q11, q11, q9\n",
            "vmla.f32 q10, q4, d14[1]\n",
            "vmla.f32 q9, q5, d14[0]\n",
            "vadd.f32 q8, q8, q4\n",
            "vmla.f32 q11, q5, d15[0]",
        )
    };
}

static FACTORS: [f32; 4] = [2.0, 4.0, 8.0, 0.0];

// SAFETY: each loop takes whole vectors, as the defaults promise.
unsafe impl WinogradKernels for Neon {
    /// Four columns an iteration. `step` is shorter before the last vector, and zero after it.
    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const f32; 6], _: usize, to: Rows, len: usize) {
        // SAFETY: each vector starts at or before the rows' last four floats.
        unsafe {
            neon_asm!(
                "vmov.f32 q15, #4.0",
                "2:",
                "cmp {left}, #16",
                "ite lo",
                "movlo {step}, {left}",
                "movhs {step}, #16",
                "sub {left}, {left}, {step}",
                "vld1.32 {{q2}}, [{row2}], {step}",
                "vld1.32 {{q4}}, [{row4}], {step}",
                "vld1.32 {{q1}}, [{row1}], {step}",
                "vld1.32 {{q3}}, [{row3}], {step}",
                "vld1.32 {{q0}}, [{row0}], {step}",
                "vld1.32 {{q5}}, [{row5}], {step}",
                "mov {at}, {to}",
                "add {to}, {to}, {step}",
                "cmp {step}, #0",
                winograd_points!(),
                "bne 2b",
                row0 = inout(reg) from[0] => _,
                row1 = inout(reg) from[1] => _,
                row2 = inout(reg) from[2] => _,
                row3 = inout(reg) from[3] => _,
                row4 = inout(reg) from[4] => _,
                row5 = inout(reg) from[5] => _,
                to = inout(reg) to.first => _,
                pitch = in(reg) to.pitch,
                left = inout(reg) (len - 4) * 4 => _,
                step = out(reg) _,
                at = out(reg) _,
            );
        }
    }

    /// Four tiles an iteration. A tile's fifth and sixth inputs are the next tile's first two.
    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f32, to: Rows, tiles: usize) {
        // SAFETY: the line has the tiles and a spare one, and each row of `to` the tiles.
        unsafe {
            neon_asm!(
                "vmov.f32 q15, #4.0",
                "2:",
                "vld4.32 {{d0, d2, d4, d6}}, [{from}]!",
                "vld4.32 {{d1, d3, d5, d7}}, [{from}]!",
                "vld2.32 {{d8[], d10[]}}, [{from}]",
                "mov {at}, {to}",
                "add {to}, {to}, #16",
                "subs {tiles}, {tiles}, #4",
                "vext.32 q4, q0, q4, #1",
                "vext.32 q5, q1, q5, #1",
                winograd_points!(),
                "bne 2b",
                from = inout(reg) from => _,
                to = inout(reg) to.first => _,
                pitch = in(reg) to.pitch,
                tiles = inout(reg) tiles => _,
                at = out(reg) _,
            );
        }
    }

    /// Four tiles an iteration.
    #[inline(always)]
    unsafe fn outputs_along(self, from: Rows, _: usize, to: *mut f32, tiles: usize) {
        // SAFETY: each row of `from` has the tiles, and `to` four floats for each.
        unsafe {
            neon_asm!(
                "vld1.32 {{q7}}, [{factors}]",
                "2:",
                "mov {at}, {from}",
                "add {from}, {from}, #16",
                winograd_outputs!(between: ["subs {tiles}, {tiles}, #4"]),
                "vst4.32 {{d16, d18, d20, d22}}, [{to}]!",
                "vst4.32 {{d17, d19, d21, d23}}, [{to}]!",
                "bne 2b",
                factors = in(reg) FACTORS.as_ptr(),
                from = inout(reg) from.first => _,
                to = inout(reg) to => _,
                pitch = in(reg) from.pitch,
                tiles = inout(reg) tiles => _,
                at = out(reg) _,
            );
        }
    }

    /// Four columns an iteration. `x` counts bytes up to `last`, where the final vector starts. q13-q15
    /// hold the bias, the scale and the shift. The residual's addresses stay in `line`, to spare registers.
    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine, epilogue: &Epilogue<'_>) {
        // SAFETY: each vector starts at or before the rows' last four floats.
        unsafe {
            epilogue_asm!(
                "vld1.32 {{q7}}, [{at}]",
                "add {at}, {line}, #{values}",
                "vld3.32 {{d26[], d28[], d30[]}}, [{at}]",
                "vld3.32 {{d27[], d29[], d31[]}}, [{at}]",
                "2:",
                "add {at}, {from}, {x}",
                winograd_outputs!(between: ["vadd.f32 q0, q0, q13"]),
                epilogue!(
                    scale: [
                        each!("vmul", [8, 9, 10, 11], "q14"),
                        each!("vadd", [8, 9, 10, 11], "q15"),
                    ],
                    residual: [
                        "ldr {at}, [{line}, #{residual}+0]",
                        "add {at}, {at}, {x}",
                        "vld1.32 {{q0}}, [{at}]",
                        "ldr {at}, [{line}, #{residual}+4]",
                        "add {at}, {at}, {x}",
                        "vld1.32 {{q1}}, [{at}]",
                        "ldr {at}, [{line}, #{residual}+8]",
                        "add {at}, {at}, {x}",
                        "vld1.32 {{q2}}, [{at}]",
                        "ldr {at}, [{line}, #{residual}+12]",
                        "add {at}, {at}, {x}",
                        "vld1.32 {{q3}}, [{at}]",
                        each!("vadd", [8: 0, 9: 1, 10: 2, 11: 3]),
                    ],
                    accumulators: [8: 4, 9: 5, 10: 6, 11: 12],
                ),
                "ldr {at}, [{line}, #{last}]",
                "sub {at}, {at}, {x}",
                "cmp {at}, #16",
                "it hs",
                "movhs {at}, #16",
                "add {x}, {x}, {at}",
                "cmp {at}, #0",
                "vst1.32 {{q11}}, [{to3}], {at}",
                "vst1.32 {{q10}}, [{to2}], {at}",
                "vst1.32 {{q9}}, [{to1}], {at}",
                "vst1.32 {{q8}}, [{to0}], {at}",
                "bne 2b",
                last = const offset_of!(OutputLine, last),
                residual = const offset_of!(OutputLine, residual),
                values = const offset_of!(OutputLine, values),
                line = in(reg) line,
                at = inout(reg) FACTORS.as_ptr() => _,
                from = in(reg) line.from.first,
                pitch = in(reg) line.from.pitch,
                constants = in(reg) epilogue.constants(),
                flags = in(reg) epilogue.flags(),
                to0 = inout(reg) line.to[0] => _,
                to1 = inout(reg) line.to[1] => _,
                to2 = inout(reg) line.to[2] => _,
                to3 = inout(reg) line.to[3] => _,
                x = inout(reg) 0usize => _,
            );
        }
    }
}
