//! Kernels without `sdot`. The products of two taps are added in 16 bits, and then widened into the
//! accumulators.
//!
//! v0-v4 are the inputs, v5, v6, v24 and v25 the products, and v7-v15 the weights.

use crate::kernel::api::depthwise::int8::{Filters, PackedPlanes, Widening};

/// One tap, whose inputs are in two registers. `"smull"` starts the products and `"smlal"` adds to
/// them.
#[rustfmt::skip]
macro_rules! dw_i8_tap {
    ($op:literal, $left:tt $right:tt, $weight:tt) => { concat!(
        $op, " v5.8h, v", $left, ".8b, v", $weight, ".8b\n",
        $op, "2 v6.8h, v", $left, ".16b, v", $weight, ".16b\n",
        $op, " v24.8h, v", $right, ".8b, v", $weight, ".8b\n",
        $op, "2 v25.8h, v", $right, ".16b, v", $weight, ".16b\n",
    ) };
}

/// What becomes of the products after a tap. The `first` to be widened are added to the start value,
/// and later ones `add` to the accumulators. With `keep` they stay in 16 bits for the next tap.
#[rustfmt::skip]
macro_rules! dw_i8_widen {
    (keep) => { "" };
    (first) => {
        "saddw v16.4s, v27.4s, v5.4h\n  saddw2 v17.4s, v27.4s, v5.8h
         saddw v18.4s, v27.4s, v6.4h\n  saddw2 v19.4s, v27.4s, v6.8h
         saddw v20.4s, v27.4s, v24.4h\n saddw2 v21.4s, v27.4s, v24.8h
         saddw v22.4s, v27.4s, v25.4h\n saddw2 v23.4s, v27.4s, v25.8h\n"
    };
    (add) => {
        "saddw v16.4s, v16.4s, v5.4h\n  saddw2 v17.4s, v17.4s, v5.8h
         saddw v18.4s, v18.4s, v6.4h\n  saddw2 v19.4s, v19.4s, v6.8h
         saddw v20.4s, v20.4s, v24.4h\n saddw2 v21.4s, v21.4s, v24.8h
         saddw v22.4s, v22.4s, v25.4h\n saddw2 v23.4s, v23.4s, v25.8h\n"
    };
}

/// Shifts each `to low high` along by so many bytes.
#[rustfmt::skip]
macro_rules! dw_i8_shift {
    ($by:tt: $($to:tt $low:tt $high:tt),+) => { concat!($("ext v", $to, ".16b, v", $low, ".16b, v", $high, ".16b, #", $by, "\n",)+) };
}

/// Loads and multiplies a pair of taps, and loads the next pair's offsets.
#[rustfmt::skip]
macro_rules! dw_i8_pair {
    ($widen:tt) => { concat!(
        "ld2r {{v7.16b, v8.16b}}, [{step}], #2
         add {a}, {input}, {a}
         ldp q0, q1, [{a}]
         add {b}, {input}, {b}
         ldp q2, q3, [{b}]\n",
        dw_i8_tap!("smull", 0 1, 7),
        "ldp {a:w}, {b:w}, [{next}], #8\n",
        dw_i8_tap!("smlal", 2 3, 8),
        "subs {left}, {left}, #1\n",
        dw_i8_widen!($widen),
    ) };
}

/// Any kernel, two taps an iteration.
pub(super) fn pairs(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
    dw_i8_planes!(
        filters, planes, stride: 1, setup: [],
        accumulate: [
            "ldp {a:w}, {b:w}, [{offsets}]",
            "mov {step}, {weights}",
            "add {next}, {offsets}, #8",
            "mov {left}, {steps}",
            dw_i8_pair!(first),
            "b.eq 7f",
            "3:",
            dw_i8_pair!(add),
            "b.ne 3b",
            "7:",
        ],
        spares: [0 1 2 3 4 5 6 24], addend: dw_i8_copy_addend, narrow: ["uzp1", "uzp1"], beside: [],
    )
}

