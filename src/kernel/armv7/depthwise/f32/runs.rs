//! Any kernel, from staged input.

use crate::kernel::api::depthwise::Runs;

/// Tiles of 32 outputs along a run, one tap a trip. The next tap's offset is loaded a trip early.
///
/// q8-q15 sums, q2-q7 inputs, d0 weight.
pub(super) fn any(runs: Runs<'_>) {
    let Runs { taps, filter, bias, epilogue, .. } = runs;
    let pair = epilogue.pair_ptr(0);
    // SAFETY: `for_each` checks the epilogue, that the filter has a weight for each offset, and the
    // input a tile at each. The last trip loads the table's spare offset.
    runs.for_each(|input, output, residual| unsafe {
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
            finish_rows!(
                pair: "mov {at}, {pair}",
                residual: "mov {at}, {residual}",
                step: "!",
                sums: [8 9: 4 5] [10 11: 6 7] [12 13: 4 5] [14 15: 6 7]
            ),
            "vstm {output}, {{q8-q15}}",
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) taps.count() => _,
            filter = inout(reg) filter.as_ptr() => _,
            pair = in(reg) pair,
            output = in(reg) output.as_mut_ptr(),
            residual = in(reg) residual.as_ptr(),
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
        );
    });
}
