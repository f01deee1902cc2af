//! Depthwise kernels, with widening multiplies.

use core::mem::offset_of;

use crate::cpu::Neon;
use crate::kernel::api::depthwise::int8::{
    ByteRows, Channel, FlatKernels, FlatPlanes, Form, Strip,
};

impl FlatKernels for Neon {
    const FORM: Form = Form::Square;

    fn copy(self, rows: ByteRows<'_>) {
        strips(rows);
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        match (planes.filters.form(), planes.filters.steps(), planes.filters.across()) {
            (Form::Square, 3, 1) => k3s1(planes),
            (Form::Square, 3, _) => k3s2(planes),
            (Form::Square, _, 1) => k5s1(planes),
            (Form::Square, ..) => k5s2(planes),
            (Form::Pairs, ..) => pairs(planes),
            (Form::Quads, ..) => unreachable!("filters for the dot product"),
        }
    }
}

/// Two rows a trip. q0 a row, q2 the flip, q3 the fill, q8 the mask.
fn strips(rows: ByteRows<'_>) {
    macro_rules! strip {
        ($load:literal $($mask:literal)?) => {
            concat!($load, ", [{from}], {from_pitch}\nveor q0, q0, q2\n", $($mask,)? "\nvst1.8 {{q0}}, [{to}], {to_pitch}")
        };
        ($strip:ident, $load:literal $(, $mask:literal)?) => {
            neon_asm!(
                "vld1.8 {{q8}}, [{left}]",
                "vdup.8 q2, {source}",
                "vdup.8 q3, {target}",
                "2:",
                "ldr {source}, [{strip}, #{FROM_PLANE}]",
                "ldr {target}, [{strip}, #{TO_PLANE}]",
                "ldr {left}, [{strip}, #{ROWS}]",
                "add {source}, {from}",
                "add {target}, {to}",
                "tst {left}, #1",
                "bne 4f",
                "3:",
                strip!($load $($mask)?),
                "4:",
                strip!($load $($mask)?),
                "subs {left}, {left}, #2",
                "bhi 3b",
                "mov {from}, {source}",
                "mov {to}, {target}",
                "subs {planes}, {planes}, #1",
                "bne 2b",
                strip = in(reg) $strip,
                from = inout(reg) $strip.from => _,
                to = inout(reg) $strip.to => _,
                from_pitch = in(reg) $strip.from_pitches[1],
                to_pitch = in(reg) $strip.to_pitches[1],
                planes = inout(reg) $strip.planes => _,
                left = inout(reg) $strip.mask => _,
                source = inout(reg) u32::from($strip.flip) => _,
                target = inout(reg) u32::from($strip.fill) => _,
                FROM_PLANE = const offset_of!(Strip, from_pitches),
                TO_PLANE = const offset_of!(Strip, to_pitches),
                ROWS = const offset_of!(Strip, rows),
            )
        };
    }
    // SAFETY: the block touches only what a `Strip` promises.
    rows.for_each(2, |strip| unsafe {
        match (strip.step, strip.columns) {
            (1, ..16) => strip!(strip, "vld1.8 {{q0}}", "vbif q0, q3, q8"),
            (1, _) => strip!(strip, "vld1.8 {{q0}}"),
            _ => strip!(strip, "vld2.8 {{q0, q1}}", "vbif q0, q3, q8"),
        }
    });
}

/// The text of one operation in place on each sum.
macro_rules! sums {
    ($op:literal, $with:literal) => {
        concat!(
            ".irp sum, q8, q9, q10, q11, q12, q13, q14, q15\n",
            $op,
            " \\sum, ",
            $with,
            "\n.endr"
        )
    };
}

