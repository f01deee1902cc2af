//! Averages of f16 and of int8, down a strip.
//!
//! A strip of f16 sums in f32, and one of bytes in 16 bits. `{LOADED}` is the vectors of cells in a row, and
//! its columns' sums fill twice as many.
//!
//! v0-v3 columns; v4-v7 rows as they are loaded; v8-v11 windows; v12-v15 scales; v28 the last outputs' places;
//! v29 the cell that adds nothing; v30 and v31 padding.

/// `$op` on vectors in the arrangement `$lanes`.
macro_rules! average_op {
    ($op:expr, $lanes:literal, $($to:literal = $a:literal $b:literal),+) => {
        concat!($($op, " v", $to, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",)+)
    };
}

/// Loads a row into `$a`, and perhaps `$b`.
#[rustfmt::skip]
macro_rules! average_load {
    ($row:literal, $a:literal $b:literal) => { lines!(
        ".if {LOADED} == 1", concat!("ld1 {{v", $a, ".16b}}, [", $row, "], {pitch}"),
        ".else", concat!("ld1 {{v", $a, ".16b, v", $b, ".16b}}, [", $row, "], {pitch}"), ".endif",
    ) };
}

/// Replaces the padding of loaded rows.
#[rustfmt::skip]
macro_rules! average_pad {
    ($($a:literal $b:literal),+) => { lines!(
        "cbz {padded:w}, 7f",
        $(concat!("bit v", $a, ".16b, v29.16b, v30.16b"),)+
        ".if {LOADED} == 2", $(concat!("bit v", $b, ".16b, v29.16b, v31.16b"),)+ ".endif",
        "7:",
    ) };
}

/// At stride 1, sums the columns of each window into `$to`, from those that start in `$a` and run on into `$b`.
#[rustfmt::skip]
macro_rules! average_windows_1 {
    ($add:literal, $lanes:literal, $bytes:literal, $($to:literal = $a:literal $b:literal),+) => { lines!(
        $(concat!("ext v", $to, ".16b, v", $a, ".16b, v", $b, ".16b, #", $bytes),)+
        average_op!($add, $lanes, $($to = $a $to),+),
        ".if {SIZE} == 3",
        $(concat!("ext v", $a, ".16b, v", $a, ".16b, v", $b, ".16b, #2*", $bytes),)+
        average_op!($add, $lanes, $($to = $to $a),+),
        ".endif",
    ) };
}

/// At stride 2, sums the columns of each window into v8 and v9.
#[rustfmt::skip]
macro_rules! average_windows_2 {
    ($add:literal, $lanes:literal, $bytes:literal) => { lines!(
        ".if {SIZE} == 3", average_op!("uzp1", $lanes, 10 = 0 1, 11 = 2 3), ".endif",
        average_op!(concat!($add, "p"), $lanes, 8 = 0 1, 9 = 2 3),
        ".if {SIZE} == 3",
        concat!("ext v10.16b, v10.16b, v11.16b, #", $bytes),
        concat!("ext v11.16b, v11.16b, v11.16b, #", $bytes),
        average_op!($add, $lanes, 8 = 8 10, 9 = 9 11),
        ".endif",
    ) };
}

/// Prefetches for a later strip, and counts a row.
macro_rules! average_prefetch {
    () => {
        "prfm pldl1keep, [{prefetch}]\n add {prefetch}, {prefetch}, {advance}\n subs {rows}, {rows}, #1"
    };
}

/// Stores the outputs in v8.
macro_rules! average_store {
    () => {
        "tbl v9.8b, {{v8.16b}}, v28.8b\n st1 {{v8.8b}}, [{to}], {to_pitch}\n st1 {{v9.8b}}, [{second}], {to_pitch}"
    };
}

/// A block of asm with the operands of a strip.
macro_rules! average_asm {
    ($strip:ident, [$($text:expr,)+], $($operands:tt)*) => {{
        let [top, middle, bottom] = $strip.rows_or_padding();
        neon_asm!(
            "/* Some kernels leave out {middle}. */",
            "ldp q30, q31, [{lanes}]",
            "ldr d28, [{lanes}, #32]",
            "ldur q29, [{lanes}, #40]",
            $($text,)+
            top = inout(reg) top => _,
            middle = inout(reg) middle => _,
            bottom = inout(reg) bottom => _,
            to = inout(reg) $strip.to => _,
            second = inout(reg) $strip.to.add($strip.second) => _,
            rows = inout(reg) $strip.rows => _,
            prefetch = inout(reg) $strip.prefetch => _,
            advance = in(reg) $strip.advance,
            pitch = in(reg) $strip.pitch,
            to_pitch = in(reg) $strip.to_pitch,
            lanes = in(reg) $strip.lanes,
            scales = in(reg) $strip.scales,
            padded = in(reg) u32::from($strip.lanes.padded),
            $($operands)*
            SIZE = const SIZE,
            STRIDE = const STRIDE,
        )
    }};
}

/// Widens a loaded row of f16.
#[cfg(feature = "f16")]
#[rustfmt::skip]
macro_rules! average_widen {
    ([$a:literal $b:literal $c:literal $d:literal] = $low:literal $high:literal) => { lines!(
        concat!("fcvtl v", $a, ".4s, v", $low, ".4h\n fcvtl2 v", $b, ".4s, v", $low, ".8h"),
        concat!("fcvtl v", $c, ".4s, v", $high, ".4h\n fcvtl2 v", $d, ".4s, v", $high, ".8h"),
    ) };
}

/// Defines the kernel for f16.
///
/// Widening is most of the work, so each row is widened once, and a window's rows are carried to the next.
/// The loop is software-pipelined as that of the maxima is.
///
/// v16-v19 a new row; v20-v23 the last row of the window before; v24-v27 at stride 1 the sum of its last two.
#[cfg(feature = "f16")]
#[rustfmt::skip]
macro_rules! average_strip_f16 {
    ($name:ident) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for the averages of this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: Strip<'_>) {
            // SAFETY: each row has the bytes that are loaded and stored, and there are sixteen scales.
            unsafe {
                average_asm!(strip, [
                    "ldp q12, q13, [{scales}]",
                    ".if {STRIDE} == 1",
                    "ldp q14, q15, [{scales}, #32]",
                    "movi v8.8b, #8\n add v8.8b, v8.8b, v28.8b\n zip1 v28.2d, v28.2d, v8.2d",
                    ".endif",
                    ".if {SIZE} > {STRIDE}",
                    average_load!("{top}", 4 5),
                    ".if {SIZE} - {STRIDE} == 2",
                    average_load!("{middle}", 6 7),
                    average_pad!(4 5, 6 7),
                    average_widen!([24 25 26 27] = 4 5),
                    average_widen!([20 21 22 23] = 6 7),
                    pool_op!(add, 24 = 24 20, 25 = 25 21, 26 = 26 22, 27 = 27 23),
                    ".else",
                    average_pad!(4 5),
                    average_widen!([20 21 22 23] = 4 5),
                    ".endif",
                    ".endif",
                    ".irp stage, 0, 1, 2",
                    ".if \\stage == 1\n b.eq 6f\n 2:\n .endif",
                    ".if {STRIDE} == 1",
                    pool_down!(
                        average_load!("{bottom}", 4 5),
                        average_prefetch!(),
                        average_pad!(4 5),
                        average_widen!([16 17 18 19] = 4 5)
                    ),
                    pool_across!(
                        average_windows_1!("fadd", ".4s", 4, 8 = 0 1, 9 = 1 2, 10 = 2 3, 11 = 3 3),
                        pool_op!(mul, 8 = 8 12, 9 = 9 13, 10 = 10 14, 11 = 11 15),
                        "fcvtn v8.4h, v8.4s"
                    ),
                    pool_down!(
                        ".if {SIZE} == 3", pool_op!(add, 0 = 24 16, 1 = 25 17, 2 = 26 18, 3 = 27 19),
                        ".else", pool_op!(add, 0 = 20 16, 1 = 21 17, 2 = 22 18, 3 = 23 19), ".endif"
                    ),
                    pool_across!("fcvtn2 v8.8h, v9.4s", "fcvtn v9.4h, v10.4s"),
                    pool_down!(".if {SIZE} == 3", pool_op!(add, 24 = 20 16, 25 = 21 17, 26 = 22 18, 27 = 23 19), ".endif"),
                    pool_across!("fcvtn2 v9.8h, v11.4s"),
                    pool_down!("mov v20.16b, v16.16b\n mov v21.16b, v17.16b\n mov v22.16b, v18.16b\n mov v23.16b, v19.16b"),
                    pool_across!(
                        "tbl v10.16b, {{v8.16b, v9.16b}}, v28.16b",
                        "st1 {{v8.16b}}, [{to}], {to_pitch}",
                        "st1 {{v10.16b}}, [{second}], {to_pitch}"
                    ),
                    ".else",
                    pool_down!(
                        ".if {SIZE} == 2", average_load!("{top}", 6 7), ".else", average_load!("{middle}", 6 7), ".endif",
                        average_load!("{bottom}", 4 5),
                        average_prefetch!(),
                        average_pad!(6 7, 4 5),
                        average_widen!([16 17 18 19] = 6 7)
                    ),
                    pool_across!(average_windows_2!("fadd", ".4s", 4)),
                    pool_down!(
                        ".if {SIZE} == 3", pool_op!(add, 16 = 20 16, 17 = 21 17, 18 = 22 18, 19 = 23 19), ".endif"
                    ),
                    pool_across!(pool_op!(mul, 8 = 8 12, 9 = 9 13)),
                    pool_down!(average_widen!([20 21 22 23] = 4 5)),
                    pool_across!("fcvtn v8.4h, v8.4s", "fcvtn v9.4h, v9.4s"),
                    pool_down!(pool_op!(add, 0 = 16 20, 1 = 17 21, 2 = 18 22, 3 = 19 23)),
                    pool_across!("zip1 v8.2d, v8.2d, v9.2d", average_store!()),
                    ".endif",
                    ".if \\stage == 1\n b.ne 2b\n 6:\n .endif",
                    ".endr",
                ],
                    LOADED = const 2,
                );
            }
        }
    };
}

