//! Any kernel on packed input, in tiles of 32 outputs along a row. Each iteration adds one tap.
//!
//! v16-v23 are the accumulators, v4-v11 the inputs and v0 the weight.

use crate::kernel::api::depthwise::Packed;
use crate::kernel::tiling::depthwise::packed::for_each_tile;

pub(super) fn convolve(problem: Packed<'_>) {
    let Packed { taps, filter, bias, epilogue, .. } = problem;
    let scale_shift = epilogue.scale_shift_ptr(0);
    // SAFETY: `for_each_tile` checks the epilogue, and that each offset has a weight and a tile of
    // input. The last iteration loads the table's spare entry.
    for_each_tile(problem, |input, output, residual| unsafe {
        epilogue_asm!(
            "ldr q16, [{at}]",
            "ldr q17, [{at}]",
            "ldr q18, [{at}]",
            "ldr q19, [{at}]",
            "ldr q20, [{at}]",
            "ldr q21, [{at}]",
            "ldr q22, [{at}]",
            "ldr q23, [{at}]",
            "ldr {at:w}, [{offsets}], #4",
            "2:",
            "add {at}, {input}, {at}, lsl #2",
            "ldr s0, [{filter}], #4",
            "ldp q4, q5, [{at}]",
            "ldp q6, q7, [{at}, #32]",
            "ldp q8, q9, [{at}, #64]",
            "ldp q10, q11, [{at}, #96]",
            "ldr {at:w}, [{offsets}], #4",
            "subs {taps}, {taps}, #1",
            "fmla v16.4s, v4.4s, v0.s[0]",
            "fmla v17.4s, v5.4s, v0.s[0]",
            "fmla v18.4s, v6.4s, v0.s[0]",
            "fmla v19.4s, v7.4s, v0.s[0]",
            "fmla v20.4s, v8.4s, v0.s[0]",
            "fmla v21.4s, v9.4s, v0.s[0]",
            "fmla v22.4s, v10.4s, v0.s[0]",
            "fmla v23.4s, v11.4s, v0.s[0]",
            "b.ne 2b",
            dw_f32_epilogue!("#32", [16 17: 4 5] [18 19: 6 7] [20 21: 8 9] [22 23: 10 11]),
            "st1 {{v16.4s-v19.4s}}, [{output}], #64",
            "st1 {{v20.4s-v23.4s}}, [{output}]",
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) taps.count() => _,
            filter = inout(reg) filter.as_ptr() => _,
            scale_shift = in(reg) scale_shift,
            output = inout(reg) output.as_mut_ptr() => _,
            residual = inout(reg) residual.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
        );
    });
}
