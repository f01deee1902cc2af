//! The loops of `SlidingwindowConv3x3s2`.

use crate::port::kernel::contract::sliding::Strip;

/// The main loop: tile 8x1x4, order `012345678`.
///
/// q0-q1 and q2-q3 one tap of the eight channels, in turn; q4 and q5 an input row's even and odd
/// columns, q6 the next even ones and q7 the even ones shifted; q8-q15 the sums of each channel.
/// One pointer walks the eight planes, since a pointer each would need a reserved register.
#[inline]
pub(super) fn octet(strip: Strip<'_>, weights: &[[f32; 8]; 9]) {
    let tiles = strip.check(2, 8, 1);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    // Each trip reads the 72 weights once and rewinds.
    unsafe {
        neon_asm!(
            "pld [{filter}, #256]",
            "pld [{row0}, #288]",
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vld2.32 {{d8-d11}}, [{row0}]!",
            "vld2.32 {{d12-d13}}, [{row0}]",
            "2:",
            "mov {plane}, {sums}",
            "pld [{plane}, #128]",
            "vld1.32 {{d16-d17}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d18-d19}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d20-d21}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d22-d23}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d24-d25}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d26-d27}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d28-d29}}, [{plane}], {pitch}",
            "pld [{plane}, #128]",
            "vld1.32 {{d30-d31}}, [{plane}], {pitch}",
            // Tap 0.
            "pld [{filter}, #256]",
            "vld1.32 {{d4-d7}}, [{filter}]!",
            "vmla.f32 q8, q4, d0[0]",
            "vmla.f32 q9, q4, d0[1]",
            "vmla.f32 q10, q4, d1[0]",
            "vmla.f32 q11, q4, d1[1]",
            "vmla.f32 q12, q4, d2[0]",
            "vmla.f32 q13, q4, d2[1]",
            "pld [{filter}, #256]",
            "vmla.f32 q14, q4, d3[0]",
            "vmla.f32 q15, q4, d3[1]",
            // Tap 1.
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vmla.f32 q8, q5, d4[0]",
            "vmla.f32 q9, q5, d4[1]",
            "vext.32 q7, q4, q6, #1",
            "vmla.f32 q10, q5, d5[0]",
            "vmla.f32 q11, q5, d5[1]",
            "vmla.f32 q12, q5, d6[0]",
            "vmla.f32 q13, q5, d6[1]",
            "pld [{row1}, #288]",
            "vmla.f32 q14, q5, d7[0]",
            "vmla.f32 q15, q5, d7[1]",
            // Tap 2.
            "vld2.32 {{d8-d11}}, [{row1}]!",
            "vmla.f32 q8, q7, d0[0]",
            "vmla.f32 q9, q7, d0[1]",
            "pld [{filter}, #256]",
            "vld1.32 {{d4-d7}}, [{filter}]!",
            "vmla.f32 q10, q7, d1[0]",
            "vmla.f32 q11, q7, d1[1]",
            "vld2.32 {{d12-d13}}, [{row1}]",
            "vmla.f32 q12, q7, d2[0]",
            "vmla.f32 q13, q7, d2[1]",
            "pld [{filter}, #256]",
            "vmla.f32 q14, q7, d3[0]",
            "vmla.f32 q15, q7, d3[1]",
            // Tap 3.
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vmla.f32 q8, q4, d4[0]",
            "vmla.f32 q9, q4, d4[1]",
            "vmla.f32 q10, q4, d5[0]",
            "vmla.f32 q11, q4, d5[1]",
            "vmla.f32 q12, q4, d6[0]",
            "vmla.f32 q13, q4, d6[1]",
            "pld [{filter}, #256]",
            "vmla.f32 q14, q4, d7[0]",
            "vmla.f32 q15, q4, d7[1]",
            // Tap 4.
            "vld1.32 {{d4-d7}}, [{filter}]!",
            "vmla.f32 q8, q5, d0[0]",
            "vmla.f32 q9, q5, d0[1]",
            "vext.32 q7, q4, q6, #1",
            "vmla.f32 q10, q5, d1[0]",
            "vmla.f32 q11, q5, d1[1]",
            "vmla.f32 q12, q5, d2[0]",
            "vmla.f32 q13, q5, d2[1]",
            "pld [{row2}, #288]",
            "vmla.f32 q14, q5, d3[0]",
            "vmla.f32 q15, q5, d3[1]",
            // Tap 5.
            "vld2.32 {{d8-d11}}, [{row2}]!",
            "vmla.f32 q8, q7, d4[0]",
            "vmla.f32 q9, q7, d4[1]",
            "pld [{filter}, #256]",
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vmla.f32 q10, q7, d5[0]",
            "vmla.f32 q11, q7, d5[1]",
            "vld2.32 {{d12-d13}}, [{row2}]",
            "vmla.f32 q12, q7, d6[0]",
            "vmla.f32 q13, q7, d6[1]",
            "pld [{filter}, #256]",
            "vmla.f32 q14, q7, d7[0]",
            "vmla.f32 q15, q7, d7[1]",
            // Tap 6.
            "vld1.32 {{d4-d7}}, [{filter}]!",
            "vmla.f32 q8, q4, d0[0]",
            "vmla.f32 q9, q4, d0[1]",
            "vmla.f32 q10, q4, d1[0]",
            "vmla.f32 q11, q4, d1[1]",
            "vmla.f32 q12, q4, d2[0]",
            "vmla.f32 q13, q4, d2[1]",
            "pld [{filter}, #256]",
            "vmla.f32 q14, q4, d3[0]",
            "vmla.f32 q15, q4, d3[1]",
            // Tap 7.
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vmla.f32 q8, q5, d4[0]",
            "vmla.f32 q9, q5, d4[1]",
            "vext.32 q7, q4, q6, #1",
            "vmla.f32 q10, q5, d5[0]",
            "vmla.f32 q11, q5, d5[1]",
            "vmla.f32 q12, q5, d6[0]",
            "vmla.f32 q13, q5, d6[1]",
            "vmla.f32 q14, q5, d7[0]",
            "vmla.f32 q15, q5, d7[1]",
            // Tap 8.
            "sub {filter}, {filter}, #288",
            "vmla.f32 q8, q7, d0[0]",
            "vmla.f32 q9, q7, d0[1]",
            "vmla.f32 q10, q7, d1[0]",
            "vmla.f32 q11, q7, d1[1]",
            "vmla.f32 q12, q7, d2[0]",
            "vmla.f32 q13, q7, d2[1]",
            "vmla.f32 q14, q7, d3[0]",
            "vmla.f32 q15, q7, d3[1]",
            // Store, between the loads of the next tile's tap 0 and row 0.
            "pld [{filter}, #256]",
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "pld [{row0}, #288]",
            "vld2.32 {{d8-d11}}, [{row0}]!",
            "mov {plane}, {sums}",
            "add {sums}, {sums}, #16",
            "vst1.32 {{d16-d17}}, [{plane}], {pitch}",
            "vst1.32 {{d18-d19}}, [{plane}], {pitch}",
            "vst1.32 {{d20-d21}}, [{plane}], {pitch}",
            "vst1.32 {{d22-d23}}, [{plane}], {pitch}",
            "vst1.32 {{d24-d25}}, [{plane}], {pitch}",
            "vst1.32 {{d26-d27}}, [{plane}], {pitch}",
            "vld2.32 {{d12-d13}}, [{row0}]",
            "vst1.32 {{d28-d29}}, [{plane}], {pitch}",
            "subs {tiles}, {tiles}, #1",
            "vst1.32 {{d30-d31}}, [{plane}], {pitch}",
            "bne 2b",
            filter = inout(reg) weights.as_ptr() => _,
            row0 = inout(reg) strip.input.row_ptr(0) => _,
            row1 = inout(reg) strip.input.row_ptr(1) => _,
            row2 = inout(reg) strip.input.row_ptr(2) => _,
            sums = inout(reg) strip.sums.row_ptr(0) => _,
            pitch = in(reg) strip.sums.pitch_bytes(),
            plane = out(reg) _,
            tiles = inout(reg) tiles => _,
        );
    }
}

