//! The armv7 spelling of the kernels in `kernel/neon`, unrolled over two vectors. It has only f32.
//!
//! | Name | `x` | `r` | `m` | `t` | `a` | `b` | `c0` to `c7` |
//! |---|---|---|---|---|---|---|---|
//! | Registers | q8-q9 | q10-q11 | q12-q13 | q14-q15 | q4-q5 | q6-q7 | q0-q7 |
//!
//! `aarch64/unroll.rs` documents the macros that both have.

impl crate::cpu::Neon {
    /// The vectors that one iteration of such a kernel processes.
    pub(in crate::kernel) const UNROLL: usize = 2;
}

/// The directive that a block on this element needs. `neon_asm!` has already enabled NEON.
#[rustfmt::skip]
macro_rules! arch_extension {
    (f32) => { "" };
}

#[rustfmt::skip]
macro_rules! slot_operand {
    (x 0) => { "q8" };  (x 1) => { "q9" };  (r 0) => { "q10" }; (r 1) => { "q11" };
    (m 0) => { "q12" }; (m 1) => { "q13" }; (t 0) => { "q14" }; (t 1) => { "q15" };
    (a 0) => { "q4" };  (a 1) => { "q5" };  (b 0) => { "q6" };  (b 1) => { "q7" };
    (c_slot 0) => { "q0" }; (c_slot 1) => { "q1" };
    (c0 $_:tt) => { "q0" }; (c1 $_:tt) => { "q1" }; (c2 $_:tt) => { "q2" }; (c3 $_:tt) => { "q3" };
    (c4 $_:tt) => { "q4" }; (c5 $_:tt) => { "q5" }; (c6 $_:tt) => { "q6" }; (c7 $_:tt) => { "q7" };
    ([slot] $slot:tt) => { concat!("d0[", $slot, "]") };
    ([0] $_:tt) => { "d0[0]" }; ([1] $_:tt) => { "d0[1]" }; ([2] $_:tt) => { "d1[0]" };
    ([3] $_:tt) => { "d1[1]" }; ([4] $_:tt) => { "d2[0]" }; ([5] $_:tt) => { "d2[1]" };
    ([6] $_:tt) => { "d3[0]" }; ([7] $_:tt) => { "d3[1]" }; ([8] $_:tt) => { "d4[0]" };
    ($immediate:literal $_:tt) => { $immediate };
}

/// One lane of `t`, by its slot and its number.
#[rustfmt::skip]
macro_rules! slot_lane {
    (0 0) => { "d28[0]" }; (0 1) => { "d28[1]" }; (0 2) => { "d29[0]" }; (0 3) => { "d29[1]" };
    (1 0) => { "d30[0]" }; (1 1) => { "d30[1]" }; (1 2) => { "d31[0]" }; (1 3) => { "d31[1]" };
}

