//! Maxima of bytes and of halves, down a strip.

/// The steps down the columns of a row, which the last stage lacks.
macro_rules! down {
    ($($line:expr),+) => { concat!(".if \\stage < 2\n", $($line, "\n",)+ ".endif") };
}

/// The steps across the columns of the row before, which the first stage lacks.
macro_rules! across {
    ($($line:expr),+) => { concat!(".if \\stage > 0\n", $($line, "\n",)+ ".endif") };
}

/// Defines the kernel for lanes of `$form` and `$bytes`, whose maximum is `$max`.
///
/// One row's columns are reduced while the row before is finished, so the text comes in three stages:
/// the first row, the loop, and the last row. A top row that was the bottom one is not loaded again.
///
/// v0, v1 columns; v2, v3, v6, v7 rows; v4, v5 windows; v28 the last outputs' places; v29 the lowest value;
/// v30 and v31 padding.
macro_rules! strip {
    ($name:ident, $max:literal, $form:literal, $bytes:literal $(, $directive:literal)?) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: $crate::kernel::api::pool::Strip<'_>) {
            use $crate::kernel::aarch64::pool::strip::{across, down};
            macro_rules! op {
                ($op:expr, $to:literal = $a:literal $b:literal) => {
                    concat!($op, " v", $to, $form, ", v", $a, $form, ", v", $b, $form)
                };
            }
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
                    down!(
                        ".if {SIZE} == 2",
                        "ld1 {{v2.16b, v3.16b}}, [{top}], {pitch}",
                        ".else",
                        ".if \\stage == 0",
                        "ld1 {{v6.16b, v7.16b}}, [{top}], {pitch}",
                        ".else\n cbz {carried:w}, 5f\n 3:\n .endif",
                        "ld1 {{v2.16b, v3.16b}}, [{middle}], {pitch}",
                        ".endif"
                    ),
                    across!(".if {SIZE} == 3", op!("uzp1", 4 = 0 1), ".endif", op!(concat!($max, "p"), 5 = 0 1)),
                    ".if {SIZE} == 3",
                    down!(op!($max, 2 = 2 6), op!($max, 3 = 3 7)),
                    across!(concat!("ext v4.16b, v4.16b, v4.16b, #", $bytes)),
                    ".endif",
                    down!("ld1 {{v6.16b, v7.16b}}, [{bottom}], {pitch}"),
                    across!(".if {SIZE} == 3", op!($max, 5 = 5 4), ".endif"),
                    ".else",
                    down!(
                        "ld1 {{v2.16b}}, [{top}], {pitch}",
                        ".if {SIZE} == 3\n ld1 {{v3.16b}}, [{middle}], {pitch}\n .endif"
                    ),
                    across!(
                        concat!("ext v5.16b, v0.16b, v0.16b, #", $bytes),
                        ".if {SIZE} == 3",
                        concat!("ext v4.16b, v0.16b, v0.16b, #2*", $bytes),
                        ".endif",
                        op!($max, 5 = 5 0)
                    ),
                    down!("ld1 {{v6.16b}}, [{bottom}], {pitch}"),
                    ".if {SIZE} == 3",
                    down!(op!($max, 2 = 2 3)),
                    across!(op!($max, 5 = 5 4)),
                    ".endif",
                    ".endif",
                    down!("prfm pldl1keep, [{ahead}]", "add {ahead}, {ahead}, {advance}", "subs {rows}, {rows}, #1"),
                    across!("tbl v4.8b, {{v5.16b}}, v28.8b"),
                    down!(op!($max, 0 = 2 6), ".if {STRIDE} == 2", op!($max, 1 = 3 7), ".endif"),
                    across!("st1 {{v5.8b}}, [{to}], {to_pitch}", "st1 {{v4.8b}}, [{second}], {to_pitch}"),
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
                    ahead = inout(reg) strip.ahead => _,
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

pub(in crate::kernel) use {across, down, strip};
