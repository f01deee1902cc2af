//! Maxima of int8 and of f16, down a strip.

/// Instructions that reduce a row's columns, which the last stage leaves out.
macro_rules! pool_down {
    ($($line:expr),+) => { concat!(".if \\stage < 2\n", $($line, "\n",)+ ".endif") };
}

/// Instructions that reduce the previous row's windows, which the first stage leaves out.
macro_rules! pool_across {
    ($($line:expr),+) => { concat!(".if \\stage > 0\n", $($line, "\n",)+ ".endif") };
}

/// The instruction `$op` on the vectors numbered `$a` and `$b`, into `$to`.
macro_rules! pool_lanes {
    ($op:expr, $lanes:literal, $to:literal = $a:literal $b:literal) => {
        concat!($op, " v", $to, $lanes, ", v", $a, $lanes, ", v", $b, $lanes)
    };
}

/// Defines the kernel for lanes of `$bytes` in the arrangement `$lanes`, whose maximum is `$max`.
///
/// The loop is software-pipelined: it reduces one row's columns and the previous row's windows. `.irp`
/// emits its text in three stages: the first row, the loop, and the last row.
/// A top row that was the bottom one is not loaded again.
///
/// v0, v1 columns; v2, v3, v6, v7 rows; v4, v5 windows; v28 the last outputs' places; v29 the lowest value;
/// v30 and v31 padding.
macro_rules! pool_strip {
    ($name:ident, $token:ty, $max:literal, $lanes:literal, $bytes:literal $(, $directive:literal)?) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: $crate::kernel::tiling::pool::Strip<'_>, _: $token) {
            use $crate::kernel::aarch64::pool::strip::{pool_across, pool_down, pool_lanes};
            // SAFETY: each row has the bytes that are loaded and stored.
            unsafe {
                neon_asm!(
                    $($directive,)?
                    "ldp q30, q31, [{lanes}]",
                    "ldr d28, [{lanes}, #32]",
                    "ldr d29, [{lanes}, #40]",
                    "dup v29.2d, v29.d[0]",
                    ".irp stage, 0, 1, 2",
                    ".if \\stage == 1",
                    "4:",
                    "bit v0.16b, v29.16b, v30.16b",
                    ".if {STRIDE} == 2\n bit v1.16b, v29.16b, v31.16b\n .endif",
                    "b.eq 6f",
                    "2:",
                    ".endif",
                    ".if {STRIDE} == 2",
                    pool_down!(
                        ".if {SIZE} == 2",
                        "ld1 {{v2.16b, v3.16b}}, [{top}], {pitch}",
                        ".else",
                        ".if \\stage == 0",
                        "ld1 {{v6.16b, v7.16b}}, [{top}], {pitch}",
                        ".else\n cbz {carried:w}, 5f\n 3:\n .endif",
                        "ld1 {{v2.16b, v3.16b}}, [{middle}], {pitch}",
                        ".endif"
                    ),
                    pool_across!(".if {SIZE} == 3", pool_lanes!("uzp1", $lanes, 4 = 0 1), ".endif", pool_lanes!(concat!($max, "p"), $lanes, 5 = 0 1)),
                    ".if {SIZE} == 3",
                    pool_down!(pool_lanes!($max, $lanes, 2 = 2 6), pool_lanes!($max, $lanes, 3 = 3 7)),
                    pool_across!(concat!("ext v4.16b, v4.16b, v4.16b, #", $bytes)),
                    ".endif",
                    pool_down!("ld1 {{v6.16b, v7.16b}}, [{bottom}], {pitch}"),
                    pool_across!(".if {SIZE} == 3", pool_lanes!($max, $lanes, 5 = 5 4), ".endif"),
                    ".else",
                    pool_down!(
                        "ld1 {{v2.16b}}, [{top}], {pitch}",
                        ".if {SIZE} == 3\n ld1 {{v3.16b}}, [{middle}], {pitch}\n .endif"
                    ),
                    pool_across!(
                        concat!("ext v5.16b, v0.16b, v0.16b, #", $bytes),
                        ".if {SIZE} == 3",
                        concat!("ext v4.16b, v0.16b, v0.16b, #2*", $bytes),
                        ".endif",
                        pool_lanes!($max, $lanes, 5 = 5 0)
                    ),
                    pool_down!("ld1 {{v6.16b}}, [{bottom}], {pitch}"),
                    ".if {SIZE} == 3",
                    pool_down!(pool_lanes!($max, $lanes, 2 = 2 3)),
                    pool_across!(pool_lanes!($max, $lanes, 5 = 5 4)),
                    ".endif",
                    ".endif",
                    pool_down!("prfm pldl1keep, [{prefetch}]", "add {prefetch}, {prefetch}, {advance}", "subs {rows}, {rows}, #1"),
                    pool_across!("tbl v4.8b, {{v5.16b}}, v28.8b"),
                    pool_down!(pool_lanes!($max, $lanes, 0 = 2 6), ".if {STRIDE} == 2", pool_lanes!($max, $lanes, 1 = 3 7), ".endif"),
                    pool_across!("st1 {{v5.8b}}, [{to}], {to_pitch}", "st1 {{v4.8b}}, [{second}], {to_pitch}"),
                    // A row takes only one branch, padded or not.
                    ".if \\stage == 1",
                    "cbnz {padded:w}, 4b",
                    "b.ne 2b",
                    ".if {STRIDE} == 2 && {SIZE} == 3",
                    "b 6f",
                    "5:",
                    "ld1 {{v6.16b, v7.16b}}, [{top}], {pitch}",
                    "b 3b",
                    ".endif",
                    "6:",
                    ".endif",
                    ".endr",
                    carried = in(reg) u32::from(strip.from[2] == strip.from[0].wrapping_add(strip.pitch)),
                    top = inout(reg) strip.from[0] => _,
                    middle = inout(reg) strip.from[1] => _,
                    bottom = inout(reg) strip.from[2] => _,
                    to = inout(reg) strip.to => _,
                    second = inout(reg) strip.to.add(strip.second) => _,
                    rows = inout(reg) strip.rows => _,
                    prefetch = inout(reg) strip.prefetch => _,
                    advance = in(reg) strip.advance,
                    pitch = in(reg) strip.pitch,
                    to_pitch = in(reg) strip.to_pitch,
                    lanes = in(reg) strip.lanes,
                    padded = in(reg) u32::from(strip.lanes.padded),
                    SIZE = const SIZE,
                    STRIDE = const STRIDE,
                );
            }
        }
    };
}

pub(in crate::kernel) use {pool_across, pool_down, pool_lanes, pool_strip};