#[rustfmt::skip]
macro_rules! vector_op {
    (f32 $i:tt (negative $to:tt, $a:tt)) => { concat!("vclt.f32 ", slot_operand!($to $i), ", ", slot_operand!($a $i), ", #0\n") };
    (f32 $i:tt (is_zero $to:tt, $a:tt)) => { concat!("vceq.f32 ", slot_operand!($to $i), ", ", slot_operand!($a $i), ", #0\n") };
    (f32 $i:tt (greater_i8 $to:tt $(, $a:tt)+)) => { concat!("vcgt.s8 ", slot_operand!($to $i), $(", ", slot_operand!($a $i),)+ "\n") };
    (f32 $i:tt (select $to:tt $(, $a:tt)+)) => { concat!("vbsl ", slot_operand!($to $i), $(", ", slot_operand!($a $i),)+ "\n") };
    (f32 $i:tt (insert $to:tt $(, $a:tt)+)) => { concat!("vbit ", slot_operand!($to $i), $(", ", slot_operand!($a $i),)+ "\n") };
    (f32 $i:tt (copy $to:tt, $a:tt)) => { concat!("vmov ", slot_operand!($to $i), ", ", slot_operand!($a $i), "\n") };
    (f32 $i:tt (zero $to:tt)) => { concat!("vmov.i32 ", slot_operand!($to $i), ", #0\n") };
    (f32 $i:tt (splat $to:tt, $a:tt)) => { concat!("vdup.32 ", slot_operand!($to $i), ", ", slot_operand!($a $i), "\n") };
    (f32 $i:tt (splat_byte $to:tt, $operand:ident)) => { concat!("vdup.8 ", slot_operand!($to $i), ", {", stringify!($operand), "}\n") };
    (f32 $i:tt (to_exponent $to:tt, $a:tt)) => { concat!("vshl.i32 ", slot_operand!($to $i), ", ", slot_operand!($a $i), ", #23\n") };
    (f32 0 (lookup)) => { "vtbx.8 d20, {{d16, d17}}, d0\n vtbx.8 d21, {{d16, d17}}, d1\n" };
    (f32 1 (lookup)) => { "vtbx.8 d22, {{d18, d19}}, d0\n vtbx.8 d23, {{d18, d19}}, d1\n" };

    (f32 $i:tt (load $to:tt, $at:tt)) => { concat!("vld1.32 {{", slot_operand!($to $i), "}}, [", $at, "]!\n") };
    (f32 $i:tt (load $to:tt, $at:tt, $by:tt)) => { concat!("vld1.32 {{", slot_operand!($to $i), "}}, [", $at, "], ", $by, "\n") };
    (f32 $i:tt (load_bytes $to:tt, $at:tt, $by:tt)) => { concat!("vld1.8 {{", slot_operand!($to $i), "}}, [", $at, "], ", $by, "\n") };
    (f32 $i:tt (load_splat c4, $at:tt)) => { concat!("vld1.32 {{d8[], d9[]}}, [", $at, "]!\n") };
    (f32 $i:tt (load_splat c5, $at:tt)) => { concat!("vld1.32 {{d10[], d11[]}}, [", $at, "]!\n") };
    (f32 $i:tt (load_lane $lane:tt, $at:tt, $by:tt)) => { concat!("vld1.32 {{", slot_lane!($i $lane), "}}, [", $at, "], ", $by, "\n") };

    (f32 $i:tt (store $a:tt, $at:tt)) => { concat!("vst1.32 {{", slot_operand!($a $i), "}}, [", $at, "]!\n") };
    (f32 $i:tt (store $a:tt, $at:tt, $by:tt)) => { concat!("vst1.32 {{", slot_operand!($a $i), "}}, [", $at, "], ", $by, "\n") };
    (f32 $i:tt (store_4_lanes $at:tt, $by:tt)) => { concat!("vst1.32 {{", slot_operand!(t $i), "}}, [", $at, "], ", $by, "\n") };
    (f32 $i:tt (narrow_to f32)) => { "" };
    (f32 $i:tt (store_narrowed f32, $at:tt)) => { concat!("vst1.32 {{", slot_operand!(t $i), "}}, [", $at, "]!\n") };
    (f32 $i:tt (store_zipped $even:tt, $odd:tt, $($at:tt),+)) => {
        concat!(
            "vmov ", slot_operand!(x $i), ", ", slot_operand!($even $i), "\n",
            "vzip.32 ", slot_operand!(x $i), ", ", slot_operand!($odd $i), "\n",
            $(
                "vst1.32 {{", slot_operand!(x $i), "}}, [", $at, "]!\n",
                "vst1.32 {{", slot_operand!($odd $i), "}}, [", $at, "]!\n",
            )+
        )
    };
    (f32 $i:tt (deinterleave 2 $T:ident)) => {
        concat!(
            "vld2", size_suffix!($T), " {{d0-d3}}, [{pixels}]!\n",
            store_planes!($T, q0 a, q1 b),
        )
    };
    (f32 $i:tt (deinterleave 3 $T:ident)) => {
        concat!(
            "vld3", size_suffix!($T), " {{d0, d2, d4}}, [{pixels}]!\n",
            "vld3", size_suffix!($T), " {{d1, d3, d5}}, [{pixels}]!\n",
            store_planes!($T, q0 a, q1 b, q2 c),
        )
    };
    (f32 $i:tt (deinterleave 4 $T:ident)) => {
        concat!(
            "vld4", size_suffix!($T), " {{d0, d2, d4, d6}}, [{pixels}]!\n",
            "vld4", size_suffix!($T), " {{d1, d3, d5, d7}}, [{pixels}]!\n",
            store_planes!($T, q0 a, q1 b, q2 c, q3 d),
        )
    };

    (f32 $i:tt ($arithmetic:ident $to:tt $(, $a:tt)+)) => {
        concat!("v", stringify!($arithmetic), ".f32 ", slot_operand!($to $i), $(", ", slot_operand!($a $i),)+ "\n")
    };
}