/// Runs tiles of 32 places. `sums` is the text of a tile's sums, which finds their start in q15.
///
/// q8-q15 sums, q4-q7 products, q2 and q3 inputs, d0-d3 weights. To finish, d0 is the multiplier and
/// q4-q7 the bounds.
macro_rules! tiles {
    ($planes:ident, sums: [$($sums:expr),+ $(,)?]) => {
        // SAFETY: the block touches only what a `FlatPlane` promises. A prefetch cannot fault.
        $planes.for_each_tile(|tile| unsafe { neon_asm!(
            "/* Some tiles leave out {steps} {ROWS_FIT}. */",
            "pld [{a}]",
            "pld [{a}, #64]",
            "vld1.32 {{q15}}, [{channel}]",
            $($sums,)+
            "vldr s0, [{channel}, #{MULTIPLIER}]",
            "vld4.32 {{d8[], d10[], d12[], d14[]}}, [{bounds}]",
            "vld4.32 {{d9[], d11[], d13[], d15[]}}, [{bounds}]",
            "tst {flags}, #{SMALL}",
            "bne 3f",
            "vmov.i32 q1, #0x44000000",
            "vmov.i32 q2, #0xc4000000",
            sums!("vcvt.f32.s32", "\\sum"),
            sums!("vmul.f32", "\\sum, d0[0]"),
            sums!("vmin.f32", "\\sum, q1"),
            sums!("vmax.f32", "\\sum, q2"),
            "b 4f",
            "3:",
            sums!("vsub.f32", "\\sum, q4"),
            sums!("vmul.f32", "\\sum, d0[0]"),
            "4:",
            sums!("vadd.f32", "\\sum, q4"),
            "vuzp.16 q8, q9",
            "vuzp.16 q10, q11",
            "vuzp.16 q12, q13",
            "vuzp.16 q14, q15",
            ".irp sum, q8, q10, q12, q14",
            "vmax.s16 \\sum, \\sum, q5",
            ".endr",
            ".irp sum, q8, q10, q12, q14",
            "vmin.s16 \\sum, \\sum, q6",
            ".endr",
            "vuzp.8 q8, q10",
            "vuzp.8 q12, q14",
            "vadd.i8 q8, q8, q7",
            "vadd.i8 q12, q12, q7",
            ".irp outputs, d16, d17, d24, d25",
            "ldr {a}, [{targets}], #4",
            "add {a}, {output}",
            "vst1.8 {{\\outputs}}, [{a}]",
            ".endr",
            input = in(reg) tile.input,
            offsets = inout(reg) tile.offsets => _,
            steps = inout(reg) tile.steps => _,
            weights = inout(reg) tile.weights => _,
            channel = in(reg) tile.channel,
            flags = in(reg) tile.channel.flags,
            bounds = in(reg) tile.bounds,
            output = in(reg) tile.output,
            targets = inout(reg) tile.targets => _,
            a = inout(reg) tile.ahead => _,
            b = out(reg) _,
            MULTIPLIER = const offset_of!(Channel, multiplier),
            SMALL = const Channel::SMALL,
            ROWS_FIT = const Channel::ROWS_FIT,
        )})
    };
}

/// For the `left` or the `right` 16 places: starts or adds to the products, with the inputs in two
/// registers; or adds the products to the sums, the `first` to the start; or keeps them.
#[rustfmt::skip]
macro_rules! half {
    (left $($rest:tt)+) => { half!([4 5: 8 9 10 11] $($rest)+) };
    (right $($rest:tt)+) => { half!([6 7: 12 13 14 15] $($rest)+) };
    ([$low:tt $high:tt: $($sum:tt)+] $op:literal $a:tt $b:tt, $weight:tt) => { concat!(
        $op, ".s8 q", $low, ", d", $a, ", d", $weight, "\n",
        $op, ".s8 q", $high, ", d", $b, ", d", $weight, "\n",
    ) };
    ([4 5: $($sum:tt)+] $how:ident) => { half!($how $($sum)+: 8 9 10 11) };
    ([6 7: $($sum:tt)+] $how:ident) => { half!($how $($sum)+: 12 13 14 15) };
    (first $($sum:literal)+: $($products:tt)+) => { concat!($("vaddw.s16 q", $sum, ", q15, d", $products, "\n",)+) };
    (add $($sum:literal)+: $($products:tt)+) => { concat!($("vaddw.s16 q", $sum, ", q", $sum, ", d", $products, "\n",)+) };
    (keep $($rest:tt)+) => { "" };
}

/// One tap at stride 1, whose inputs are at `$address`, and what then becomes of the products.
#[rustfmt::skip]
macro_rules! tap {
    ($address:literal $op:literal $weight:tt $then:ident) => { concat!(
        "vld1.8 {{q2, q3}}, ", $address, "\n",
        half!(left $op 4 5, $weight), half!(right $op 6 7, $weight), half!(left $then), half!(right $then),
    ) };
}

/// The two taps of a step.
#[rustfmt::skip]
macro_rules! pair {
    ($then:ident) => { concat!(
        "ldr {a}, [{offsets}], #4
         ldr {b}, [{offsets}], #4
         vld2.8 {{d0[], d1[]}}, [{weights}]!
         add {a}, {input}
         add {b}, {input}
         subs {steps}, {steps}, #1\n",
        tap!("[{a}]" "vmull" 0 keep),
        tap!("[{b}]" "vmlal" 1 $then),
    ) };
}

