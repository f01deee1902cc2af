//! The instructions of a direct tile of f16, in each order. [`direct`](super::direct) has the
//! registers.
//!
//! A schedule takes the accumulators. It loads the first input row, and the assembler then repeats its
//! text for each `\row`, with one line for each column of taps. A column has few multiply-adds, so the
//! work on the next inputs fills their latency.
//!
//! | Schedule | For | The inputs under each column of taps |
//! |---|---|---|
//! | `loads` | stride 1 out of order | are loaded, since loads have their own pipes |
//! | `shifts` | stride 1 in order | are shifted from the first column's. Those come by 64-bit loads, partly through the general register `upper` |
//! | `strided` | stride 2 | are deinterleaved into even and odd ones, which are shifted for the later columns |

#[rustfmt::skip]
macro_rules! dw_f16_3x3_loads {
    ($accs:tt) => { concat!(
        dw_f16_start!("ldur q8, [{at}]", "ldur q9, [{at}, #2]", "ldur q10, [{at}, #4]"),
        dw_f16_load_weights!(3),
        dw_f16_load_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1"), "ldur q8, [{at}]"),
            dw_f16_taps!(1: v9, $accs), dw_prefetch!(input "\\row"), dw_f16_next!("ldur q9, [{at}, #2]"),
            dw_f16_taps!(2: v10 & v14, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ldur q10, [{at}, #4]"),
        ),
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f16_5x5_loads {
    ($accs:tt) => { concat!(
        dw_f16_start!("ldur q8, [{at}]", "ldur q9, [{at}, #2]", "ldur q10, [{at}, #4]", "ldur q11, [{at}, #6]", "ldur q12, [{at}, #8]"),
        dw_f16_load_weights!(5),
        dw_f16_load_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1"), "ldur q8, [{at}]"),
            dw_f16_taps!(1: v9 & v14, $accs), dw_prefetch!(input "\\row"), dw_f16_next!("ldur q9, [{at}, #2]"),
            dw_f16_taps!(2: v10, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ldur q10, [{at}, #4]"),
            dw_f16_taps!(3: v11 & v15, $accs), dw_f16_next!("ldur q11, [{at}, #6]"),
            dw_f16_taps!(4: v12 & v30, $accs), dw_f16_next!("ldur q12, [{at}, #8]"),
        ),
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f16_3x3_shifts {
    ($accs:tt) => { concat!(
        dw_f16_start!("ldr {upper}, [{at}, #8]", "ldr d8, [{at}]", "ins v8.d[1], {upper}", "ldr s5, [{at}, #16]"),
        dw_f16_load_weights!(3),
        dw_f16_copy_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1")),
                "ext v9.16b, v8.16b, v5.16b, #2", dw_f16_next!("ldr {upper}, [{at}, #8]"),
                "ext v10.16b, v8.16b, v5.16b, #4", dw_f16_next!("ldr d8, [{at}]"),
            dw_f16_taps!(1: v9, $accs), dw_prefetch!(input "\\row"), dw_f16_next!("ins v8.d[1], {upper}"),
            dw_f16_taps!(2: v10 & v14, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ldr s5, [{at}, #16]"),
        ),
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f16_5x5_shifts {
    ($accs:tt) => { concat!(
        dw_f16_start!("ldr {upper}, [{at}, #8]", "ldr d8, [{at}]", "ins v8.d[1], {upper}", "ldr d5, [{at}, #16]"),
        dw_f16_load_weights!(5),
        dw_f16_copy_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1")),
                "ext v9.16b, v8.16b, v5.16b, #2", dw_f16_next!("ldr {upper}, [{at}, #8]"), "ext v10.16b, v8.16b, v5.16b, #4",
            dw_f16_taps!(1: v9 & v14, $accs), dw_prefetch!(input "\\row"),
                "ext v11.16b, v8.16b, v5.16b, #6", "ext v12.16b, v8.16b, v5.16b, #8", dw_f16_next!("ldr d8, [{at}]"),
            dw_f16_taps!(2: v10, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ins v8.d[1], {upper}"),
            dw_f16_taps!(3: v11 & v15, $accs), dw_f16_next!("ldr d5, [{at}, #16]"),
            dw_f16_taps!(4: v12 & v30, $accs),
        ),
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f16_3x3_strided {
    ($accs:tt) => { concat!(
        dw_f16_start!("ld2 {{v8.8h, v9.8h}}, [{at}]", "ldr h5, [{at}, #32]"),
        dw_f16_load_weights!(3),
        dw_f16_copy_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1")), "ext v10.16b, v8.16b, v5.16b, #2",
            dw_f16_taps!(1: v9, $accs), dw_prefetch!(input "\\row"), dw_f16_next!("ld2 {{v8.8h, v9.8h}}, [{at}]"),
            dw_f16_taps!(2: v10 & v14, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ldr h5, [{at}, #32]"),
        ),
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f16_5x5_strided {
    ($accs:tt) => { concat!(
        dw_f16_start!("ldr h5, [{at}, #32]", "ld2 {{v8.8h, v9.8h}}, [{at}]", "ldr h6, [{at}, #34]", "ldr h7, [{at}, #36]"),
        dw_f16_load_weights!(5),
        dw_f16_copy_bias!($accs),
        dw_f16_each_row!(
            dw_f16_taps!(0: v8 & v13, $accs), dw_f16_next!(dw_seek!("\\row + 1")), "ext v10.16b, v8.16b, v5.16b, #2",
            dw_f16_taps!(1: v9 & v14, $accs), dw_prefetch!(input "\\row"),
                "ext v11.16b, v9.16b, v6.16b, #2", "ext v12.16b, v10.16b, v7.16b, #2",
            dw_f16_taps!(2: v10, $accs), dw_prefetch!(output "\\row"), dw_f16_next!("ldr h5, [{at}, #32]"),
            dw_f16_taps!(3: v11 & v15, $accs), dw_f16_next!("ld2 {{v8.8h, v9.8h}}, [{at}]"),
            dw_f16_taps!(4: v12 & v30, $accs), dw_f16_next!("ldr h6, [{at}, #34]", "ldr h7, [{at}, #36]"),
        ),
    ) };
}

/// Finds the first input row, loads the bias into v16, and then loads that row with the lines.
macro_rules! dw_f16_start {
    ($($line:expr),+) => { concat!(dw_seek!(0), "ldr q16, [{bias}]\n", $($line, "\n",)+) };
}

/// Loads the weights and the masks of a kernel of this size. Nothing readable follows the last row of
/// weights, so it lies at the end of its register.
#[rustfmt::skip]
macro_rules! dw_f16_load_weights {
    (3) => { concat!(
        "ldr d0, [{filter}]
         ldur d1, [{filter}, #6]
         ldur d2, [{filter}, #10]\n",
        dw_masked!("ldr q13, [{constants}, #{FIRST_MASK}]", "ldr q14, [{constants}, #{FIRST_MASK} + 16]"),
    ) };
    (5) => { concat!(
        "ldr q0, [{filter}]
         ldur q1, [{filter}, #10]
         ldur q2, [{filter}, #20]
         ldur q3, [{filter}, #30]
         ldur q4, [{filter}, #34]\n",
        dw_masked!("ldp q13, q14, [{constants}, #{FIRST_MASK}]", "ldp q15, q30, [{constants}, #{FIRST_MASK} + 32]"),
    ) };
}

/// Starts the accumulators after v16 with loads of the bias.
macro_rules! dw_f16_load_bias {
    ([$first:tt $($acc:tt)+]) => { concat!($("ldr q", $acc, ", [{bias}]\n",)+) };
}

/// Starts the accumulators after v16 as copies of it.
macro_rules! dw_f16_copy_bias {
    ([$first:tt $($acc:tt)+]) => { concat!($("mov v", $acc, ".16b, v16.16b\n",)+) };
}

/// Prefetches a later channel's weights, and repeats the lines for each input `\row`.
macro_rules! dw_f16_each_row {
    ($($line:expr,)+) => {
        concat!(
            "prfm pldl1keep, [{filter}, #128]\n",
            ".irp row, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16\n",
            ".if \\row < {INPUT_ROWS}\n", $($line, "\n",)+ ".endif\n.endr\n",
        )
    };
}

/// The lines, if another input row follows `\row`.
macro_rules! dw_f16_next {
    ($($line:expr),+) => { dw_if!("\\row + 1 < {INPUT_ROWS}", $($line),+) };
}

/// Masks the inputs under a column of taps, and adds them to the accumulators that `\row` feeds.
#[rustfmt::skip]
macro_rules! dw_f16_taps {
    ($column:tt: $inputs:ident $(& $mask:ident)?, $accs:tt) => { concat!(
        $(dw_masked!(concat!("and ", stringify!($inputs), ".16b, ", stringify!($inputs), ".16b, ", stringify!($mask), ".16b")),)?
        dw_f16_fmla!(0 $column $inputs $accs), dw_f16_fmla!(1 $column $inputs $accs), dw_f16_fmla!(2 $column $inputs $accs),
        dw_if!("{SIZE} == 5", dw_f16_fmla!(3 $column $inputs $accs), dw_f16_fmla!(4 $column $inputs $accs)),
    ) };
}

/// The tap in row `$k` of the kernel, for the accumulator that `\row` feeds through it, if there is
/// one.
#[rustfmt::skip]
macro_rules! dw_f16_fmla {
    ($k:tt $column:tt $inputs:ident [$($acc:tt)+]) => { concat!($(
        ".if (", $acc, " - 16) * {STRIDE_Y} + ", $k, " == \\row
         fmla v", $acc, ".8h, ", stringify!($inputs), ".8h, v", $k, ".h[", $column, " + ", $k, " / ({SIZE} - 1) * ({SIZE} - 2)]
         .endif\n",
    )+) };
}
