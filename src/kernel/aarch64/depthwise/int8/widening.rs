//! Kernels without `sdot`. The products of two taps are added in 16 bits, and then to the sums.
//!
//! v0-v4 inputs, v5, v6, v24 and v25 products, v7-v15 weights.

use crate::kernel::api::depthwise::int8::FlatPlanes;

/// Starts or adds to the products, with the inputs in two registers.
#[rustfmt::skip]
macro_rules! tap {
    ($op:literal, $left:tt $right:tt, $weight:tt) => { concat!(
        $op, " v5.8h, v", $left, ".8b, v", $weight, ".8b\n",
        $op, "2 v6.8h, v", $left, ".16b, v", $weight, ".16b\n",
        $op, " v24.8h, v", $right, ".8b, v", $weight, ".8b\n",
        $op, "2 v25.8h, v", $right, ".16b, v", $weight, ".16b\n",
    ) };
}

/// Adds the products to the sums, or the `first` to the start.
#[rustfmt::skip]
macro_rules! widen {
    () => { widen!(16 16 17 17 5, 18 18 19 19 6, 20 20 21 21 24, 22 22 23 23 25) };
    (first) => { widen!(16 27 17 27 5, 18 27 19 27 6, 20 27 21 27 24, 22 27 23 27 25) };
    ($($low:tt $a:tt $high:tt $b:tt $products:tt),+) => { concat!($(
        "saddw v", $low, ".4s, v", $a, ".4s, v", $products, ".4h\n",
        "saddw2 v", $high, ".4s, v", $b, ".4s, v", $products, ".8h\n",
    )+) };
}

/// Loads the inputs of a pair of taps, and their weights.
#[rustfmt::skip]
macro_rules! pair {
    () => { concat!(
        "ld2r {{v7.16b, v8.16b}}, [{step}], #2
         add {a}, {input}, {a}
         ldp q0, q1, [{a}]
         add {b}, {input}, {b}
         ldp q2, q3, [{b}]\n",
        tap!("smull", 0 1, 7),
        "ldp {a:w}, {b:w}, [{next}], #8\n",
        tap!("smlal", 2 3, 8),
        "subs {left}, {left}, #1\n",
    ) };
}

/// Any kernel, two taps a trip.
pub(super) fn pairs(planes: FlatPlanes<'_>) {
    planes!(planes, across: 1, spares: copy [0 1 2 3 4 5 6 24], narrow: ["uzp1", "uzp1"], setup: [], sums: [
        "ldp {a:w}, {b:w}, [{offsets}]",
        "mov {step}, {weights}",
        "add {next}, {offsets}, #8",
        "mov {left}, {steps}",
        pair!(),
        widen!(first),
        "b.eq 7f",
        "3:",
        pair!(),
        widen!(),
        "b.ne 3b",
        "7:",
    ], meanwhile: []);
}

