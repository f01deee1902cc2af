//! The instructions of a direct tile of f32, in each order. [`direct`](super::direct) has the
//! registers.
//!
//! A schedule takes the tile's height, and a table with a line `feeds then next` for each input row. It
//! adds that row to the accumulators that it `feeds`, each `(left right: row of the kernel)`, and
//! meanwhile loads row `next`. The first line feeds nothing and the last loads nothing, written `[]`.
//!
//! | Schedule | For | The inputs under each column of taps |
//! |---|---|---|
//! | `loads` | stride 1 out of order | are loaded, since loads have their own pipes |
//! | `shifts` | stride 1 in order | are shifted from the middle column's. Those come by 64-bit loads, partly through general registers, which issue beside multiply-adds |
//! | `strided` | stride 2 | are deinterleaved into even and odd ones, which are shifted for the later columns |

/// Each accumulator loads its bias just before its first row, so that a tile starts with busy vector
/// pipes.
#[rustfmt::skip]
macro_rules! dw_f32_3x3_loads {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!("ldr q18, [{constants}, #{FIRST_MASK}]", "ldr q19, [{constants}, #{LAST_MASK}]"),
        dw_f32_load_weights!(3),
        $(
            dw_f32_load_bias!($feeds),
            dw_f32_when!($feeds, "ldur q7, [{at}, #24]", "ldur q2, [{at}, #8]", dw_masked!("and v0.16b, v0.16b, v18.16b")),
            dw_f32_taps!(3, [(0 5: 0) (1 6: 1)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next)
            ]),
            dw_f32_when!($feeds, dw_masked!("and v7.16b, v7.16b, v19.16b")),
            dw_f32_when!($next, "ldp q0, q5, [{at}]", "ldur q1, [{at}, #4]", "ldur q6, [{at}, #20]"),
            dw_f32_taps!(3, [(2 7: 2)], $feeds),
        )+
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f32_5x5_loads {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!(
            "ldr q18, [{constants}, #{FIRST_MASK}]", "ldr q17, [{constants}, #{SECOND_MASK}]",
            "ldr q19, [{constants}, #{LAST_MASK}]", "ldr q20, [{constants}, #{FOURTH_MASK}]",
        ),
        dw_f32_load_weights!(5),
        $(
            dw_f32_load_bias!($feeds),
            dw_f32_when!($feeds,
                "ldur q8, [{at}, #28]", "ldp q4, q9, [{at}, #16]", "ldur q3, [{at}, #12]",
                dw_masked!("and v0.16b, v0.16b, v18.16b", "and v1.16b, v1.16b, v17.16b"),
            ),
            dw_f32_taps!(5, [(0 5: 0) (1 6: 1) (2 7: 2)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next)
            ]),
            dw_f32_when!($feeds, dw_masked!("and v8.16b, v8.16b, v20.16b", "and v9.16b, v9.16b, v19.16b")),
            dw_f32_when!($next,
                "ldp q0, q5, [{at}]", "ldur q1, [{at}, #4]", "ldur q6, [{at}, #20]",
                "ldur q7, [{at}, #24]", "ldur q2, [{at}, #8]",
            ),
            dw_f32_taps!(5, [(3 8: 3) (4 9: 4)], $feeds),
        )+
    ) };
}

/// `first` and `second` carry the upper 64 bits of the middle column's two vectors, and `end` the input
/// to their left, which is masked there.
#[rustfmt::skip]
macro_rules! dw_f32_3x3_shifts {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!("ldr {end_mask}, [{constants}, #{FIRST_MASK}]", "ldr q19, [{constants}, #{LAST_MASK}]"),
        dw_f32_copy_bias!($height),
        dw_f32_load_weights!(3),
        $(
            dw_f32_when!($feeds, "ext v0.16b, v21.16b, v1.16b, #12", "ext v5.16b, v1.16b, v6.16b, #12"),
            dw_f32_taps!(3, [(0 5: 0) (1 6: 1)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next),
                "ldr {end:w}, [{at}]", "ldur {first}, [{at}, #12]", "ldur {second}, [{at}, #28]",
                dw_masked!("and {end}, {end}, {end_mask}")
            ]),
            dw_f32_when!($feeds,
                "ext v7.16b, v6.16b, v22.16b, #4", "ext v2.16b, v1.16b, v6.16b, #4",
                dw_masked!("and v7.16b, v7.16b, v19.16b"),
            ),
            dw_f32_taps!(3, [(2 7: 2)], $feeds, beside $next: [
                "ldur d1, [{at}, #4]", "ldur d6, [{at}, #20]",
                "ins v21.s[3], {end:w}", "ins v1.d[1], {first}", "ins v6.d[1], {second}", "ldur s22, [{at}, #36]"
            ]),
        )+
    ) };
}

