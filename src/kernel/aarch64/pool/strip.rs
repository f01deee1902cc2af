//! Maxima of bytes and of halves, down a strip.

/// Defines the kernel for lanes of `$form` and `$bytes`, whose maximum is `$max`.
///
/// v0-v5 the three rows, then columns and windows; v28 the last outputs' places; v29 the lowest value;
/// v30 and v31 padding.
macro_rules! strip {
    ($name:ident, $max:literal, $form:literal, $bytes:literal $(, $directive:literal)?) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: $crate::kernel::contract::pool::Strip<'_>) {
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
                    "2:",
                    ".if {STRIDE} == 2",
                    "ld1 {{v0.16b, v1.16b}}, [{top}], {pitch}",
                    "ld1 {{v4.16b, v5.16b}}, [{bottom}], {pitch}",
                    ".if {SIZE} == 3",
                    "ld1 {{v2.16b, v3.16b}}, [{middle}], {pitch}",
                    ".endif",
                    "prfm pldl1keep, [{ahead}]",
                    op!($max, 0 = 0 4),
                    op!($max, 1 = 1 5),
                    ".if {SIZE} == 3",
                    op!($max, 0 = 0 2),
                    op!($max, 1 = 1 3),
                    ".endif",
                    "cbz {padded:w}, 3f",
                    "bit v0.16b, v29.16b, v30.16b",
                    "bit v1.16b, v29.16b, v31.16b",
                    "3:",
                    ".if {SIZE} == 3",
                    op!("uzp1", 2 = 0 1),
                    ".endif",
                    op!(concat!($max, "p"), 0 = 0 1),
                    ".if {SIZE} == 3",
                    concat!("ext v2.16b, v2.16b, v2.16b, #", $bytes),
                    op!($max, 0 = 0 2),
                    ".endif",
                    ".else",
                    "ld1 {{v0.16b}}, [{top}], {pitch}",
                    "ld1 {{v4.16b}}, [{bottom}], {pitch}",
                    ".if {SIZE} == 3",
                    "ld1 {{v2.16b}}, [{middle}], {pitch}",
                    op!($max, 0 = 0 2),
                    ".endif",
                    "prfm pldl1keep, [{ahead}]",
                    op!($max, 4 = 0 4),
                    "bit v4.16b, v29.16b, v30.16b",
                    concat!("ext v0.16b, v4.16b, v4.16b, #", $bytes),
                    ".if {SIZE} == 3",
                    concat!("ext v2.16b, v4.16b, v4.16b, #2*", $bytes),
                    op!($max, 4 = 4 2),
                    ".endif",
                    op!($max, 0 = 0 4),
                    ".endif",
                    "add {ahead}, {ahead}, {advance}",
                    "subs {rows}, {rows}, #1",
                    "tbl v1.8b, {{v0.16b}}, v28.8b",
                    "st1 {{v0.8b}}, [{to}], {to_pitch}",
                    "st1 {{v1.8b}}, [{second}], {to_pitch}",
                    "b.ne 2b",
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

pub(in crate::kernel) use strip;
