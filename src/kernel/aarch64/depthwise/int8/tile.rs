//! What every int8 kernel shares: the loop over a plane's tiles of 32 outputs, and their
//! requantisation.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v15 | the kernel's inputs and weights, and eight spares of its choice for the requantisation |
//! | v16-v23 | the accumulators |
//! | v24, v25 | anything, within one tile |
//! | v26, v27, v28 | the multiplier, what an accumulator starts from, and the addend |
//! | v29-v31 | the bounds and the output's zero point |

/// Runs the tiles of each plane. `setup` is the asm before a plane's first tile, and `accumulate` the
/// asm that accumulates one tile, which may use labels 3 and 7. The rest goes to `dw_i8_requantize!`.
macro_rules! dw_i8_planes {
    (
        $filters:ident, $planes:ident, stride: $stride:literal,
        setup: [$($setup:expr),* $(,)?], accumulate: [$($accumulate:expr),+ $(,)?], $($requantize:tt)+
    ) => {{
        use core::mem::offset_of;
        use $crate::kernel::api::depthwise::int8::{Channel, Shortcut};
        use $crate::kernel::tiling::depthwise::int8::for_each_plane;
        // SAFETY: the block touches only what the `Tiles` promise. A prefetch cannot fault.
        for_each_plane($filters, $planes, #[inline(always)] |tiles| unsafe {
            neon_asm!(
                "/* Some kernels leave out {steps} {step} {left} {at} {offset} {next} {start} {ADDEND} {ROWS_FIT_I16}. */",
                "ld4r {{v28.4s-v31.4s}}, [{bounds}]",
                "prfm pldl1keep, [{weights}, #256]",
                "ldp q27, q28, [{channel}]",
                "prfm pldl1keep, [{channel}, #256]",
                "ldr s26, [{channel}, #{MULTIPLIER}]",
                $($setup,)*
                "2:",
                $($accumulate,)+
                dw_i8_requantize!($($requantize)+),
                input = inout(reg) tiles.input => _,
                offsets = in(reg) tiles.offsets,
                steps = in(reg) tiles.steps,
                weights = in(reg) tiles.weights,
                tiles = inout(reg) tiles.count => _,
                channel = in(reg) tiles.channel,
                shortcuts = in(reg) tiles.channel.shortcuts,
                bounds = in(reg) tiles.bounds,
                output = in(reg) tiles.output,
                stores = inout(reg) tiles.stores => _,
                prefetch = inout(reg) tiles.prefetch => _,
                prefetch_step = in(reg) tiles.prefetch_step,
                start = out(reg) _,
                step = out(reg) _,
                left = out(reg) _,
                offset = out(reg) _,
                next = out(reg) _,
                at = out(reg) _,
                a = out(reg) _,
                b = out(reg) _,
                c = out(reg) _,
                d = out(reg) _,
                STRIDE = const $stride,
                MULTIPLIER = const offset_of!(Channel, multiplier),
                ADDEND = const offset_of!(Channel, addend),
                SMALL_SUMS = const Shortcut::SmallSums as u32,
                FUSED = const Shortcut::Fused as u32,
                ROWS_FIT_I16 = const Shortcut::RowsFitI16 as u32,
            );
        })
    }};
}

