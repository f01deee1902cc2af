//! What the tiles of f32 and of f16 do before and after their K loop.
//!
//! Each bracket lists the accumulators of one output channel.

/// Starts each channel from a whole vector of its bias at `t0`, since an out-of-order core loads faster
/// than it splats. It prefetches the outputs from `prefetch` on: this tile's into L1, and a later
/// tile's into L2.
macro_rules! load_bias_vectors {
    ($([$first:tt $($others:tt)*])+) => {
        concat!($(
            $("ldr q", $others, ", [{t0}]\n",)*
            "ldr q", $first, ", [{t0}], #16\n",
            "prfm pstl1keep, [{prefetch}, #88]\n",
            "prfm pstl2keep, [{prefetch}, #384]\n",
            "add {prefetch}, {prefetch}, {pitch}\n",
        )+)
    };
}

/// Applies the epilogue of the `EpilogueArgs` at `args` and stores the outputs, as vectors of `$stored`.
/// A bracket pairs each accumulator with a spare register. `$shortcut` may do all that faster, and then
/// leaves for label 9. It takes the labels 6 to 9.
macro_rules! store_float_tile {
    ($T:ident as $stored:literal, $shortcut:ident, $([$first:tt: $spare:tt $(, $others:tt: $spares:tt)*])+) => {
        lines!(
            "cbz {flags:w}, 6f",
            "ldr {constants}, [{args}, #{CONSTANTS}]",
            $shortcut!($T, $([$first $($others)*])+),
            epilogue!(
                $T,
                scale: [
                    "ldr {t0}, [{args}, #{SCALE_SHIFT}]",
                    $(
                        concat!("ld2r {{v0", arrangement!($T), ", v1", arrangement!($T), "}}, [{t0}], #{PAIR}"),
                        each!($T, "fmul", [$first: 0 $(, $others: 0)*]),
                        each!($T, "fadd", [$first: 1 $(, $others: 1)*])
                    ),+
                ],
                residual: [
                    "ldr {t0}, [{args}, #{TO_RESIDUAL}]",
                    "add {prefetch}, {next_outputs}, {t0}",
                    "add {t0}, {t0}, {outputs}",
                    $(
                        concat!("ld1 {{v", $spare, $stored, $(", v", $spares, $stored,)* "}}, [{t0}], {pitch}"),
                        "prfm pldl1keep, [{prefetch}]",
                        "add {prefetch}, {prefetch}, {pitch}",
                        each!($T, "fadd", [$first: $spare $(, $others: $spares)*])
                    ),+
                ],
                accumulators: $([$first: $spare $(, $others: $spares)*])+,
            ),
            "6:",
            $(concat!("st1 {{v", $first, $stored, $(", v", $others, $stored,)* "}}, [{outputs}], {pitch}"),)+
            "9:",
        )
    };
}

/// The shortcut of an out-of-order core. Where the epilogue is only a clamp, it goes channel by channel,
/// so that the stores run beside it.
macro_rules! clamp_while_storing {
    ($T:ident, $([$a:tt $b:tt $c:tt])+) => {
        concat!(
            "tst {flags:w}, #{ADJUST}\n",
            "b.ne 8f\n",
            "tbz {flags:w}, #{LOWER}, 8f\n",
            "ldp q0, q1, [{constants}]\n",
            "tbnz {flags:w}, #{UPPER}, 7f\n",
            $(
                each!($T, "fmax", [$a: 0, $b: 0, $c: 0]),
                "st1 {{v", $a, ".4s-v", $c, ".4s}}, [{outputs}], {pitch}\n",
            )+
            "b 9f\n",
            "7:\n",
            $(
                each!($T, "fmax", [$a: 0, $b: 0, $c: 0]),
                each!($T, "fmin", [$a: 1, $b: 1, $c: 1]),
                "st1 {{v", $a, ".4s-v", $c, ".4s}}, [{outputs}], {pitch}\n",
            )+
            "b 9f\n",
            "8:",
        )
    };
}

macro_rules! no_shortcut {
    ($($unused:tt)+) => {
        ""
    };
}
