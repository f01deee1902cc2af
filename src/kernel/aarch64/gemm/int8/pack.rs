//! Packing int8: interleaving the bytes of several planes into cells, and making them signed.

use crate::kernel::api::gemm::Planes;
use crate::kernel::portable::gemm::int8 as portable;
use crate::kernel::{Matrix, MatrixMut};

/// The signed values of two, four and eight input channels.
pub(super) type Pair = [i8; 2];
pub(super) type Quad = [i8; 4];
pub(super) type Octet = [i8; 8];

/// Defines `Microkernel::pack` for a cell, from its kernels for 16, 8 and 4 columns at each step.
macro_rules! pack_by_width {
    ($name:ident: $cell:ty, $($step:literal => $sixteen:ident $eight:ident $four:ident),+) => {
        #[inline]
        pub(super) fn $name(to: MatrixMut<'_, $cell>, from: Planes<'_, u8>) {
            let (channels, flip) = (&from.channels(to.rows(), to.columns()), from.quant.input.flip);
            // SAFETY: the channels are those of `to`, and each kernel has its step and a whole chunk.
            unsafe {
                match (from.step, to.columns()) {
                    $(
                        ($step, 16..) => $sixteen(to, channels, flip),
                        ($step, 8..) => $eight(to, channels, flip),
                        ($step, 4..) => $four(to, channels, flip),
                    )+
                    _ => portable::pack(to, from),
                }
            }
        }
    };
}

pack_by_width!(pack_pairs: Pair, 1 => pairs_16 pairs_8 pairs_4, 2 => even_pairs_16 even_pairs_8 even_pairs_4);
pack_by_width!(pack_quads: Quad, 1 => quads_16 quads_8 quads_4, 2 => even_quads_16 even_quads_8 even_quads_4);
pack_by_width!(pack_octets: Octet, 1 => octets_16 octets_8 octets_4, 2 => even_octets_16 even_octets_8 even_octets_4);

/// Interleaves the `$lanes` of two registers into two others, for each bracket.
#[rustfmt::skip]
macro_rules! zip_pairs {
    ($lanes:literal $([$low:literal $high:literal = $a:literal $b:literal])+) => {
        concat!($(
            "zip1 v", $low, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
            "zip2 v", $high, $lanes, ", v", $a, $lanes, ", v", $b, $lanes, "\n",
        )+)
    };
}

/// Loads a chunk of each channel into its register.
#[rustfmt::skip]
macro_rules! load_all_columns {
    ($size:literal $lanes:literal, $([$from:literal $to:tt $spare:tt])+) => {
        concat!($("ldr ", $size, $to, ", [", $from, ", {column}]\n",)+ "add {at}, {column}, {lead}\n")
    };
}

/// The same for every second byte. The byte after the last may lie outside the row, so the second load
/// starts one byte early.
#[rustfmt::skip]
macro_rules! load_even_columns {
    ($size:literal $lanes:literal, $([$from:literal $to:tt $spare:tt])+) => {
        concat!(
            "lsl {at}, {column}, #1\n",
            "add {odd}, {at}, #{WIDTH} - 1\n",
            $("ldr ", $size, $spare, ", [", $from, ", {odd}]\n", "ldr ", $size, $to, ", [", $from, ", {at}]\n",)+
            "add {at}, {at}, {lead}\n",
            $("rev16 v", $spare, $lanes, ", v", $spare, $lanes, "\n",)+
            ".if {WIDTH} == 4\n", $("ins v", $to, ".s[1], v", $spare, ".s[0]\n",)+ ".endif\n",
            $("uzp1 v", $to, $lanes, ", v", $to, $lanes, ", v", $spare, $lanes, "\n",)+
        )
    };
}

