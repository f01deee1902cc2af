//! The loops of kernels whose output does not overlap their input.

/// A loop that applies the operations to `{count}` vectors. Their loads and stores advance the pointers.
macro_rules! stream_loop {
    ($T:ident, $($op:tt),+) => {
        concat!(
            "subs {count}, {count}, #{UNROLL}\n",
            "blo 3f\n",
            "2:\n",
            unrolled!($T, $($op),+),
            "subs {count}, {count}, #{UNROLL}\n",
            "bhs 2b\n",
            "3:\n",
            "adds {count}, {count}, #{UNROLL}\n",
            "beq 5f\n",
            unrolled_remainder!($T, $($op),+),
            "5:",
        )
    };
}

/// A block that runs `$setup`, and then applies the operations to `$count` vectors.
macro_rules! stream_asm {
    ($T:ident, $count:expr, $setup:expr, [$($op:tt),+ $(,)?], $($operands:tt)+) => {
        neon_asm!(
            arch_extension!($T),
            $setup,
            stream_loop!($T, $($op),+),
            count = inout(reg) $count => _,
            UNROLL = const $crate::cpu::Neon::UNROLL,
            $($operands)+
        )
    };
}

/// A block that applies the operations to each vector of `$rows` rows of `$len` elements. There is at least
/// one row, of at least one vector. Each makes two output rows of `$pitch` bytes, from `$to` on, which the
/// operations store through `{upper}` and `{lower}`.
///
/// A row's last vector overlaps the one before by `{back}` bytes of input. `$back` rewinds every pointer
/// for it.
macro_rules! stream_row_pairs_asm {
    (
        $T:ident, [$rows:expr, $len:expr], ($to:expr, $pitch:expr), $setup:expr,
        [$($op:tt),+ $(,)?], back: [$($back:literal),+ $(,)?], $($operands:tt)+
    ) => {
        neon_asm!(
            arch_extension!($T),
            $setup,
            "6:",
            "mov {count}, {vectors}",
            "add {lower}, {upper}, {pitch}",
            stream_loop!($T, $($op),+),
            "cmp {back}, #0",
            "beq 7f",
            $($back,)+
            $(vector_op!($T 0 $op),)+
            "7:",
            "mov {upper}, {lower}",
            "subs {rows}, {rows}, #1",
            "bne 6b",
            upper = inout(reg) $to => _,
            lower = out(reg) _,
            pitch = in(reg) $pitch,
            rows = inout(reg) $rows => _,
            vectors = in(reg) $len / lanes::<$T>(),
            back = in(reg) ($len * size_of::<$T>()).wrapping_neg() % 16,
            count = out(reg) _,
            UNROLL = const $crate::cpu::Neon::UNROLL,
            $($operands)+
        )
    };
}

/// Runs `$body` for one or two runs of `$count` vectors from element `$first`, which cover exactly `$len`
/// elements of `$T`. The second is one vector, which overlaps the first. Panics if `$len` is under a vector.
///
/// Two copies of the body are about 5% faster on short rows than a loop around one.
macro_rules! for_vector_runs {
    ($T:ident, $len:expr, |$first:ident, $count:ident| $body:expr) => {{
        let (len, lanes): (usize, _) = ($len, lanes::<$T>());
        assert!(len >= lanes);
        let ($first, $count) = (0, len / lanes);
        $body;
        if len % lanes != 0 {
            let ($first, $count) = (len - lanes, 1usize);
            $body;
        }
    }};
}
