//! Any kernel on packed input, in tiles of 32 outputs along a row. Each iteration adds one tap.
//!
//! v16-v19 are the accumulators, v4-v7 the inputs and v0 the weight. A long filter is cut into partial
//! sums, which are added up in f32 in v24-v31.

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::depthwise::Packed;
use crate::kernel::tiling::depthwise::packed::for_each_tile;
use crate::numeric::Real;

/// Adds each accumulator to its two vectors of f32, and clears it.
#[rustfmt::skip]
macro_rules! dw_f16_add_partial {
    ($($acc:tt: $low:tt $high:tt),+) => { concat!($(
        "fcvtl v4.4s, v", $acc, ".4h\n",
        "fcvtl2 v5.4s, v", $acc, ".8h\n",
        "movi v", $acc, ".4s, #0\n",
        "fadd v", $low, ".4s, v", $low, ".4s, v4.4s\n",
        "fadd v", $high, ".4s, v", $high, ".4s, v5.4s\n",
    )+) };
}

/// Rounds each accumulator's two vectors of f32 back into it.
#[rustfmt::skip]
macro_rules! dw_f16_narrow {
    ($($acc:tt: $low:tt $high:tt),+) => {
        concat!($("fcvtn v", $acc, ".4h, v", $low, ".4s\nfcvtn2 v", $acc, ".8h, v", $high, ".4s\n",)+)
    };
}

pub(super) fn convolve(_: NeonF16, problem: Packed<'_, f16>) {
    let Packed { taps, filter, bias, epilogue, .. } = problem;
    let (scale_shift, first) = (epilogue.scale_shift_ptr(0), taps.count().min(f16::RUN));
    // SAFETY: `for_each_tile` checks the epilogue, and that each offset has a weight and a tile of
    // input. The last iteration loads the table's spare entry.
    for_each_tile(problem, |input, output, residual| unsafe {
        epilogue_asm!(
            arch_extension!(f16),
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
            dw_f16_add_partial!(16: 24 25, 17: 26 27, 18: 28 29, 19: 30 31),
            "mov {taps}, #{PARTIAL_TAPS}",
            "cmp {later}, {taps}",
            "csel {taps}, {later}, {taps}, lo",
            "sub {later}, {later}, {taps}",
            "cbnz {taps}, 2b",
            dw_f16_narrow!(16: 24 25, 17: 26 27, 18: 28 29, 19: 30 31),
            "3:",
            dw_f16_store!("#16", [[16: 4, 17: 5, 18: 6, 19: 7]]),
            input = in(reg) input.as_ptr(),
            offsets = inout(reg) taps.table().as_ptr() => _,
            taps = inout(reg) first => _,
            // The taps after this partial sum, or -1 if it is the only one.
            later = inout(reg) (taps.count() - first).wrapping_sub(usize::from(taps.count() == first)) => _,
            filter = inout(reg) filter.as_ptr() => _,
            scale_shift = in(reg) scale_shift,
            output = inout(reg) output.as_mut_ptr() => _,
            residual = inout(reg) residual.as_ptr() => _,
            constants = in(reg) epilogue.constants(),
            flags = in(reg) epilogue.flags(),
            at = inout(reg) bias => _,
            offset = out(reg) _,
            PARTIAL_TAPS = const f16::RUN,
        );
    });
}
