//! The GEMV of f32 and of `sdot`, whose cells and accumulators both have 32 bits.

/// A GEMV's loop prefetches only what lies far on, so a long one first prefetches each panel's start.
/// It takes the labels 5 and 6.
#[rustfmt::skip]
macro_rules! prefetch_panel_starts {
    () => { lines!(
        "cmp {kc}, #128",
        "b.lo 6f",
        "mov {offset}, #0",
        "5:",
        "prfm pldl2keep, [{panel0}, {offset}]",
        "prfm pldl2keep, [{panel1}, {offset}]",
        "prfm pldl2keep, [{panel2}, {offset}]",
        "prfm pldl2keep, [{panel3}, {offset}]",
        "add {offset}, {offset}, #64",
        "cmp {offset}, #832",
        "b.ne 5b",
        "6:",
    ) };
}

macro_rules! if_prefetching {
    ($text:expr) => {
        concat!(".if {PREFETCH}\n", $text, "\n.endif")
    };
}

/// Defines `gemv`: one pixel of 32 channels, two taps an iteration. v16 holds the taps, v0-v15 their
/// weights, and v24-v31 the accumulators. An out-of-order core takes half as long again with `PREFETCH`,
/// since its own prefetcher keeps up with four streams.
#[rustfmt::skip]
macro_rules! gemv_of_words {
    ($T:ident, $token:ty, $extension:literal, $cell:ty => $accumulator:ty) => {
        #[inline]
        fn gemv<const PREFETCH: u8>(_: $token, column: &[$cell], weights: Matrix<'_, $cell>, accumulators: &mut [$accumulator]) {
            let panels = $crate::kernel::api::gemm::check_gemv(8, column, weights, accumulators);
            let accumulators = accumulators.as_mut_ptr();
            // SAFETY: the token proves the instructions. By the check there are 32 accumulators, and
            // each panel has a weight for every tap.
            unsafe {
                neon_asm!(
                    $extension,
                    "ld1 {{v24.4s-v27.4s}}, [{low}]",
                    "ld1 {{v28.4s-v31.4s}}, [{high}]",
                    if_prefetching!(prefetch_panel_starts!()),
                    "subs {kc}, {kc}, #2",
                    "b.lo 3f",
                    "2:",
                    "ldr d16, [{column}], #8",
                    "ld1 {{v0.4s-v3.4s}}, [{panel0}], #64",
                    "ld1 {{v4.4s-v7.4s}}, [{panel1}], #64",
                    "ld1 {{v8.4s-v11.4s}}, [{panel2}], #64",
                    "ld1 {{v12.4s-v15.4s}}, [{panel3}], #64",
                    "subs {kc}, {kc}, #2",
                    mac!($T, 24 += 0 * 16[0]), if_prefetching!("prfm pldl1keep, [{panel0}, #128]"),
                    mac!($T, 25 += 1 * 16[0]), if_prefetching!("prfm pldl1keep, [{column}, #128]"),
                    mac!($T, 26 += 4 * 16[0]), if_prefetching!("prfm pldl1keep, [{panel1}, #128]"),
                    mac!($T, 27 += 5 * 16[0]),
                    mac!($T, 28 += 8 * 16[0]), if_prefetching!("prfm pldl1keep, [{panel2}, #128]"),
                    mac!($T, 29 += 9 * 16[0]),
                    mac!($T, 30 += 12 * 16[0]), if_prefetching!("prfm pldl1keep, [{panel3}, #128]"),
                    mac!($T, 31 += 13 * 16[0]),
                    mac!($T, 24 += 2 * 16[1]), if_prefetching!("prfm pldl2keep, [{panel0}, #768]"),
                    mac!($T, 25 += 3 * 16[1]),
                    mac!($T, 26 += 6 * 16[1]), if_prefetching!("prfm pldl2keep, [{panel1}, #768]"),
                    mac!($T, 27 += 7 * 16[1]),
                    mac!($T, 28 += 10 * 16[1]), if_prefetching!("prfm pldl2keep, [{panel2}, #768]"),
                    mac!($T, 29 += 11 * 16[1]),
                    mac!($T, 30 += 14 * 16[1]), if_prefetching!("prfm pldl2keep, [{panel3}, #768]"),
                    mac!($T, 31 += 15 * 16[1]),
                    "b.hs 2b",
                    "3:",
                    "tbz {kc}, #0, 4f",
                    "ldr s16, [{column}]",
                    "ldp q0, q1, [{panel0}]",
                    "ldp q2, q3, [{panel1}]",
                    "ldp q4, q5, [{panel2}]",
                    "ldp q6, q7, [{panel3}]",
                    mac!($T, 24 += 0 * 16[0]),
                    mac!($T, 25 += 1 * 16[0]),
                    mac!($T, 26 += 2 * 16[0]),
                    mac!($T, 27 += 3 * 16[0]),
                    mac!($T, 28 += 4 * 16[0]),
                    mac!($T, 29 += 5 * 16[0]),
                    mac!($T, 30 += 6 * 16[0]),
                    mac!($T, 31 += 7 * 16[0]),
                    "4:",
                    "st1 {{v24.4s-v27.4s}}, [{low}]",
                    "st1 {{v28.4s-v31.4s}}, [{high}]",
                    offset = out(reg) _,
                    PREFETCH = const PREFETCH,
                    low = in(reg) accumulators,
                    high = in(reg) accumulators.add(16),
                    column = inout(reg) column.as_ptr() => _,
                    panel0 = inout(reg) panels[0] => _,
                    panel1 = inout(reg) panels[1] => _,
                    panel2 = inout(reg) panels[2] => _,
                    panel3 = inout(reg) panels[3] => _,
                    kc = inout(reg) column.len() => _,
                );
            }
        }
    };
}