/// The left inputs under the last column are still in v5, as the right ones under the first.
#[rustfmt::skip]
macro_rules! dw_f32_5x5_shifts {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!(
            "ldr {end_mask}, [{constants}, #{FIRST_MASK}]",
            "ldr q19, [{constants}, #{LAST_MASK}]", "ldr q20, [{constants}, #{FOURTH_MASK}]",
        ),
        dw_f32_copy_bias!($height),
        dw_f32_load_weights!(5),
        $(
            dw_f32_when!($feeds,
                "ext v0.16b, v21.16b, v2.16b, #8", "ext v5.16b, v2.16b, v7.16b, #8",
                "ext v1.16b, v21.16b, v2.16b, #12", "ext v6.16b, v2.16b, v7.16b, #12",
            ),
            dw_f32_taps!(5, [(0 5: 0) (1 6: 1) (2 7: 2)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next),
                "ldr {end}, [{at}]", "ldur {first}, [{at}, #16]", "ldur {second}, [{at}, #32]",
                dw_masked!("and {end}, {end}, {end_mask}")
            ]),
            dw_f32_when!($feeds,
                "ext v8.16b, v7.16b, v22.16b, #4", "ext v9.16b, v7.16b, v22.16b, #8", "ext v3.16b, v2.16b, v7.16b, #4",
                dw_masked!("and v8.16b, v8.16b, v20.16b", "and v9.16b, v9.16b, v19.16b"),
            ),
            dw_f32_taps!(5, [(3 8: 3) (5 9: 4)], $feeds, beside $next: [
                "ldur d2, [{at}, #8]", "ldur d7, [{at}, #24]",
                "ins v21.d[1], {end}", "ins v2.d[1], {first}", "ins v7.d[1], {second}", "ldur d22, [{at}, #40]"
            ]),
        )+
    ) };
}

/// `second` points to the inputs of the right four outputs.
#[rustfmt::skip]
macro_rules! dw_f32_3x3_strided {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!("ldr q18, [{constants}, #{FIRST_MASK}]", "ldr q19, [{constants}, #{LAST_MASK}]"),
        dw_f32_copy_bias!($height),
        dw_f32_load_weights!(3),
        $(
            dw_f32_when!($feeds, dw_masked!("and v0.16b, v0.16b, v18.16b")),
            dw_f32_taps!(3, [(0 5: 0) (1 6: 1)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next)
            ]),
            dw_f32_when!($feeds,
                "ext v7.16b, v5.16b, v21.16b, #4", "ext v2.16b, v0.16b, v5.16b, #4",
                dw_masked!("and v7.16b, v7.16b, v19.16b"),
            ),
            dw_f32_when!($next,
                "ld2 {{v0.4s, v1.4s}}, [{at}]", "add {second}, {at}, #32", "ld2 {{v5.4s, v6.4s}}, [{second}]",
                "ldr s21, [{second}, #32]",
            ),
            dw_f32_taps!(3, [(2 7: 2)], $feeds),
        )+
    ) };
}

#[rustfmt::skip]
macro_rules! dw_f32_5x5_strided {
    ($height:tt, [$($feeds:tt then $next:tt,)+]) => { concat!(
        dw_masked!(
            "ldr q18, [{constants}, #{FIRST_MASK}]", "ldr q17, [{constants}, #{SECOND_MASK}]",
            "ldr q19, [{constants}, #{LAST_MASK}]", "ldr q20, [{constants}, #{FOURTH_MASK}]",
        ),
        dw_f32_copy_bias!($height),
        dw_f32_load_weights!(5),
        $(
            dw_f32_when!($feeds,
                dw_masked!("and v0.16b, v0.16b, v18.16b", "and v1.16b, v1.16b, v17.16b"),
                "ext v7.16b, v5.16b, v21.16b, #4", "ext v2.16b, v0.16b, v5.16b, #4",
            ),
            dw_f32_taps!(5, [(0 5: 0) (1 6: 1) (2 7: 2)], $feeds, beside $next: [
                dw_seek!($next), dw_prefetch!(input $next), dw_prefetch!(output $next)
            ]),
            dw_f32_when!($feeds,
                "ext v8.16b, v6.16b, v22.16b, #4", "ext v9.16b, v7.16b, v23.16b, #4",
                "ext v3.16b, v1.16b, v6.16b, #4", "ext v4.16b, v0.16b, v5.16b, #8",
                dw_masked!("and v8.16b, v8.16b, v20.16b", "and v9.16b, v9.16b, v19.16b"),
            ),
            dw_f32_when!($next,
                "ld2 {{v0.4s, v1.4s}}, [{at}]", "add {second}, {at}, #32", "ld2 {{v5.4s, v6.4s}}, [{second}]",
                "ldp s21, s22, [{second}, #32]", "ldr s23, [{second}, #40]",
            ),
            dw_f32_taps!(5, [(3 8: 3) (4 9: 4)], $feeds),
        )+
    ) };
}

/// The lines, unless the first argument is `[]`.
macro_rules! dw_f32_when {
    ([], $($line:tt)+) => { "" };
    ($present:tt, $($line:expr),+ $(,)?) => { concat!($($line, "\n",)+) };
}

