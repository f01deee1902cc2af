//! Making cells of the bytes of several planes.

use super::sdot::Quad;
use crate::cpu::{Neon, NeonDot};
use crate::kernel::api::gemm::{PackKernel, Pair, check_pack};
use crate::kernel::portable::gemm::int8 as portable;
use crate::kernel::{Matrix, MatrixMut};

/// Loads a chunk's bytes of each channel into its first register. The byte after the last may lie
/// outside the row, so at a step of two the second load starts one byte early.
#[rustfmt::skip]
macro_rules! load {
    (step 1, $size:literal $lanes:literal, $([$from:literal $to:literal $spare:literal])+) => {
        concat!($("ldr ", $size, $to, ", [", $from, ", {column}]\n",)+ "add {at}, {column}, {lead}\n")
    };
    (step 2, $size:literal $lanes:literal, $([$from:literal $to:literal $spare:literal])+) => {
        concat!(
            "lsl {at}, {column}, #1\n",
            "add {odd}, {at}, #{width} - 1\n",
            $("ldr ", $size, $spare, ", [", $from, ", {odd}]\n", "ldr ", $size, $to, ", [", $from, ", {at}]\n",)+
            "add {at}, {at}, {lead}\n",
            $("rev16 v", $spare, $lanes, ", v", $spare, $lanes, "\n",)+
            ".if {width} == 4\n", $("ins v", $to, ".s[1], v", $spare, ".s[0]\n",)+ ".endif\n",
            $("uzp1 v", $to, $lanes, ", v", $to, $lanes, ", v", $spare, $lanes, "\n",)+
        )
    };
}

/// A kernel for `$width` columns at a time. The last chunk of a row overlaps the one before.
macro_rules! pack {
    (
        $name:ident: $cell:ty, step $step:tt, $width:literal as $size:literal $lanes:literal,
        channels: $([$from:ident $text:literal $to:literal $spare:literal])+, store: $store:literal
    ) => {
        #[inline]
        fn $name(to: MatrixMut<'_, $cell>, from: &[Matrix<'_, u8>; 4], flip: u8) {
            check_pack(&to, from, $step);
            assert!(to.columns() >= $width);
            // SAFETY: each chunk starts at or before column `last`, so by the checks it and its
            // sources lie within their rows.
            unsafe {
                neon_asm!(
                    "/* A step of one has no use for {odd}. */",
                    "dup v16.16b, {flip:w}",
                    "2:",
                    "mov {column}, #0",
                    "3:",
                    "cmp {column}, {last}",
                    "csel {column}, {column}, {last}, lo",
                    load!(step $step, $size $lanes, $([$text $to $spare])+),
                    "add {target}, {to}, {column}, lsl #{shift}",
                    "add {column}, {column}, #{width}",
                    $(
                        concat!("eor v", $to, $lanes, ", v", $to, $lanes, ", v16", $lanes),
                        concat!("prfm pldl1keep, [", $text, ", {at}]"),
                    )+
                    $store,
                    "b.lo 3b",
                    $(concat!("add ", $text, ", ", $text, ", {from_pitch}"),)+
                    "add {to}, {to}, {to_pitch}",
                    "subs {rows}, {rows}, #1",
                    "b.ne 2b",
                    $($from = inout(reg) from[$to].row_ptr(0) => _,)+
                    to = inout(reg) to.row_ptr(0) => _,
                    from_pitch = in(reg) from[0].pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                    lead = in(reg) lead(&from[0]),
                    rows = inout(reg) to.rows() => _,
                    last = in(reg) to.columns() - $width,
                    flip = in(reg) u32::from(flip),
                    width = const $width,
                    shift = const size_of::<$cell>().ilog2(),
                    column = out(reg) _,
                    at = out(reg) _,
                    odd = out(reg) _,
                    target = out(reg) _,
                );
            }
        }
    };
}

