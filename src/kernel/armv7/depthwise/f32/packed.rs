//! Any kernel on packed input, in tiles of 32 outputs along a row. Each iteration adds one tap.
//!
//! q8-q15 are the accumulators, q2-q7 the inputs and d0 the weight.

use crate::kernel::api::depthwise::Packed;
use crate::kernel::tiling::depthwise::packed::for_each_tile;

pub(super) fn convolve(problem: Packed<'_>) {
    let Packed { taps, filter, bias, epilogue, .. } = problem;
    let scale_shift = epilogue.scale_shift_ptr(0);
    // SAFETY: `for_each_tile` checks the epilogue, and that each offset has a weight and a tile of
    // input. The last iteration loads the table's spare entry.
    for_each_tile(problem, |input, output, residual| unsafe {
        epilogue_asm!(
            "vld4.32 {{d16[], d17[], d18[], d19[]}}, [{at}]",
            "vld4.32 {{d20[], d21[], d22[], d23[]}}, [{at}]",
            "vld4.32 {{d24[], d25[], d26[], d27[]}}, [{at}]",
            "vld4.32 {{d28[], d29[], d30[], d31[]}}, [{at}]",
            "ldr {at}, [{offsets}], #4",
            "2:",
            "add {at}, {input}, {at}, lsl #2",
            "vld1.32 {{d0[]}}, [{filter}]!",
            "vldm {at}!, {{q2-q7}}",
            "vmla.f32 q8, q2, d0[0]",
            "vmla.f32 q9, q3, d0[0]",
            "vmla.f32 q10, q4, d0[0]",
            "vmla.f32 q11, q5, d0[0]",
            "vld1.32 {{q2, q3}}, [{at}]",
            "ldr {at}, [{offsets}], #4",
            "subs {taps}, {taps}, #1",
            "vmla.f32 q12, q6, d0[0]",
            "vmla.f32 q13, q7, d0[0]",
            "vmla.f32 q14, q2, d0[0]",
            "vmla.f32 q15, q3, d0[0]",
            "bne 2b",
            dw_epilogue!(
                scale_shift: "mov {at}, {scale_shift}",
                residual: "mov {at}, {residual}",
                step: "!",
                accs: [8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]
            ),
            "vstm {output}, {{q8-q15}}",
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) taps.count() => _,
            filter = inout(reg) filter.as_ptr() => _,
            scale_shift = in(reg) scale_shift,
            output = in(reg) output.as_mut_ptr(),
            residual = in(reg) residual.as_ptr(),
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
        );
    });
}
