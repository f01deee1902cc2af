//! The aarch64 spelling of the kernels in `kernel/neon`, unrolled over four vectors.
//!
//! | Name | `x` | `r` | `m` | `t` | `next`, `a` | `c0` to `c7` | `c8` to `c11`, `b` |
//! |---|---|---|---|---|---|---|---|
//! | Registers | v0-v3 | v4-v7 | v16-v19 | v20-v23 | v8-v11 | v24-v31 | v12-v15 |
//!
//! Scalar constants of f16 are in v15, because a multiply by an f16 lane can name only v0 to v15.

impl crate::cpu::Neon {
    /// The vectors that one iteration of such a kernel processes.
    pub(in crate::kernel) const UNROLL: usize = 4;
}

/// The number of the register that has this name in this slot.
#[rustfmt::skip]
macro_rules! slot_number {
    (x 0) => { 0 };  (x 1) => { 1 };  (x 2) => { 2 };  (x 3) => { 3 };
    (r 0) => { 4 };  (r 1) => { 5 };  (r 2) => { 6 };  (r 3) => { 7 };
    (m 0) => { 16 }; (m 1) => { 17 }; (m 2) => { 18 }; (m 3) => { 19 };
    (t 0) => { 20 }; (t 1) => { 21 }; (t 2) => { 22 }; (t 3) => { 23 };
    (next 0) => { 8 }; (next 1) => { 9 }; (next 2) => { 10 }; (next 3) => { 11 };
    (a 0) => { 8 }; (a 1) => { 9 }; (a 2) => { 10 }; (a 3) => { 11 };
    (b 0) => { 12 }; (b 1) => { 13 }; (b 2) => { 14 }; (b 3) => { 15 };
    (c_slot 0) => { 24 }; (c_slot 1) => { 25 }; (c_slot 2) => { 26 }; (c_slot 3) => { 27 };
    (c0 $_:tt) => { 24 }; (c1 $_:tt) => { 25 }; (c2 $_:tt) => { 26 }; (c3 $_:tt) => { 27 };
    (c4 $_:tt) => { 28 }; (c5 $_:tt) => { 29 }; (c6 $_:tt) => { 30 }; (c7 $_:tt) => { 31 };
    (c8 $_:tt) => { 12 }; (c9 $_:tt) => { 13 }; (c10 $_:tt) => { 14 }; (c11 $_:tt) => { 15 };
}

/// An operand on elements of type `$T`: a whole vector, or one scalar constant.
#[rustfmt::skip]
macro_rules! slot_operand {
    (f16 [slot] $slot:tt) => { concat!("v15.h[", $slot, "]") };
    (f32 [slot] $slot:tt) => { concat!("v24.s[", $slot, "]") };
    (f16 [$lane:tt] $_:tt) => { concat!("v15.h[", $lane, "]") };
    (f32 [4] $_:tt) => { "v25.s[0]" }; (f32 [5] $_:tt) => { "v25.s[1]" }; (f32 [6] $_:tt) => { "v25.s[2]" };
    (f32 [7] $_:tt) => { "v25.s[3]" }; (f32 [8] $_:tt) => { "v26.s[0]" };
    (f32 [$lane:tt] $_:tt) => { concat!("v24.s[", $lane, "]") };
    ($T:ident $name:ident $slot:tt) => { concat!("v", slot_number!($name $slot), arrangement!($T)) };
}