/// Defines the kernels for all columns and for the even ones, `$width` at a time. A bracket is a
/// channel's address, its register and a spare one. The last chunk of a row overlaps the one before.
macro_rules! pack_chunks {
    ($all:ident and $even:ident: $($rest:tt)+) => {
        pack_chunks!($all by load_all_columns: $($rest)+);
        pack_chunks!($even by load_even_columns: $($rest)+);
    };
    (
        $name:ident by $load:ident: $cell:ty, $width:literal as $size:literal $lanes:literal,
        $([$from:ident $text:literal $to:tt $spare:tt])+, $store:expr
    ) => {
        /// # Safety
        ///
        /// `to` has a whole chunk, and `from` is its `Planes::channels` at this kernel's step.
        #[inline(always)]
        unsafe fn $name(to: MatrixMut<'_, $cell>, from: &[Matrix<'_, u8>; size_of::<$cell>()], flip: u8) {
            // SAFETY: each chunk starts at or before column `last`, so it and its sources lie within
            // their rows.
            unsafe {
                neon_asm!(
                    "/* A step of one has no use for {odd}. */",
                    "dup v16.16b, {flip:w}",
                    "2:",
                    "mov {column}, #0",
                    "3:",
                    "cmp {column}, {last}",
                    "csel {column}, {column}, {last}, lo",
                    $load!($size $lanes, $([$text $to $spare])+),
                    "add {target}, {to}, {column}, lsl #{SHIFT}",
                    "add {column}, {column}, #{WIDTH}",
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
                    lead = in(reg) prefetch_distance(&from[0]),
                    rows = inout(reg) to.rows() => _,
                    last = in(reg) to.columns() - $width,
                    flip = in(reg) u32::from(flip),
                    WIDTH = const $width,
                    SHIFT = const size_of::<$cell>().ilog2(),
                    column = out(reg) _,
                    at = out(reg) _,
                    odd = out(reg) _,
                    target = out(reg) _,
                );
            }
        }
    };
}

pack_chunks!(pairs_16 and even_pairs_16: Pair, 16 as "q" ".16b", [a "{a}" 0 4] [b "{b}" 1 5],
    "st2 {{v0.16b, v1.16b}}, [{target}]");
pack_chunks!(pairs_8 and even_pairs_8: Pair, 8 as "d" ".8b", [a "{a}" 0 4] [b "{b}" 1 5],
    "st2 {{v0.8b, v1.8b}}, [{target}]");
pack_chunks!(pairs_4 and even_pairs_4: Pair, 4 as "s" ".8b", [a "{a}" 0 4] [b "{b}" 1 5],
    "zip1 v0.8b, v0.8b, v1.8b\n str d0, [{target}]");
pack_chunks!(quads_16 and even_quads_16: Quad, 16 as "q" ".16b", [a "{a}" 0 4] [b "{b}" 1 5] [c "{c}" 2 6] [d "{d}" 3 7],
    "st4 {{v0.16b-v3.16b}}, [{target}]");
pack_chunks!(quads_8 and even_quads_8: Quad, 8 as "d" ".8b", [a "{a}" 0 4] [b "{b}" 1 5] [c "{c}" 2 6] [d "{d}" 3 7],
    "st4 {{v0.8b-v3.8b}}, [{target}]");
pack_chunks!(quads_4 and even_quads_4: Quad, 4 as "s" ".8b", [a "{a}" 0 4] [b "{b}" 1 5] [c "{c}" 2 6] [d "{d}" 3 7],
    "zip1 v0.8b, v0.8b, v1.8b\n zip1 v2.8b, v2.8b, v3.8b\n zip1 v0.8h, v0.8h, v2.8h\n str q0, [{target}]");

/// `pack_chunks!` for eight channels, which are zipped in pairs and then stored as four of 16 bits.
#[rustfmt::skip]
macro_rules! pack_octet_chunks {
    ($all:ident and $even:ident: $width:literal as $size:literal $lanes:literal, $store:expr) => {
        pack_chunks!($all and $even: Octet, $width as $size $lanes,
            [a "{a}" 0 8] [b "{b}" 1 9] [c "{c}" 2 10] [d "{d}" 3 11] [e "{e}" 4 12] [f "{f}" 5 13] [g "{g}" 6 14] [h "{h}" 7 15],
            concat!(zip_pairs!($lanes [8 12 = 0 1] [9 13 = 2 3] [10 14 = 4 5] [11 15 = 6 7]), $store));
    };
}

pack_octet_chunks!(octets_16 and even_octets_16: 16 as "q" ".16b",
    "st4 {{v8.8h-v11.8h}}, [{target}], #64\n st4 {{v12.8h-v15.8h}}, [{target}]");
pack_octet_chunks!(octets_8 and even_octets_8: 8 as "d" ".8b",
    "st4 {{v8.4h-v11.4h}}, [{target}], #32\n st4 {{v12.4h-v15.4h}}, [{target}]");