/// A kernel for four tiles of `$tile` columns at a time. `$chunk` loads at `column`, and steps `target`
/// from tile to tile. The last chunk of a row overlaps the one before.
macro_rules! pack_tiles {
    ($name:ident: $cell:ty, $tile:literal, channels: $([$from:ident $text:literal $index:literal])+, chunk: $chunk:expr) => {
        #[inline]
        fn $name(to: MatrixMut<'_, $cell>, from: &[Matrix<'_, u8>; 4], flip: u8) {
            let wanted = (to.columns() / $tile, to.rows() * $tile, from[0].pitch_bytes());
            assert!(to.rows() >= 4 && wanted.0 > 0);
            $(assert!((from[$index].rows(), from[$index].columns(), from[$index].pitch_bytes()) == wanted);)+
            // SAFETY: each chunk starts at or before tile `last`, so by the checks it and its sources
            // lie within their rows.
            unsafe {
                neon_asm!(
                    "dup v31.16b, {flip:w}",
                    "2:",
                    "mov {tile}, #0",
                    "3:",
                    "cmp {tile}, {last}",
                    "csel {tile}, {tile}, {last}, lo",
                    "mul {column}, {tile}, {width}",
                    "madd {target}, {tile}, {to_pitch}, {to}",
                    "add {tile}, {tile}, #4",
                    $chunk,
                    "b.lo 3b",
                    $(concat!("add ", $text, ", ", $text, ", {from_pitch}"),)+
                    "add {to}, {to}, #{bytes}",
                    "subs {rows}, {rows}, #1",
                    "b.ne 2b",
                    $($from = inout(reg) from[$index].row_ptr(0) => _,)+
                    to = inout(reg) to.row_ptr(0) => _,
                    from_pitch = in(reg) from[0].pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                    lead = in(reg) from[0].pitch_bytes() << u32::from(from[0].columns() < 128),
                    rows = inout(reg) from[0].rows() => _,
                    last = in(reg) to.rows() - 4,
                    width = in(reg) $tile as usize,
                    flip = in(reg) u32::from(flip),
                    bytes = const size_of::<[$cell; $tile]>(),
                    tile = out(reg) _,
                    column = out(reg) _,
                    source = out(reg) _,
                    target = out(reg) _,
                );
            }
        }
    };
}

/// Loads each bracket's registers from its channel, flips them, and fetches for a later row.
#[rustfmt::skip]
macro_rules! flipped {
    ($([$from:literal $first:literal $($others:literal)+])+) => {
        concat!(
            $(
                "add {source}, ", $from, ", {column}\n",
                "ld1 {{v", $first, ".16b", $(", v", $others, ".16b",)+ "}}, [{source}]\n",
                "prfm pldl1keep, [{source}, {lead}]\n",
            )+
            "cbz {flip:w}, 4f\n",
            $("eor v", $first, ".16b, v", $first, ".16b, v31.16b\n", $("eor v", $others, ".16b, v", $others, ".16b, v31.16b\n",)+)+
            "4:",
        )
    };
}

/// Interleaves the `$lanes` of two registers into two others, for each bracket.
#[rustfmt::skip]
macro_rules! zips {
    ($lanes:literal $([$low:literal $high:literal = $a:literal $b:literal])+) => {
        concat!($(
            "zip1 v", $low, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
            "zip2 v", $high, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
        )+)
    };
}

pack_tiles!(pair_tiles: Pair, 8, channels: [a "{a}" 0] [b "{b}" 1], chunk: lines!(
    flipped!(["{a}" 0 1] ["{b}" 2 3]),
    zips!(".16b" [4 5 = 0 2] [6 7 = 1 3]),
    "st1 {{v4.16b}}, [{target}], {to_pitch}",
    "st1 {{v5.16b}}, [{target}], {to_pitch}",
    "st1 {{v6.16b}}, [{target}], {to_pitch}",
    "st1 {{v7.16b}}, [{target}]",
));