/// Adds the inputs under some columns of taps, each `(left right: column of the kernel)`, to the
/// accumulators that they feed. If there is a next row, one of the instructions `beside` follows each
/// multiply-add, and any others come last.
#[rustfmt::skip]
macro_rules! dw_f32_taps {
    ($size:tt, $columns:tt, $feeds:tt $(, beside []: $dropped:tt)?) => { dw_f32_fmla!($size $columns $feeds $feeds) };
    ($size:tt, $columns:tt, $feeds:tt, beside $next:tt: [$($beside:expr),+]) => {
        dw_f32_fmla!($size $columns $feeds $feeds $($beside),+)
    };
}

/// The loop of `dw_f32_taps!`, over the columns and within each over the feeds that are left of `$all`.
#[rustfmt::skip]
macro_rules! dw_f32_fmla {
    ($size:tt [] $feeds:tt $all:tt $($beside:expr),*) => { concat!($($beside, "\n"),*) };
    ($size:tt [$done:tt $($columns:tt)*] [] $all:tt $($beside:expr),*) => {
        dw_f32_fmla!($size [$($columns)*] $all $all $($beside),*)
    };
    (
        $size:tt [($left:tt $right:tt: $column:tt) $($columns:tt)*]
        [($a:tt $b:tt: $row:tt) $($feeds:tt)*] $all:tt $($one:expr $(, $two:expr $(, $rest:expr)*)?)?
    ) => { concat!(
        "fmla v", $a, ".4s, v", $left, ".4s, ", dw_f32_weight!($size $row $column), "\n", $($one, "\n",)?
        "fmla v", $b, ".4s, v", $right, ".4s, ", dw_f32_weight!($size $row $column), "\n", $($($two, "\n",)?)?
        dw_f32_fmla!($size [($left $right: $column) $($columns)*] [$($feeds)*] $all $($($($rest),*)?)?),
    ) };
}

/// Loads the weights of a kernel of this size, and nothing after them. It prefetches a later channel's.
#[rustfmt::skip]
macro_rules! dw_f32_load_weights {
    (3) => {
        "ldp q10, q11, [{filter}]
         ldr s12, [{filter}, #32]
         prfm pldl1keep, [{filter}, #256]\n"
    };
    (5) => {
        "ldp q10, q11, [{filter}]
         ldp q12, q13, [{filter}, #32]
         ldp q14, q15, [{filter}, #64]
         ldr s16, [{filter}, #96]
         prfm pldl1keep, [{filter}, #256]\n"
    };
}

/// The lane of a weight, from the kernel's size, the row and the column.
#[rustfmt::skip]
macro_rules! dw_f32_weight {
    (3 0 0) => { "v10.s[0]" }; (3 0 1) => { "v10.s[1]" }; (3 0 2) => { "v10.s[2]" };
    (3 1 0) => { "v10.s[3]" }; (3 1 1) => { "v11.s[0]" }; (3 1 2) => { "v11.s[1]" };
    (3 2 0) => { "v11.s[2]" }; (3 2 1) => { "v11.s[3]" }; (3 2 2) => { "v12.s[0]" };
    (5 0 0) => { "v10.s[0]" }; (5 0 1) => { "v10.s[1]" }; (5 0 2) => { "v10.s[2]" };
    (5 0 3) => { "v10.s[3]" }; (5 0 4) => { "v11.s[0]" };
    (5 1 0) => { "v11.s[1]" }; (5 1 1) => { "v11.s[2]" }; (5 1 2) => { "v11.s[3]" };
    (5 1 3) => { "v12.s[0]" }; (5 1 4) => { "v12.s[1]" };
    (5 2 0) => { "v12.s[2]" }; (5 2 1) => { "v12.s[3]" }; (5 2 2) => { "v13.s[0]" };
    (5 2 3) => { "v13.s[1]" }; (5 2 4) => { "v13.s[2]" };
    (5 3 0) => { "v13.s[3]" }; (5 3 1) => { "v14.s[0]" }; (5 3 2) => { "v14.s[1]" };
    (5 3 3) => { "v14.s[2]" }; (5 3 4) => { "v14.s[3]" };
    (5 4 0) => { "v15.s[0]" }; (5 4 1) => { "v15.s[1]" }; (5 4 2) => { "v15.s[2]" };
    (5 4 3) => { "v15.s[3]" }; (5 4 4) => { "v16.s[0]" };
}

/// Starts every accumulator of a tile of this height as a copy of one load of the bias.
#[rustfmt::skip]
macro_rules! dw_f32_copy_bias {
    (4) => { "ldr q24, [{bias}]\n.irp acc, 25, 26, 27, 28, 29, 30, 31\nmov v\\acc\\().16b, v24.16b\n.endr\n" };
    (7) => { concat!(dw_f32_copy_bias!(4), ".irp acc, 8, 9, 14, 15, 16, 17\nmov v\\acc\\().16b, v24.16b\n.endr\n") };
}

/// Loads the bias into the accumulators that an input row feeds through the kernel's first row.
#[rustfmt::skip]
macro_rules! dw_f32_load_bias {
    ([$(($a:tt $b:tt: $row:tt))*]) => {
        concat!($(".if ", $row, " == 0\nldr q", $a, ", [{bias}]\nldr q", $b, ", [{bias}]\n.endif\n"),*)
    };
}