/// Loads an input row at a stride. Stride 2 deinterleaves it into even and odd columns.
#[rustfmt::skip]
macro_rules! dw_i8_load_row {
    (1, $at:literal) => { concat!("ldp q0, q1, [", $at, "]\nldr s2, [", $at, ", #32]\n") };
    (2, $at:literal) => { concat!(
        "ld2 {{v0.16b, v1.16b}}, [", $at, "], #32
         ld2 {{v2.16b, v3.16b}}, [", $at, "]
         ldr b4, [", $at, ", #32]\n"
    ) };
}

/// One loaded row of 3x3 at a stride, which also loads the `$next` row. Each tap is its operation, its
/// weight's register, and what becomes of the products.
#[rustfmt::skip]
macro_rules! dw_i8_row_of_3 {
    (1, [$a:tt $wa:tt $p:tt, $b:tt $wb:tt $q:tt, $c:tt $wc:tt $r:tt] $(, $next:literal)?) => { concat!(
        dw_i8_tap!($a, 0 1, $wa), dw_i8_shift!(1: 3 0 1, 4 1 2), dw_i8_widen!($p),
        dw_i8_tap!($b, 3 4, $wb), dw_i8_shift!(2: 3 0 1, 4 1 2), $(dw_i8_load_row!(1, $next),)? dw_i8_widen!($q),
        dw_i8_tap!($c, 3 4, $wc), dw_i8_widen!($r),
    ) };
    (2, [$a:tt $wa:tt $p:tt, $b:tt $wb:tt $q:tt, $c:tt $wc:tt $r:tt] $(, $next:literal)?) => { concat!(
        dw_i8_tap!($a, 0 2, $wa), dw_i8_shift!(1: 0 0 2, 2 2 4), dw_i8_widen!($p),
        dw_i8_tap!($b, 1 3, $wb), dw_i8_widen!($q),
        dw_i8_tap!($c, 0 2, $wc), $(dw_i8_load_row!(2, $next),)? dw_i8_widen!($r),
    ) };
}

/// 3x3, with its weights in registers. Where they allow, a whole row is added in 16 bits.
macro_rules! dw_i8_3x3 {
    ($filters:ident, $planes:ident, stride: $stride:tt) => {
        dw_i8_planes!(
            $filters, $planes, stride: $stride,
            setup: [
                "add {at}, {weights}, #4",
                "ld4r {{v7.16b-v10.16b}}, [{weights}]",
                "ld4r {{v11.16b-v14.16b}}, [{at}], #4",
                "ld1r {{v15.16b}}, [{at}]",
                "ldp {offset:w}, {next:w}, [{offsets}, #4]",
            ],
            accumulate: [
                // The first tap's offset is zero.
                "mov {a}, {input}",
                "add {b}, {input}, {offset}",
                dw_i8_load_row!($stride, "{a}"),
                "add {c}, {input}, {next}",
                "tbz {shortcuts:w}, #{ROWS_FIT_I16}, 3f",
                dw_i8_row_of_3!($stride, ["smull" 7 keep, "smlal" 8 keep, "smlal" 9 first], "{b}"),
                dw_i8_row_of_3!($stride, ["smull" 10 keep, "smlal" 11 keep, "smlal" 12 add], "{c}"),
                dw_i8_row_of_3!($stride, ["smull" 13 keep, "smlal" 14 keep, "smlal" 15 keep]),
                "b 7f",
                "3:",
                dw_i8_row_of_3!($stride, ["smull" 7 keep, "smlal" 8 first, "smull" 9 keep], "{b}"),
                dw_i8_row_of_3!($stride, ["smlal" 10 add, "smull" 11 keep, "smlal" 12 add], "{c}"),
                dw_i8_row_of_3!($stride, ["smull" 13 keep, "smlal" 14 add, "smull" 15 keep]),
                "7:",
                dw_i8_widen!(add),
            ],
            spares: [0 1 2 3 4 5 6 24], addend: dw_i8_copy_addend, narrow: ["uzp1", "uzp1"], beside: [],
        )
    };
}

pub(super) fn k3s1(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
    dw_i8_3x3!(filters, planes, stride: 1)
}

pub(super) fn k3s2(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
    dw_i8_3x3!(filters, planes, stride: 2)
}

/// Loads the weights and the inputs of a row of 5x5, and the next row's offset. At stride 2, v4, v12
/// and v13 hold the bytes that are shifted in.
#[rustfmt::skip]
macro_rules! dw_i8_load_row_of_5 {
    ($stride:tt, $row:tt) => { concat!(
        "ld4r {{v7.16b-v10.16b}}, [{step}], #4
         ld1r {{v11.16b}}, [{step}], #1\n",
        dw_i8_load_row!($stride, "{a}"),
        dw_if!("{STRIDE} == 2", "ldr b12, [{a}, #33]", "ldr b13, [{a}, #34]"),
        "ldr {a:w}, [{offsets}, #4 + 4 * ", $row, "]\n",
    ) };
}

/// One loaded row of 5x5 at a stride. Each tap is its operation and, but for the last, what becomes of
/// the products.
#[rustfmt::skip]
macro_rules! dw_i8_row_of_5 {
    (1, [$a:tt $p:tt, $b:tt $q:tt, $c:tt $r:tt, $d:tt $s:tt, $e:tt]) => { concat!(
        dw_i8_tap!($a, 0 1, 7), dw_i8_shift!(1: 3 0 1, 4 1 2), dw_i8_widen!($p),
        dw_i8_tap!($b, 3 4, 8), dw_i8_shift!(2: 3 0 1, 4 1 2), dw_i8_widen!($q),
        dw_i8_tap!($c, 3 4, 9), dw_i8_shift!(3: 3 0 1, 4 1 2), dw_i8_widen!($r),
        dw_i8_tap!($d, 3 4, 10), dw_i8_shift!(4: 3 0 1, 4 1 2), dw_i8_widen!($s),
        "add {a}, {input}, {a}\n", dw_i8_tap!($e, 3 4, 11),
    ) };
    (2, [$a:tt $p:tt, $b:tt $q:tt, $c:tt $r:tt, $d:tt $s:tt, $e:tt]) => { concat!(
        dw_i8_tap!($a, 0 2, 7), dw_i8_shift!(1: 0 0 2, 2 2 4), dw_i8_widen!($p),
        dw_i8_tap!($b, 1 3, 8), dw_i8_shift!(1: 1 1 3, 3 3 12), dw_i8_widen!($q),
        dw_i8_tap!($c, 0 2, 9), dw_i8_shift!(1: 0 0 2, 2 2 13), dw_i8_widen!($r),
        dw_i8_tap!($d, 1 3, 10), dw_i8_widen!($s),
        "add {a}, {input}, {a}\n", dw_i8_tap!($e, 0 2, 11),
    ) };
}

/// 5x5. A row's last products are widened only after the next row's loads, to hide their
/// latency.
macro_rules! dw_i8_5x5 {
    ($filters:ident, $planes:ident, stride: $stride:tt) => {
        dw_i8_planes!(
            $filters, $planes, stride: $stride, setup: [],
            accumulate: [
                "mov {a}, {input}",
                "mov {step}, {weights}",
                dw_i8_load_row_of_5!($stride, 0),
                dw_i8_row_of_5!($stride, ["smull" keep, "smlal" first, "smull" keep, "smlal" add, "smull"]),
                dw_i8_load_row_of_5!($stride, 1),
                dw_i8_row_of_5!($stride, ["smlal" add, "smull" keep, "smlal" add, "smull" keep, "smlal"]),
                dw_i8_load_row_of_5!($stride, 2),
                dw_i8_widen!(add),
                dw_i8_row_of_5!($stride, ["smull" keep, "smlal" add, "smull" keep, "smlal" add, "smull"]),
                dw_i8_load_row_of_5!($stride, 3),
                dw_i8_row_of_5!($stride, ["smlal" add, "smull" keep, "smlal" add, "smull" keep, "smlal"]),
                dw_i8_load_row_of_5!($stride, 4),
                dw_i8_widen!(add),
                dw_i8_row_of_5!($stride, ["smull" keep, "smlal" add, "smull" keep, "smlal" add, "smull"]),
                dw_i8_widen!(add),
            ],
            spares: [0 1 2 3 4 5 6 24], addend: dw_i8_copy_addend, narrow: ["uzp1", "uzp1"], beside: [],
        )
    };
}

pub(super) fn k5s1(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
    dw_i8_5x5!(filters, planes, stride: 1)
}

pub(super) fn k5s2(filters: &Filters<Widening>, planes: PackedPlanes<'_>) {
    dw_i8_5x5!(filters, planes, stride: 2)
}