pack_octet_chunks!(octets_4 and even_octets_4: 4 as "s" ".8b", "st4 {{v8.4h-v11.4h}}, [{target}]");

/// The bytes from one that is read to one that is worth prefetching.
#[inline]
fn prefetch_distance(from: &Matrix<'_, u8>) -> usize {
    match (from.rows(), from.columns()) {
        (1, _) | (_, 512..) => 192,
        _ => from.pitch_bytes().wrapping_mul(2),
    }
}

/// Defines `Microkernel::pack_tiles` for at least four tiles of `$nr` pixels. `$chunk` loads four at
/// `column`, and advances `target` from tile to tile. The last four overlap those before.
macro_rules! pack_four_tiles {
    ($name:ident: $cell:ty, $nr:literal, channels: $([$from:ident $text:literal $index:literal])+, chunk: $chunk:expr) => {
        #[inline]
        pub(super) fn $name(mut all: MatrixMut<'_, $cell>, planes: Planes<'_, u8>) {
            assert!(all.rows() >= 4 && planes.step == 1);
            for (taps, planes) in planes.in_cells(size_of::<$cell>()) {
                let to = all.block(0..all.rows(), taps.start * $nr..taps.end * $nr);
                let from: [_; size_of::<$cell>()] = planes.channels(taps.len(), to.rows() * $nr);
                // SAFETY: each chunk starts at or before tile `last`, so it and its sources lie within
                // their rows.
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
                        "add {to}, {to}, #{BYTES}",
                        "subs {rows}, {rows}, #1",
                        "b.ne 2b",
                        $($from = inout(reg) from[$index].row_ptr(0) => _,)+
                        to = inout(reg) to.row_ptr(0) => _,
                        from_pitch = in(reg) from[0].pitch_bytes(),
                        to_pitch = in(reg) to.pitch_bytes(),
                        lead = in(reg) from[0].pitch_bytes() << u32::from(from[0].columns() < 128),
                        rows = inout(reg) from[0].rows() => _,
                        last = in(reg) to.rows() - 4,
                        width = in(reg) $nr as usize,
                        flip = in(reg) u32::from(planes.quant.input.flip),
                        BYTES = const size_of::<[$cell; $nr]>(),
                        tile = out(reg) _,
                        column = out(reg) _,
                        source = out(reg) _,
                        target = out(reg) _,
                    );
                }
            }
        }
    };
}

/// Loads each bracket's registers from its channel, makes them signed, and prefetches a later row.
#[rustfmt::skip]
macro_rules! load_signed {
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

pack_four_tiles!(pack_pair_tiles: Pair, 8, channels: [a "{a}" 0] [b "{b}" 1], chunk: lines!(
    load_signed!(["{a}" 0 1] ["{b}" 2 3]),
    zip_pairs!(".16b" [4 5 = 0 2] [6 7 = 1 3]),
    "st1 {{v4.16b}}, [{target}], {to_pitch}",
    "st1 {{v5.16b}}, [{target}], {to_pitch}",
    "st1 {{v6.16b}}, [{target}], {to_pitch}",
    "st1 {{v7.16b}}, [{target}]",
));

pack_four_tiles!(pack_quad_tiles: Quad, 12, channels: [a "{a}" 0] [b "{b}" 1] [c "{c}" 2] [d "{d}" 3], chunk: lines!(
    load_signed!(["{a}" 0 1 2] ["{b}" 3 4 5] ["{c}" 6 7 8] ["{d}" 9 10 11]),
    zip_pairs!(".16b" [12 13 = 0 3] [14 15 = 1 4] [16 17 = 2 5] [18 19 = 6 9] [20 21 = 7 10] [22 23 = 8 11]),
    zip_pairs!(".8h" [0 1 = 12 18] [2 3 = 13 19] [4 5 = 14 20] [6 7 = 15 21] [8 9 = 16 22] [10 11 = 17 23]),
    "st1 {{v0.16b-v2.16b}}, [{target}], {to_pitch}",
    "st1 {{v3.16b-v5.16b}}, [{target}], {to_pitch}",
    "st1 {{v6.16b-v8.16b}}, [{target}], {to_pitch}",
    "st1 {{v9.16b-v11.16b}}, [{target}]",
));
