//! Transposing.

/// Loads or stores each register as the next row at `$at`.
#[rustfmt::skip]
macro_rules! move_tile_rows {
    ($op:literal $lanes:literal, $at:literal: $($v:literal)+) => {
        concat!($($op, " {{v", $v, $lanes, "}}, [{", $at, "}], {", $at, "_pitch}\n",)+)
    };
}

/// Transposes each 2x2 block of `$lanes` of two registers into two others, for each bracket.
#[rustfmt::skip]
macro_rules! transpose_2x2 {
    ($lanes:literal $([$even:literal $odd:literal = $a:literal $b:literal])+) => {
        concat!($(
            "trn1 v", $even, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
            "trn2 v", $odd, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
        )+)
    };
}

mod f32;
mod u16;
mod u8;
