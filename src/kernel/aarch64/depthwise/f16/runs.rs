//! Any kernel, from staged input.

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::depthwise::Runs;
use crate::numeric::element::Real;

/// Adds each sum to its two totals, and clears it.
#[rustfmt::skip]
macro_rules! join {
    ($($sum:tt: $low:tt $high:tt),+) => { concat!($(
        "fcvtl v4.4s, v", $sum, ".4h\n",
        "fcvtl2 v5.4s, v", $sum, ".8h\n",
        "movi v", $sum, ".4s, #0\n",
        "fadd v", $low, ".4s, v", $low, ".4s, v4.4s\n",
        "fadd v", $high, ".4s, v", $high, ".4s, v5.4s\n",
    )+) };
}

/// Rounds each pair of totals to its sum.
#[rustfmt::skip]
macro_rules! round {
    ($($sum:tt: $low:tt $high:tt),+) => {
        concat!($("fcvtn v", $sum, ".4h, v", $low, ".4s\nfcvtn2 v", $sum, ".8h, v", $high, ".4s\n",)+)
    };
}

/// Tiles of 32 outputs along a run, one tap a trip. The next tap's offset is loaded a trip early.
///
/// v16-v19 sums, v4-v7 inputs, v0 weight; v24-v31 the totals in f32, for a sum of several runs of taps.
pub(super) fn any(_: NeonF16, runs: Runs<'_, f16>) {
    let Runs { taps, filter, bias, epilogue, .. } = runs;
    let (pair, first) = (epilogue.pair_ptr(0), taps.count().min(f16::RUN));
    // SAFETY: `for_each` checks the epilogue, that the filter has a weight for each offset, and the
    // input a tile at each. The last trip loads the table's spare offset.
    runs.for_each(|input, output, residual| unsafe {
        halves!(epilogue_asm!(
            ".arch_extension fp16",
            "ldr q16, [{at}]",
            "ldr q17, [{at}]",
            "ldr q18, [{at}]",
            "ldr q19, [{at}]",
            "ldr {offset:w}, [{offsets}], #4",
            "tbnz {later}, #63, 2f",
            ".irp n, 24, 25, 26, 27, 28, 29, 30, 31",
            "movi v\\n\\().4s, #0x80, lsl #24",
            ".endr",
            "2:",
            "add {at}, {input}, {offset}, lsl #1",
            "ldr h0, [{filter}], #2",
            "ldp q4, q5, [{at}]",
            "ldp q6, q7, [{at}, #32]",
            "fmla v16.8h, v4.8h, v0.h[0]",
            "ldr {offset:w}, [{offsets}], #4",
            "fmla v17.8h, v5.8h, v0.h[0]",
            "subs {taps}, {taps}, #1",
            "fmla v18.8h, v6.8h, v0.h[0]",
            "fmla v19.8h, v7.8h, v0.h[0]",
            "b.ne 2b",
            "tbnz {later}, #63, 3f",
            join!(16: 24 25, 17: 26 27, 18: 28 29, 19: 30 31),
            "mov {taps}, #{RUN}",
            "cmp {later}, {taps}",
            "csel {taps}, {later}, {taps}, lo",
            "sub {later}, {later}, {taps}",
            "cbnz {taps}, 2b",
            round!(16: 24 25, 17: 26 27, 18: 28 29, 19: 30 31),
            "3:",
            finish_rows!(step: "#16", sums: [16: 4, 17: 5, 18: 6, 19: 7]),
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) first => _,
            // The taps after this run, or -1 if it is the only one.
            later = inout(reg) (taps.count() - first).wrapping_sub(usize::from(taps.count() == first)) => _,
            filter = inout(reg) filter.as_ptr() => _,
            pair = in(reg) pair,
            output = inout(reg) output.as_mut_ptr() => _,
            residual = inout(reg) residual.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
            offset = out(reg) _,
            RUN = const f16::RUN,
        ));
    });
}