/// Requantises and stores a tile, and branches back to label 2 if another follows.
///
/// The macro `addend` gives each spare the addend. The two permutes of `narrow` bring the low 16 bits
/// of neighbouring accumulators into the order of the outputs, and then the low bytes of those. Each
/// instruction of `beside` issues beside one of these last operations, when the accumulators are free.
#[rustfmt::skip]
macro_rules! dw_i8_requantize {
    (
        spares: [$a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt], addend: $addend:ident,
        narrow: [$to_i16:literal, $to_i8:literal], beside: $beside:tt $(,)?
    ) => { concat!(
        dw_i8_interleave!([
            $addend!($a), $addend!($b), $addend!($c), $addend!($d), $addend!($e), $addend!($f), $addend!($g), $addend!($h),
        ], [
            "ldp {a:w}, {b:w}, [{stores}], #16",
            "ldp {c:w}, {d:w}, [{stores}, #-8]",
            "prfm pldl1keep, [{prefetch}]",
            ".if {STRIDE} == 2\nprfm pldl1keep, [{prefetch}, #64]\n.endif\nadd {prefetch}, {prefetch}, {prefetch_step}",
            "add {b}, {b}, {output}",
            "add {d}, {d}, {output}",
            "add {input}, {input}, #32 * {STRIDE}",
            "tbz {shortcuts:w}, #{FUSED}, 5f",
        ]),
        "subs {tiles}, {tiles}, #1\n",
        dw_i8_from_accs!("fmla", [$a 16, $b 17, $c 18, $d 19, $e 20, $f 21, $g 22, $h 23], "v26.s[0]"),
        "prfm pstl1keep, [{b}, #256]\n",
        // The low 16 bits of each lane of the spares are now the rounded results.
        "4:\n",
        dw_i8_interleave!([
            dw_i8_op!($to_i16 ".8h" $a $b), dw_i8_op!($to_i16 ".8h" $c $d),
            dw_i8_op!($to_i16 ".8h" $e $f), dw_i8_op!($to_i16 ".8h" $g $h),
            dw_i8_op!("smax" ".8h" $a 29), dw_i8_op!("smax" ".8h" $c 29),
            dw_i8_op!("smax" ".8h" $e 29), dw_i8_op!("smax" ".8h" $g 29),
            dw_i8_op!("smin" ".8h" $a 30), dw_i8_op!("smin" ".8h" $c 30),
            dw_i8_op!("smin" ".8h" $e 30), dw_i8_op!("smin" ".8h" $g 30),
            dw_i8_op!($to_i8 ".16b" $a $c), dw_i8_op!($to_i8 ".16b" $e $g),
            dw_i8_op!("add" ".16b" $a 31), dw_i8_op!("add" ".16b" $e 31),
        ], $beside),
        "str d", $a, ", [{output}, {a}]
         st1 {{v", $a, ".d}}[1], [{b}]
         str d", $e, ", [{output}, {c}]
         st1 {{v", $e, ".d}}[1], [{d}]
         b.ne 2b
         b 6f\n",
        // A channel that is not fused scales, and then rounds. Small sums are floats already.
        "5:
         subs {tiles}, {tiles}, #1
         tbz {shortcuts:w}, #{SMALL_SUMS}, 8f\n",
        dw_i8_each!("fsub", "v28.4s"),
        dw_i8_each!("fmul", "v26.s[0]"),
        "9:\n",
        dw_i8_from_accs!("fadd", [$a 16, $b 17, $c 18, $d 19, $e 20, $f 21, $g 22, $h 23], "v28.4s"),
        "b 4b\n",
        // Large sums are converted, and clamped between 512.0 and -512.0.
        "8:
         movi v24.4s, #0x44, lsl #24
         movi v25.4s, #0xc4, lsl #24\n",
        dw_i8_each!("scvtf"),
        dw_i8_each!("fmul", "v26.s[0]"),
        dw_i8_each!("fmin", "v24.4s"),
        dw_i8_each!("fmax", "v25.4s"),
        "b 9b
         6:",
    ) };
}

/// Alternates the instructions of two lists, so that an in-order core issues them in pairs.
macro_rules! dw_i8_interleave {
    ([$first:expr $(, $firsts:expr)* $(,)?], [$second:expr $(, $seconds:expr)* $(,)?]) => {
        concat!($first, "\n", $second, "\n", dw_i8_interleave!([$($firsts),*], [$($seconds),*]))
    };
    ([$($firsts:expr),* $(,)?], [$($seconds:expr),* $(,)?]) => { concat!($($firsts, "\n",)* $($seconds, "\n",)*) };
}

/// Copies the addend to a spare.
#[rustfmt::skip]
macro_rules! dw_i8_copy_addend {
    ($to:tt) => { concat!("mov v", $to, ".16b, v28.16b") };
}

/// One operation in place.
#[rustfmt::skip]
macro_rules! dw_i8_op {
    ($op:literal $lanes:literal $to:tt $with:tt) => { concat!($op, " v", $to, $lanes, ", v", $to, $lanes, ", v", $with, $lanes) };
}

/// One operation from each accumulator to its spare.
#[rustfmt::skip]
macro_rules! dw_i8_from_accs {
    ($op:literal, [$($to:tt $acc:tt),+], $with:literal) => { concat!($($op, " v", $to, ".4s, v", $acc, ".4s, ", $with, "\n",)+) };
}

/// One operation in place on every accumulator.
macro_rules! dw_i8_each {
    ($op:literal $(, $with:literal)?) => {
        concat!(".irp n, 16, 17, 18, 19, 20, 21, 22, 23\n", $op, " v\\n\\().4s, v\\n\\().4s", $(", ", $with,)? "\n.endr\n")
    };
}