/// One row of 3x3 at a stride. It takes its taps with `$ops`, and after each does one of `$then`.
#[rustfmt::skip]
macro_rules! row {
    (1 load $row:literal) => { concat!("ldp q0, q1, [", $row, "]\nldr s2, [", $row, ", #32]\n") };
    (2 load $row:literal) => { concat!(
        "ld2 {{v0.16b, v1.16b}}, [", $row, "], #32
         ld2 {{v2.16b, v3.16b}}, [", $row, "]
         ldr b4, [", $row, ", #32]\n"
    ) };
    (1 [$a:literal $wa:tt $b:literal $wb:tt $c:literal $wc:tt] $first:expr, $second:expr $(, $next:literal)?) => { concat!(
        tap!($a, 0 1, $wa),
        "ext v3.16b, v0.16b, v1.16b, #1
         ext v4.16b, v1.16b, v2.16b, #1\n",
        $first,
        tap!($b, 3 4, $wb),
        "ext v3.16b, v0.16b, v1.16b, #2
         ext v4.16b, v1.16b, v2.16b, #2\n",
        $(row!(1 load $next),)?
        $second,
        tap!($c, 3 4, $wc),
    ) };
    (2 [$a:literal $wa:tt $b:literal $wb:tt $c:literal $wc:tt] $first:expr, $second:expr $(, $next:literal)?) => { concat!(
        tap!($a, 0 2, $wa),
        "ext v0.16b, v0.16b, v2.16b, #1
         ext v2.16b, v2.16b, v4.16b, #1\n",
        $first,
        tap!($b, 1 3, $wb),
        $second,
        tap!($c, 0 2, $wc),
        $(row!(2 load $next),)?
    ) };
}

/// 3x3, with its weights in registers and each row loaded once. Where the weights allow, a whole
/// row is added in 16 bits.
macro_rules! nine {
    ($name:ident, across: $across:tt) => {
        pub(super) fn $name(planes: FlatPlanes<'_>) {
            planes!(
                planes, across: $across, spares: copy [0 1 2 3 4 5 6 24], narrow: ["uzp1", "uzp1"],
                setup: [
                    "add {at}, {weights}, #4",
                    "ld4r {{v7.16b-v10.16b}}, [{weights}]",
                    "ld4r {{v11.16b-v14.16b}}, [{at}], #4",
                    "ld1r {{v15.16b}}, [{at}]",
                    "ldp {offset:w}, {next:w}, [{offsets}, #4]",
                ],
                sums: [
                    // The first tap is the first staged byte.
                    "mov {a}, {input}",
                    "add {b}, {input}, {offset}",
                    row!($across load "{a}"),
                    "add {c}, {input}, {next}",
                    "tbz {flags:w}, #{ROWS_FIT}, 3f",
                    row!($across ["smull" 7 "smlal" 8 "smlal" 9] "", "", "{b}"),
                    widen!(first),
                    row!($across ["smull" 10 "smlal" 11 "smlal" 12] "", "", "{c}"),
                    widen!(),
                    row!($across ["smull" 13 "smlal" 14 "smlal" 15] "", ""),
                    "b 7f",
                    "3:",
                    row!($across ["smull" 7 "smlal" 8 "smull" 9] "", widen!(first), "{b}"),
                    row!($across ["smlal" 10 "smull" 11 "smlal" 12] widen!(), "", "{c}"),
                    widen!(),
                    row!($across ["smull" 13 "smlal" 14 "smull" 15] "", widen!()),
                    "7:",
                    widen!(),
                ],
                meanwhile: [],
            );
        }
    };
}

nine!(k3s1, across: 1);
nine!(k3s2, across: 2);

/// One row of 5x5 at a stride, whose weights are loaded with its inputs. Each tap has its operation, and
/// what then becomes of the products. At stride 2, v4, v12 and v13 hold the bytes that are shifted in.
#[rustfmt::skip]
macro_rules! long_row {
    ($across:tt load $row:tt) => { concat!(
        "ld4r {{v7.16b-v10.16b}}, [{step}], #4
         ld1r {{v11.16b}}, [{step}], #1\n",
        row!($across load "{a}"),
        ".if ", $across, " == 2
         ldr b12, [{a}, #33]
         ldr b13, [{a}, #34]
         .endif
         ldr {a:w}, [{offsets}, #4 + 4 * ", $row, "]\n",
    ) };
    (shift $by:tt $($to:tt $low:tt $high:tt),+) => {
        concat!($("ext v", $to, ".16b, v", $low, ".16b, v", $high, ".16b, #", $by, "\n",)+)
    };
    (1 [$a:literal $p:expr, $b:literal $q:expr, $c:literal $r:expr, $d:literal $s:expr, $e:literal]) => { concat!(
        tap!($a, 0 1, 7), long_row!(shift 1 3 0 1, 4 1 2), $p,
        tap!($b, 3 4, 8), long_row!(shift 2 3 0 1, 4 1 2), $q,
        tap!($c, 3 4, 9), long_row!(shift 3 3 0 1, 4 1 2), $r,
        tap!($d, 3 4, 10), long_row!(shift 4 3 0 1, 4 1 2), $s,
        "add {a}, {input}, {a}\n", tap!($e, 3 4, 11),
    ) };
    (2 [$a:literal $p:expr, $b:literal $q:expr, $c:literal $r:expr, $d:literal $s:expr, $e:literal]) => { concat!(
        tap!($a, 0 2, 7), long_row!(shift 1 0 0 2, 2 2 4), $p,
        tap!($b, 1 3, 8), long_row!(shift 1 1 1 3, 3 3 12), $q,
        tap!($c, 0 2, 9), long_row!(shift 1 0 0 2, 2 2 13), $r,
        tap!($d, 1 3, 10), $s,
        "add {a}, {input}, {a}\n", tap!($e, 0 2, 11),
    ) };
    ($across:tt even $first:expr) => {
        long_row!($across ["smull" "", "smlal" $first, "smull" "", "smlal" widen!(), "smull"])
    };
    ($across:tt odd) => {
        long_row!($across ["smlal" widen!(), "smull" "", "smlal" widen!(), "smull" "", "smlal"])
    };
}

/// 5x5, with each row loaded once.
macro_rules! twenty_five {
    ($name:ident, across: $across:tt) => {
        #[rustfmt::skip]
        pub(super) fn $name(planes: FlatPlanes<'_>) {
            planes!(
                planes, across: $across, spares: copy [0 1 2 3 4 5 6 24], narrow: ["uzp1", "uzp1"], setup: [],
                sums: [
                    "mov {a}, {input}",
                    "mov {step}, {weights}",
                    long_row!($across load 0), long_row!($across even widen!(first)),
                    long_row!($across load 1), long_row!($across odd),
                    long_row!($across load 2), widen!(), long_row!($across even widen!()),
                    long_row!($across load 3), long_row!($across odd),
                    long_row!($across load 4), widen!(), long_row!($across even widen!()),
                    widen!(),
                ],
                meanwhile: [],
            );
        }
    };
}

twenty_five!(k5s1, across: 1);
twenty_five!(k5s2, across: 2);