/// Sums the rows of 16 columns of bytes into `$low` and `$high`.
#[rustfmt::skip]
macro_rules! average_byte_columns {
    ($sign:literal, $low:literal $high:literal = $top:literal $middle:literal $bottom:literal) => { lines!(
        concat!($sign, "addl v", $low, ".8h, v", $top, ".8b, v", $bottom, ".8b"),
        concat!($sign, "addl2 v", $high, ".8h, v", $top, ".16b, v", $bottom, ".16b"),
        ".if {SIZE} == 3",
        concat!($sign, "addw v", $low, ".8h, v", $low, ".8h, v", $middle, ".8b"),
        concat!($sign, "addw2 v", $high, ".8h, v", $high, ".8h, v", $middle, ".16b"),
        ".endif",
    ) };
}

/// Defines the kernel for bytes whose `$sign` is "u" or "s", and which `$narrow` saturates to. It takes the
/// zero points of the input and of the output, as such bytes have them.
///
/// v16 and v17 the middle row; v20-v23 the windows in f32; v26 a window's zero points; v27 that of the output.
#[rustfmt::skip]
macro_rules! average_strip_int8 {
    ($name:ident, $sign:literal, $narrow:literal) => {
        /// # Safety
        ///
        /// The strip comes from `Sweep::strips` for the averages of this window.
        #[inline(always)]
        unsafe fn $name<const SIZE: usize, const STRIDE: usize>(strip: Strip<'_>, [input, output]: [i32; 2]) {
            // SAFETY: each row has the bytes that are loaded and stored, and there are sixteen scales.
            unsafe {
                average_asm!(strip, [
                    "ld1 {{v12.4s-v15.4s}}, [{scales}]",
                    "dup v26.8h, {zeros:w}",
                    "dup v27.8h, {output:w}",
                    "2:",
                    average_load!("{top}", 4 5),
                    average_load!("{bottom}", 6 7),
                    ".if {SIZE} == 3", average_load!("{middle}", 16 17), ".endif",
                    average_prefetch!(),
                    ".if {SIZE} == 3", average_pad!(4 5, 6 7, 16 17), ".else", average_pad!(4 5, 6 7), ".endif",
                    average_byte_columns!($sign, 0 1 = 4 16 6),
                    ".if {STRIDE} == 1",
                    average_windows_1!("add", ".8h", 2, 8 = 0 1, 9 = 1 1),
                    ".else",
                    average_byte_columns!($sign, 2 3 = 5 17 7),
                    average_windows_2!("add", ".8h", 2),
                    ".endif",
                    "ssubl v20.4s, v8.4h, v26.4h\n ssubl2 v21.4s, v8.8h, v26.8h",
                    "ssubl v22.4s, v9.4h, v26.4h\n ssubl2 v23.4s, v9.8h, v26.8h",
                    ".irp v, v20, v21, v22, v23\n scvtf \\v\\().4s, \\v\\().4s\n .endr",
                    pool_op!(mul, 20 = 20 12, 21 = 21 13, 22 = 22 14, 23 = 23 15),
                    ".irp v, v20, v21, v22, v23\n fcvtns \\v\\().4s, \\v\\().4s\n .endr",
                    "sqxtn v8.4h, v20.4s\n sqxtn v9.4h, v22.4s\n sqxtn2 v8.8h, v21.4s\n sqxtn2 v9.8h, v23.4s",
                    average_op!("sqadd", ".8h", 8 = 8 27, 9 = 9 27),
                    concat!($narrow, " v8.8b, v8.8h\n", $narrow, "2 v8.16b, v9.8h"),
                    average_store!(),
                    "b.ne 2b",
                ],
                    zeros = in(reg) input * (SIZE * SIZE) as i32,
                    output = in(reg) output,
                    LOADED = const STRIDE,
                );
            }
        }
    };
}