/// Any kernel, two taps a trip.
fn pairs(planes: FlatPlanes<'_>) {
    tiles!(planes, sums: [pair!(first), "beq 5f", "2:", pair!(add), "bne 2b", "5:"]);
}

/// One row of a square kernel at a stride: each tap's operation, and what then becomes of the products.
#[rustfmt::skip]
macro_rules! row {
    ($across:tt row 0 $taps:tt) => { concat!("mov {a}, {input}\nmov {b}, #1\n", row!($across $taps)) };
    ($across:tt row $row:tt $taps:tt) => {
        concat!("ldr {a}, [{offsets}, #4 * ", $row, "]\nadd {a}, {input}\n", row!($across $taps))
    };
    (1 [$a:literal $p:ident, $b:literal $q:ident, $c:literal $r:ident $(, $d:literal $s:ident, $e:literal $t:ident)?]) => { concat!(
        "vld3.8 {{d0[], d1[], d2[]}}, [{weights}]!\n",
        tap!("[{a}], {b}" $a 0 $p), tap!("[{a}], {b}" $b 1 $q), tap!("[{a}], {b}" $c 2 $r),
        $("vld2.8 {{d0[], d1[]}}, [{weights}]!\n", tap!("[{a}], {b}" $d 0 $s), tap!("[{a}]" $e 1 $t),)?
    ) };
    (2 [$a:literal $p:ident, $b:literal $q:ident, $c:literal $r:ident]) => { concat!(
        "vld3.8 {{d0[], d1[], d2[]}}, [{weights}]!\nadd {b}, {a}, #2\n",
        row!(apart "{a}" $a 0 $p, $b 1 $q), row!(apart "{b}" $c 2 $r),
    ) };
    (2 [$a:literal $p:ident, $b:literal $q:ident, $c:literal $r:ident, $d:literal $s:ident, $e:literal $t:ident]) => { concat!(
        "vld4.8 {{d0[], d1[], d2[], d3[]}}, [{weights}]!\nadd {b}, {a}, #2\n",
        row!(apart "{a}" $a 0 $p, $b 1 $q), row!(apart "{b}" $c 2 $r, $d 3 $s),
        "vld1.8 {{d0[]}}, [{weights}]!\nsub {a}, {a}, #60\n",
        row!(apart "{a}" $e 0 $t),
    ) };
    // A tap on the even bytes from an address, and maybe one on the odd bytes.
    (apart $($taps:tt)+) => { concat!(row!(left $($taps)+), row!(right $($taps)+)) };
    ($half:ident $at:literal $a:literal $even:tt $p:ident $(, $b:literal $odd:tt $q:ident)?) => { concat!(
        "vld2.8 {{q2, q3}}, [", $at, "]!\n",
        half!($half $a 4 5, $even), half!($half $p), $(half!($half $b 6 7, $odd), half!($half $q),)?
    ) };
}

/// 3x3, unrolled. Where the weights allow, a whole row is added in 16 bits.
macro_rules! nine {
    ($name:ident, across: $across:tt) => {
        fn $name(planes: FlatPlanes<'_>) {
            tiles!(planes, sums: [
                "tst {flags}, #{ROWS_FIT}",
                "bne 2f",
                row!($across row 0 ["vmull" keep, "vmlal" first, "vmull" keep]),
                row!($across row 1 ["vmlal" add, "vmull" keep, "vmlal" add]),
                row!($across row 2 ["vmull" keep, "vmlal" add, "vmull" add]),
                "b 5f",
                "2:",
                row!($across row 0 ["vmull" keep, "vmlal" keep, "vmlal" first]),
                row!($across row 1 ["vmull" keep, "vmlal" keep, "vmlal" add]),
                row!($across row 2 ["vmull" keep, "vmlal" keep, "vmlal" add]),
                "5:",
            ]);
        }
    };
}

nine!(k3s1, across: 1);
nine!(k3s2, across: 2);

/// 5x5, unrolled.
macro_rules! twenty_five {
    ($name:ident, across: $across:tt) => {
        fn $name(planes: FlatPlanes<'_>) {
            tiles!(planes, sums: [
                row!($across row 0 ["vmull" keep, "vmlal" first, "vmull" keep, "vmlal" add, "vmull" keep]),
                row!($across row 1 ["vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add]),
                row!($across row 2 ["vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep]),
                row!($across row 3 ["vmlal" add, "vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add]),
                row!($across row 4 ["vmull" keep, "vmlal" add, "vmull" keep, "vmlal" add, "vmull" add]),
            ]);
        }
    };
}

twenty_five!(k5s1, across: 1);
twenty_five!(k5s2, across: 2);
