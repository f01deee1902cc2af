//! Any kernel, from staged input.

use crate::kernel::api::depthwise::Runs;

/// Tiles of 32 outputs along a run, one tap a trip. The next tap's offset is loaded a trip early.
///
/// v16-v23 sums, v4-v11 inputs, v0 weight.
pub(super) fn any(runs: Runs<'_>) {
    let Runs { taps, filter, bias, epilogue, .. } = runs;
    let pair = epilogue.pair_ptr(0);
    // SAFETY: `for_each` checks the epilogue, that the filter has a weight for each offset, and the
    // input a tile at each. The last trip loads the table's spare offset.
    runs.for_each(|input, output, residual| unsafe {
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
            finish_rows!(pair: "[{pair}]", step: "#32", sums: [16 17: 4 5] [18 19: 6 7] [20 21: 8 9] [22 23: 10 11]),
            "st1 {{v16.4s-v19.4s}}, [{output}], #64",
            "st1 {{v20.4s-v23.4s}}, [{output}]",
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) taps.count() => _,
            filter = inout(reg) filter.as_ptr() => _,
            pair = in(reg) pair,
            output = inout(reg) output.as_mut_ptr() => _,
            residual = inout(reg) residual.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
        );
    });
}
