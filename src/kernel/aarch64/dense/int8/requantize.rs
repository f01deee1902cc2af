//! The text that turns sums into bytes, step by step over lists of registers.

/// Loads [`Bounds`](crate::kernel::contract::dense::Bounds) into v0-v3, and the multipliers into v6 and v7.
macro_rules! load_scaling {
    () => {
        lines!(
            "ldp q6, q7, [{panel}, #{multipliers}]",
            "ldp q0, q1, [{bounds}]",
            "ldp q2, q3, [{bounds}, #32]",
        )
    };
}

/// Multiplies each sum by the operand after it, and rounds to the nearest integer.
macro_rules! scale {
    ($($sum:literal * $by:literal),+) => {
        concat!(
            $("scvtf v", $sum, ".4s, v", $sum, ".4s\n",)+
            $("fmul v", $sum, ".4s, v", $sum, ".4s, ", $by, "\n",)+
            $("fcvtns v", $sum, ".4s, v", $sum, ".4s\n",)+
        )
    };
}

/// Narrows each pair of registers into its first, with saturation.
macro_rules! narrow {
    ($from:literal to $half:literal and $whole:literal: $($low:literal $high:literal),+) => {
        concat!(
            $("sqxtn v", $low, $half, ", v", $low, $from, "\n",)+
            $("sqxtn2 v", $low, $whole, ", v", $high, $from, "\n",)+
        )
    };
}

/// From pairs of registers of 16-bit integers to the outputs, in the first of each.
macro_rules! to_bytes {
    ($($low:literal $high:literal),+) => {
        concat!(
            $(
                "sqadd v", $low, ".8h, v", $low, ".8h, v0.8h\n",
                "sqadd v", $high, ".8h, v", $high, ".8h, v0.8h\n",
            )+
            narrow!(".8h" to ".8b" and ".16b": $($low $high),+),
            $("smax v", $low, ".16b, v", $low, ".16b, v1.16b\n",)+
            $("smin v", $low, ".16b, v", $low, ".16b, v2.16b\n",)+
            $("eor v", $low, ".16b, v", $low, ".16b, v3.16b\n",)+
        )
    };
}

/// Loads or stores the totals of a tile, four registers at a time from each one listed.
macro_rules! totals {
    ($op:literal $($first:literal $last:literal),+) => {
        concat!($($op, " {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #64\n", "prfm pstl1keep, [{t0}, #384]\n",)+)
    };
}

/// Stores one lane of `$size` to each row of the outputs.
macro_rules! store_rows {
    ($size:literal: $($bytes:literal $lane:literal),+) => {
        concat!($("st1 {{v", $bytes, ".", $size, "}}[", $lane, "], [{outputs}], {pitch}\n",)+)
    };
}