/// Stores each register through its operand, and advances that.
#[rustfmt::skip]
macro_rules! store_planes {
    ($T:ident, $($q:ident $plane:ident),+) => {
        concat!($("vst1", size_suffix!($T), " {{", stringify!($q), "}}, [{", stringify!($plane), "}]!\n",)+)
    };
}

macro_rules! unrolled {
    (f32, $($op:tt),+ $(,)?) => {
        concat!($(vector_op!(f32 0 $op), vector_op!(f32 1 $op),)+)
    };
}

macro_rules! unrolled_remainder {
    (f32, $($op:tt),+) => {
        concat!($(vector_op!(f32 0 $op),)+)
    };
}

/// NEON has no division here, so this refines a reciprocal estimate. It overwrites `r` and `m`.
macro_rules! unrolled_fraction {
    () => {
        unrolled!(
            f32,
            (recpe r, m),
            (mul t, t, r),
            (recps m, m, r),
            (mov r, "#1.0"),
            (mul t, t, m),
            (sub m, m, r),
            (mul m, m, m),
            (mla t, t, m),
            (min t, t, r),
        )
    };
}

#[rustfmt::skip]
macro_rules! load_scalar_constants {
    (f32, 2) => { "vld1.32 {{d0}}, [{constants}]\n" };
    (f32, per_slot) => { "vld1.32 {{d0}}, [{constants}]\n" };
}

#[rustfmt::skip]
macro_rules! load_vector_constants {
    (1) => { "vld1.32 {{d0-d1}}, [{constants}]\n" };
    (4) => { "vldm {constants}, {{d0-d7}}\n" };
    (8) => { "vldm {constants}, {{d0-d15}}\n" };
}

macro_rules! map_asm {
    (f32, $run:ident, $setup:expr, $body:expr, $($operands:tt)+) => {
        neon_asm!(
            "add {second}, {at}, {gap}",
            "vld1.32 {{d16-d17}}, [{at}]",
            "vld1.32 {{d18-d19}}, [{second}]",
            $setup,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "it hi",
            "movhi {next}, {last}",
            "add {second}, {next}, {gap}",
            $body,
            "vld1.32 {{d16-d17}}, [{next}]",
            "vld1.32 {{d18-d19}}, [{second}]",
            "cmp {at}, {last}",
            "vst1.32 {{d28-d29}}, [{at}], {gap}",
            "vst1.32 {{d30-d31}}, [{at}]",
            "mov {at}, {next}",
            "bne 2b",
            at = inout(reg) $run.first => _,
            gap = in(reg) $run.gap,
            step = in(reg) $run.step,
            last = in(reg) $run.first.wrapping_byte_add($run.last),
            $($operands)+
            next = out(reg) _,
            second = out(reg) _,
        )
    };
}

macro_rules! map_in_f32_asm {
    (f32, $($arguments:tt)+) => {
        map_asm!(f32, $($arguments)+)
    };
}

#[rustfmt::skip]
macro_rules! load_slots {
    ($name:tt, $at:tt $(, $by:tt)?) => {
        concat!("vld1.32 {{", slot_operand!($name 0), ", ", slot_operand!($name 1), "}}, [", $at, "]", $(", ", $by)?)
    };
}

#[rustfmt::skip]
macro_rules! store_slots {
    ($name:tt, $at:tt, $by:tt) => {
        concat!("vst1.32 {{", slot_operand!($name 0), ", ", slot_operand!($name 1), "}}, [", $at, "], ", $by)
    };
}

#[rustfmt::skip]
macro_rules! load_splat_pair {
    ($first:tt, $second:tt, $by:tt) => {
        concat!("vld1.32 {{d0[], d1[]}}, [", $first, "], ", $by, "\n vld1.32 {{d2[], d3[]}}, [", $second, "], ", $by)
    };
}

#[rustfmt::skip]
macro_rules! prefetch_ahead {
    ($_:tt, $at:tt) => { concat!("pld [", $at, ", #{AHEAD}]") };
}
