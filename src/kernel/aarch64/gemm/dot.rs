//! One pixel of 32 channels, two taps a trip: v16 the taps, v0-v15 their weights, v24-v31 the sums.

use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, check_dot};

/// For a core that runs out of order, whose own prefetcher keeps up with four streams.
macro_rules! leave {
    ($what:tt) => {
        ""
    };
}

/// The loop fetches only what lies far ahead, so a long one first asks for the panels' `heads`.
#[rustfmt::skip]
macro_rules! fetch {
    (heads) => { lines!(
        "cmp {depth}, #128",
        "b.lo 6f",
        "mov {at}, #0",
        "5:",
        "prfm pldl2keep, [{panel0}, {at}]",
        "prfm pldl2keep, [{panel1}, {at}]",
        "prfm pldl2keep, [{panel2}, {at}]",
        "prfm pldl2keep, [{panel3}, {at}]",
        "add {at}, {at}, #64",
        "cmp {at}, #832",
        "b.ne 5b",
        "6:",
    ) };
    ($line:literal) => { $line };
}

/// For cells and sums of 32 bits.
macro_rules! dot {
    ($name:ident, $fetch:ident, $mac:ident, $cell:ty => $sum:ty) => {
        #[inline]
        pub(super) fn $name(taps: &[$cell], weights: Matrix<'_, $cell>, sums: &mut [$sum; DOT]) {
            let panels = check_dot(taps, weights);
            let sums = sums.as_mut_ptr();
            // SAFETY: by `check_dot` each panel has a weight for every tap.
            unsafe {
                neon_asm!(
                    "ld1 {{v24.4s-v27.4s}}, [{low}]",
                    "ld1 {{v28.4s-v31.4s}}, [{high}]",
                    "/* Without fetches there is no use for {at}. */",
                    $fetch!(heads),
                    "subs {depth}, {depth}, #2",
                    "b.lo 3f",
                    "2:",
                    "ldr d16, [{taps}], #8",
                    "ld1 {{v0.4s-v3.4s}}, [{panel0}], #64",
                    "ld1 {{v4.4s-v7.4s}}, [{panel1}], #64",
                    "ld1 {{v8.4s-v11.4s}}, [{panel2}], #64",
                    "ld1 {{v12.4s-v15.4s}}, [{panel3}], #64",
                    "subs {depth}, {depth}, #2",
                    $mac!(24 += 0 * 16[0]),
                    $fetch!("prfm pldl1keep, [{panel0}, #128]"),
                    $mac!(25 += 1 * 16[0]),
                    $fetch!("prfm pldl1keep, [{taps}, #128]"),
                    $mac!(26 += 4 * 16[0]),
                    $fetch!("prfm pldl1keep, [{panel1}, #128]"),
                    $mac!(27 += 5 * 16[0]),
                    $mac!(28 += 8 * 16[0]),
                    $fetch!("prfm pldl1keep, [{panel2}, #128]"),
                    $mac!(29 += 9 * 16[0]),
                    $mac!(30 += 12 * 16[0]),
                    $fetch!("prfm pldl1keep, [{panel3}, #128]"),
                    $mac!(31 += 13 * 16[0]),
                    $mac!(24 += 2 * 16[1]),
                    $fetch!("prfm pldl2keep, [{panel0}, #768]"),
                    $mac!(25 += 3 * 16[1]),
                    $mac!(26 += 6 * 16[1]),
                    $fetch!("prfm pldl2keep, [{panel1}, #768]"),
                    $mac!(27 += 7 * 16[1]),
                    $mac!(28 += 10 * 16[1]),
                    $fetch!("prfm pldl2keep, [{panel2}, #768]"),
                    $mac!(29 += 11 * 16[1]),
                    $mac!(30 += 14 * 16[1]),
                    $fetch!("prfm pldl2keep, [{panel3}, #768]"),
                    $mac!(31 += 15 * 16[1]),
                    "b.hs 2b",
                    "3:",
                    "tbz {depth}, #0, 4f",
                    "ldr s16, [{taps}]",
                    "ldp q0, q1, [{panel0}]",
                    "ldp q2, q3, [{panel1}]",
                    "ldp q4, q5, [{panel2}]",
                    "ldp q6, q7, [{panel3}]",
                    $mac!(24 += 0 * 16[0]),
                    $mac!(25 += 1 * 16[0]),
                    $mac!(26 += 2 * 16[0]),
                    $mac!(27 += 3 * 16[0]),
                    $mac!(28 += 4 * 16[0]),
                    $mac!(29 += 5 * 16[0]),
                    $mac!(30 += 6 * 16[0]),
                    $mac!(31 += 7 * 16[0]),
                    "4:",
                    "st1 {{v24.4s-v27.4s}}, [{low}]",
                    "st1 {{v28.4s-v31.4s}}, [{high}]",
                    at = out(reg) _,
                    low = in(reg) sums,
                    high = in(reg) sums.add(16),
                    taps = inout(reg) taps.as_ptr() => _,
                    panel0 = inout(reg) panels[0] => _,
                    panel1 = inout(reg) panels[1] => _,
                    panel2 = inout(reg) panels[2] => _,
                    panel3 = inout(reg) panels[3] => _,
                    depth = inout(reg) taps.len() => _,
                );
            }
        }
    };
}

dot!(dot, leave, fmla, f32 => f32);
dot!(dot_a53, fetch, fmla, f32 => f32);
dot!(dot_a55, fetch, fmla, f32 => f32);