/// The instructions of one operation in slot `$i`. `kernel/neon/mod.rs` lists the operations.
#[rustfmt::skip]
macro_rules! vector_op {
    ($T:ident $i:tt (negative $to:tt, $a:tt)) => {
        concat!("fcmlt ", slot_operand!($T $to $i), ", ", slot_operand!($T $a $i), ", #0.0\n")
    };
    ($T:ident $i:tt (is_zero $to:tt, $a:tt)) => {
        concat!("fcmeq ", slot_operand!($T $to $i), ", ", slot_operand!($T $a $i), ", #0.0\n")
    };
    ($T:ident $i:tt (greater_i8 $to:tt $(, $a:tt)+)) => {
        concat!("cmgt ", slot_operand!(u8 $to $i), $(", ", slot_operand!(u8 $a $i),)+ "\n")
    };
    ($T:ident $i:tt (select $to:tt $(, $a:tt)+)) => {
        concat!("bsl ", slot_operand!(u8 $to $i), $(", ", slot_operand!(u8 $a $i),)+ "\n")
    };
    ($T:ident $i:tt (insert $to:tt $(, $a:tt)+)) => {
        concat!("bit ", slot_operand!(u8 $to $i), $(", ", slot_operand!(u8 $a $i),)+ "\n")
    };
    ($T:ident $i:tt (copy $to:tt, $a:tt)) => {
        concat!("mov ", slot_operand!(u8 $to $i), ", ", slot_operand!(u8 $a $i), "\n")
    };
    ($T:ident $i:tt (zero $to:tt)) => { concat!("movi ", slot_operand!(u8 $to $i), ", #0\n") };
    ($T:ident $i:tt (splat $to:tt, $a:tt)) => {
        concat!("dup ", slot_operand!($T $to $i), ", ", slot_operand!($T $a $i), "\n")
    };
    ($T:ident $i:tt (splat_byte $to:tt, $operand:ident)) => {
        concat!("dup ", slot_operand!(u8 $to $i), ", {", stringify!($operand), ":w}\n")
    };
    (f32 $i:tt (to_exponent $to:tt, $a:tt)) => {
        concat!("shl ", slot_operand!(f32 $to $i), ", ", slot_operand!(f32 $a $i), ", #23\n")
    };
    ($T:ident $i:tt (lookup)) => {
        concat!("tbx ", slot_operand!(u8 r $i), ", {{", slot_operand!(u8 x $i), "}}, v24.16b\n")
    };
    ($T:ident $i:tt (shuffle $to:tt, $a:tt, $by:tt)) => {
        concat!("tbl ", slot_operand!(u8 $to $i), ", {{", slot_operand!(u8 $a $i), "}}, ", slot_operand!(u8 $by $i), "\n")
    };

    ($T:ident $i:tt (load $to:tt, $at:tt)) => {
        concat!("ld1 {{", slot_operand!($T $to $i), "}}, [", $at, "], #16\n")
    };
    ($T:ident $i:tt (load $to:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{", slot_operand!($T $to $i), "}}, [", $at, "], ", $by, "\n")
    };
    ($T:ident $i:tt (load_bytes $to:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{", slot_operand!(u8 $to $i), "}}, [", $at, "], ", $by, "\n")
    };
    (f32 $i:tt (load_splat $to:tt, $at:tt)) => { concat!("ld1r {{", slot_operand!(f32 $to $i), "}}, [", $at, "], #4\n") };
    (f16 $i:tt (load_splat $to:tt, $at:tt)) => { concat!("ld1r {{", slot_operand!(f16 $to $i), "}}, [", $at, "], #2\n") };
    (f32 $i:tt (load_lane $lane:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{v", slot_number!(t $i), ".s}}[", $lane, "], [", $at, "], ", $by, "\n")
    };
    (f16 $i:tt (load_lane $lane:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{v", slot_number!(t $i), ".h}}[", $lane, "], [", $at, "], ", $by, "\n")
    };

    ($T:ident $i:tt (store $a:tt, $at:tt)) => {
        concat!("st1 {{", slot_operand!($T $a $i), "}}, [", $at, "], #16\n")
    };
    ($T:ident $i:tt (store $a:tt, $at:tt, $by:tt)) => {
        concat!("st1 {{", slot_operand!($T $a $i), "}}, [", $at, "], ", $by, "\n")
    };
    (f32 $i:tt (store_4_lanes $at:tt, $by:tt)) => { concat!("st1 {{v", slot_number!(t $i), ".4s}}, [", $at, "], ", $by, "\n") };
    (f16 $i:tt (store_4_lanes $at:tt, $by:tt)) => { concat!("st1 {{v", slot_number!(t $i), ".4h}}, [", $at, "], ", $by, "\n") };
    (f32 $i:tt (narrow_to f32)) => { "" };
    (f32 $i:tt (narrow_to f16)) => { concat!("fcvtn v", slot_number!(t $i), ".4h, v", slot_number!(t $i), ".4s\n") };
    (f32 $i:tt (store_narrowed f32, $at:tt)) => { concat!("st1 {{v", slot_number!(t $i), ".4s}}, [", $at, "], #16\n") };
    (f32 $i:tt (store_narrowed f16, $at:tt)) => { concat!("st1 {{v", slot_number!(t $i), ".4h}}, [", $at, "], #8\n") };
    ($T:ident $i:tt (store_zipped $even:tt, $odd:tt, $($at:tt),+)) => {
        concat!(
            "zip1 ", slot_operand!($T x $i), ", ", slot_operand!($T $even $i), ", ", slot_operand!($T $odd $i), "\n",
            "zip2 ", slot_operand!($T r $i), ", ", slot_operand!($T $even $i), ", ", slot_operand!($T $odd $i), "\n",
            $("stp q", slot_number!(x $i), ", q", slot_number!(r $i), ", [", $at, "], #32\n",)+
        )
    };
    (f32 $i:tt (deinterleave 2 $T:ident)) => {
        concat!(
            "ld2 {{v0", arrangement!($T), ", v1", arrangement!($T), "}}, [{pixels}], #32\n",
            "str q0, [{a}], #16\n str q1, [{b}], #16\n",
        )
    };
    (f32 $i:tt (deinterleave 3 $T:ident)) => {
        concat!(
            "ld3 {{v0", arrangement!($T), "-v2", arrangement!($T), "}}, [{pixels}], #48\n",
            "str q0, [{a}], #16\n str q1, [{b}], #16\n str q2, [{c}], #16\n",
        )
    };
    (f32 $i:tt (deinterleave 4 $T:ident)) => {
        concat!(
            "ld4 {{v0", arrangement!($T), "-v3", arrangement!($T), "}}, [{pixels}], #64\n",
            "str q0, [{a}], #16\n str q1, [{b}], #16\n str q2, [{c}], #16\n str q3, [{d}], #16\n",
        )
    };

    ($T:ident $i:tt ($arithmetic:ident $to:tt $(, $a:tt)+)) => {
        concat!("f", stringify!($arithmetic), " ", slot_operand!($T $to $i), $(", ", slot_operand!($T $a $i),)+ "\n")
    };
}