pack_tiles!(quad_tiles: Quad, 12, channels: [a "{a}" 0] [b "{b}" 1] [c "{c}" 2] [d "{d}" 3], chunk: lines!(
    flipped!(["{a}" 0 1 2] ["{b}" 3 4 5] ["{c}" 6 7 8] ["{d}" 9 10 11]),
    zips!(".16b" [12 13 = 0 3] [14 15 = 1 4] [16 17 = 2 5] [18 19 = 6 9] [20 21 = 7 10] [22 23 = 8 11]),
    zips!(".8h" [0 1 = 12 18] [2 3 = 13 19] [4 5 = 14 20] [6 7 = 15 21] [8 9 = 16 22] [10 11 = 17 23]),
    "st1 {{v0.16b-v2.16b}}, [{target}], {to_pitch}",
    "st1 {{v3.16b-v5.16b}}, [{target}], {to_pitch}",
    "st1 {{v6.16b-v8.16b}}, [{target}], {to_pitch}",
    "st1 {{v9.16b-v11.16b}}, [{target}]",
));

/// The bytes from one that is read to one that is worth fetching now.
#[inline]
fn lead(from: &Matrix<'_, u8>) -> usize {
    match (from.rows(), from.columns()) {
        (1, _) | (_, 512..) => 192,
        _ => from.pitch_bytes().wrapping_mul(2),
    }
}

/// The kernels of one kind of cell, for each width at steps of one and two.
macro_rules! packs {
    ($isa:ident: $cell:ty, $tiles:ident, channels: $channels:tt, $($width:literal as $size:literal $lanes:literal: $all:ident, $evens:ident, $store:literal;)+) => {
        $(
            packs!(one $all: $cell, step 1, $width as $size $lanes, $channels, $store);
            packs!(one $evens: $cell, step 2, $width as $size $lanes, $channels, $store);
        )+

        impl PackKernel for $isa {
            const FUSES: bool = size_of::<$cell>() == size_of::<Quad>();
            const TILES: Option<usize> = Some(4);

            #[inline]
            fn pack_tiles(self, to: MatrixMut<'_, $cell>, from: &[Matrix<'_, u8>; 4], flip: u8) {
                $tiles(to, from, flip);
            }

            #[inline]
            fn pack(self, to: MatrixMut<'_, $cell>, from: &[Matrix<'_, u8>; 4], step: usize, flip: u8) {
                match (step, to.columns()) {
                    $((1, $width..) => $all(to, from, flip), (2, $width..) => $evens(to, from, flip),)+
                    _ => portable::pack(to, from, step, flip),
                }
            }
        }
    };
    (one $name:ident: $cell:ty, step $step:tt, $width:literal as $size:literal $lanes:literal, [$($channels:tt)+], $store:literal) => {
        pack!($name: $cell, step $step, $width as $size $lanes, channels: $($channels)+, store: $store);
    };
}

packs!(Neon: Pair, pair_tiles, channels: [[a "{a}" 0 4] [b "{b}" 1 5]],
    16 as "q" ".16b": pairs_16, even_pairs_16, "st2 {{v0.16b, v1.16b}}, [{target}]";
    8 as "d" ".8b": pairs_8, even_pairs_8, "st2 {{v0.8b, v1.8b}}, [{target}]";
    4 as "s" ".8b": pairs_4, even_pairs_4, "zip1 v0.8b, v0.8b, v1.8b\n str d0, [{target}]";
);

packs!(NeonDot: Quad, quad_tiles, channels: [[a "{a}" 0 4] [b "{b}" 1 5] [c "{c}" 2 6] [d "{d}" 3 7]],
    16 as "q" ".16b": quads_16, even_quads_16, "st4 {{v0.16b-v3.16b}}, [{target}]";
    8 as "d" ".8b": quads_8, even_quads_8, "st4 {{v0.8b-v3.8b}}, [{target}]";
    4 as "s" ".8b": quads_4, even_quads_4,
        "zip1 v0.8b, v0.8b, v1.8b\n zip1 v2.8b, v2.8b, v3.8b\n zip1 v0.8h, v0.8h, v2.8h\n str q0, [{target}]";
);