/// A leftover channel: tile 1x1x4, in four chains:
/// (the sum so far with `04` + `158`) + (`26` + `37`).
///
/// q0-q1 and d8 the taps; q8-q10 the even, odd and next even columns of rows 0 and 2, and q5-q7
/// those of row 1; q11 the even ones shifted; q12-q15 the chains.
#[inline]
pub(super) fn single(strip: Strip<'_>, weights: &[f32; 9]) {
    let tiles = strip.check(2, 1, 1);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    unsafe {
        neon_asm!(
            "pld [{filter}, #256]",
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vld1.32 {{d8[0]}}, [{filter}]",
            "pld [{row0}, #256]",
            "vld2.32 {{d16-d19}}, [{row0}]!",
            "vld2.32 {{d20-d21}}, [{row0}]",
            "2:",
            "pld [{sums}, #128]",
            "vld1.32 {{d24-d25}}, [{sums}]",
            // Taps 0 to 2, between the loads of rows 1 and 2.
            "pld [{row1}, #256]",
            "vld2.32 {{d10-d13}}, [{row1}]!",
            "vmla.f32 q12, q8, d0[0]",
            "vld2.32 {{d14-d15}}, [{row1}]",
            "vext.32 q11, q8, q10, #1",
            "pld [{row2}, #256]",
            "vmul.f32 q13, q9, d0[1]",
            "vld2.32 {{d16-d19}}, [{row2}]!",
            "vmul.f32 q14, q11, d1[0]",
            "vld2.32 {{d20-d21}}, [{row2}]",
            // Taps 3 to 5.
            "vmul.f32 q15, q5, d1[1]",
            "vext.32 q11, q5, q7, #1",
            "vmla.f32 q12, q6, d2[0]",
            "vmla.f32 q13, q11, d2[1]",
            // Taps 6 to 8, between the loads of the next tile's row 0.
            "vmla.f32 q14, q8, d3[0]",
            "vext.32 q11, q8, q10, #1",
            "pld [{row0}, #256]",
            "vmla.f32 q15, q9, d3[1]",
            "vld2.32 {{d16-d19}}, [{row0}]!",
            "vmla.f32 q13, q11, d8[0]",
            "vld2.32 {{d20-d21}}, [{row0}]",
            // Join the chains.
            "vadd.f32 q12, q12, q13",
            "subs {tiles}, {tiles}, #1",
            "vadd.f32 q14, q14, q15",
            "vadd.f32 q12, q12, q14",
            "vst1.32 {{d24-d25}}, [{sums}]!",
            "bne 2b",
            filter = inout(reg) weights.as_ptr() => _,
            row0 = inout(reg) strip.input.row_ptr(0) => _,
            row1 = inout(reg) strip.input.row_ptr(1) => _,
            row2 = inout(reg) strip.input.row_ptr(2) => _,
            sums = inout(reg) strip.sums.row_ptr(0) => _,
            tiles = inout(reg) tiles => _,
        );
    }
}