/// Each operation in all slots, before the next operation.
macro_rules! unrolled {
    ($T:ident, $($op:tt),+ $(,)?) => {
        concat!($(
            vector_op!($T 0 $op), vector_op!($T 1 $op), vector_op!($T 2 $op), vector_op!($T 3 $op),
        )+)
    };
}

/// The operations in the first `{count}` slots, which are one to three. The label 5 must follow.
macro_rules! unrolled_remainder {
    ($T:ident, $($op:tt),+) => {
        concat!(
            "cmp {count}, #2\n blo 4f\n beq 8f\n",
            $(vector_op!($T 0 $op), vector_op!($T 1 $op), vector_op!($T 2 $op),)+
            "b 5f\n 8:\n",
            $(vector_op!($T 0 $op), vector_op!($T 1 $op),)+
            "b 5f\n 4:\n",
            $(vector_op!($T 0 $op),)+
        )
    };
}

/// Divides `t` by `m` in all slots, as `arith::fraction` does.
macro_rules! unrolled_fraction {
    () => {
        unrolled!(f32, (div t, t, m))
    };
}

/// Loads scalar constants: two, or one for each slot.
#[rustfmt::skip]
macro_rules! load_scalar_constants {
    (f32, 2) => { "ldr d24, [{constants}]\n" };
    (f16, 2) => { "ldr s15, [{constants}]\n" };
    (f32, per_slot) => { "ldr q24, [{constants}]\n" };
    (f16, per_slot) => { "ldr d15, [{constants}]\n" };
}

/// Loads so many vector constants, from `c0` on.
#[rustfmt::skip]
macro_rules! load_vector_constants {
    (1) => { "ldr q24, [{constants}]\n" };
    (4) => { "ld1 {{v24.4s-v27.4s}}, [{constants}]\n" };
    (8) => {
        "ld1 {{v24.4s-v27.4s}}, [{constants}]
         ldp q28, q29, [{constants}, #64]
         ldp q30, q31, [{constants}, #96]\n"
    };
}

/// Updates each tile of a `TileRun` in place. `$body` finds the tile in `x` and leaves the result in `t`.
macro_rules! map_asm {
    ($T:ident, $run:ident, $setup:expr, $body:expr, $($operands:tt)+) => {
        neon_asm!(
            arch_extension!($T),
            "ldr q0, [{p0}]", "ldr q1, [{p1}]", "ldr q2, [{p2}]", "ldr q3, [{p3}]",
            $setup,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "csel {next}, {next}, {last}, lo",
            $body,
            "ldr q0, [{p0}, {next}]", "ldr q1, [{p1}, {next}]", "ldr q2, [{p2}, {next}]", "ldr q3, [{p3}, {next}]",
            "cmp {at}, {last}",
            "str q20, [{p0}, {at}]", "str q21, [{p1}, {at}]", "str q22, [{p2}, {at}]", "str q23, [{p3}, {at}]",
            "mov {at}, {next}",
            "b.ne 2b",
            p0 = in(reg) $run.first,
            p1 = in(reg) $run.first.wrapping_byte_add($run.gap),
            p2 = in(reg) $run.first.wrapping_byte_add(2 * $run.gap),
            p3 = in(reg) $run.first.wrapping_byte_add(3 * $run.gap),
            step = in(reg) $run.step,
            last = in(reg) $run.last,
            $($operands)+
            at = inout(reg) 0usize => _,
            next = out(reg) _,
        )
    };
}

/// `map_asm!` whose `$body` computes in f32 whatever is stored, so a vector has four elements.
///
/// A tile of f16 is widened one iteration early, into `next`. Otherwise the conversion would wait for the
/// pipe that the previous tile's divisions hold.
macro_rules! map_in_f32_asm {
    (f32, $($arguments:tt)+) => {
        map_asm!(f32, $($arguments)+)
    };
    (f16, $run:ident, $setup:expr, $body:expr, $($operands:tt)+) => {
        neon_asm!(
            "ldr d8, [{p0}]", "ldr d9, [{p1}]", "ldr d10, [{p2}]", "ldr d11, [{p3}]",
            "fcvtl v8.4s, v8.4h", "fcvtl v9.4s, v9.4h", "fcvtl v10.4s, v10.4h", "fcvtl v11.4s, v11.4h",
            $setup,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "csel {next}, {next}, {last}, lo",
            unrolled!(f32, (copy x, next)),
            "ldr d8, [{p0}, {next}]", "ldr d9, [{p1}, {next}]", "ldr d10, [{p2}, {next}]", "ldr d11, [{p3}, {next}]",
            "fcvtl v8.4s, v8.4h", "fcvtl v9.4s, v9.4h", "fcvtl v10.4s, v10.4h", "fcvtl v11.4s, v11.4h",
            $body,
            unrolled!(f32, (narrow_to f16)),
            "cmp {at}, {last}",
            "str d20, [{p0}, {at}]", "str d21, [{p1}, {at}]", "str d22, [{p2}, {at}]", "str d23, [{p3}, {at}]",
            "mov {at}, {next}",
            "b.ne 2b",
            p0 = in(reg) $run.first,
            p1 = in(reg) $run.first.wrapping_byte_add($run.gap),
            p2 = in(reg) $run.first.wrapping_byte_add(2 * $run.gap),
            p3 = in(reg) $run.first.wrapping_byte_add(3 * $run.gap),
            step = in(reg) $run.step,
            last = in(reg) $run.last,
            $($operands)+
            at = inout(reg) 0usize => _,
            next = out(reg) _,
        )
    };
}

/// Loads neighbouring vectors of f32 into the slots of a name. A last operand advances the pointer.
#[rustfmt::skip]
macro_rules! load_slots {
    ($name:tt, $at:tt $(, $by:tt)?) => {
        concat!("ld1 {{", slot_operand!(f32 $name 0), "-", slot_operand!(f32 $name 3), "}}, [", $at, "]", $(", ", $by)?)
    };
}

/// The reverse of `load_slots!`.
#[rustfmt::skip]
macro_rules! store_slots {
    ($name:tt, $at:tt, $by:tt) => {
        concat!("st1 {{", slot_operand!(f32 $name 0), "-", slot_operand!(f32 $name 3), "}}, [", $at, "], ", $by)
    };
}

/// Fills `c0` and `c1` with one f32 each, and advances both pointers.
#[rustfmt::skip]
macro_rules! load_splat_pair {
    ($first:tt, $second:tt, $by:tt) => {
        concat!("ld1r {{v24.4s}}, [", $first, "], ", $by, "\n ld1r {{v25.4s}}, [", $second, "], ", $by)
    };
}

/// Prefetches `{AHEAD}` bytes after a pointer, for a load or a store.
#[rustfmt::skip]
macro_rules! prefetch_ahead {
    (load, $at:tt) => { concat!("prfm pldl1keep, [", $at, ", #{AHEAD}]") };
    (store, $at:tt) => { concat!("prfm pstl1keep, [", $at, ", #{AHEAD}]") };
}
