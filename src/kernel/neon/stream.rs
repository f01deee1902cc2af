//! Taking the same steps on each vector of a run, from one place to another.

/// The text that takes the steps `{count}` times: on all ways while they last, and then on some. Their
/// loads and stores advance the pointers.
macro_rules! stream {
    ($(($($step:tt)+)),+) => {
        concat!(
            "subs {count}, {count}, #{WAYS}\n",
            "blo 3f\n",
            "2:\n",
            $(all!($($step)+),)+
            "subs {count}, {count}, #{WAYS}\n",
            "bhs 2b\n",
            "3:\n",
            "adds {count}, {count}, #{WAYS}\n",
            "beq 5f\n",
            some!($(($($step)+)),+),
            "5:",
        )
    };
}

/// After `$setup`, takes the steps `$count` times.
macro_rules! stream_asm {
    ($count:expr, $setup:expr, [$($step:tt),+ $(,)?], $($operands:tt)+) => {
        neon_asm!(
            form!(extension),
            $setup,
            stream!($($step),+),
            count = inout(reg) $count => _,
            WAYS = const $crate::cpu::Neon::WAYS,
            $($operands)+
        )
    };
}

/// Takes the steps on each vector of `$rows` rows, at least one, of `$len` of `$T`, at least a vector. Each
/// makes two rows of `$pitch` bytes from `$to` on, through `{upper}` and `{lower}`.
///
/// A row's last vector overlaps the one before: `$back` moves every pointer back for `{back}` bytes of
/// input.
macro_rules! row_pairs_asm {
    (
        $T:ty, [$rows:expr, $len:expr], ($to:expr, $pitch:expr), $setup:expr,
        [$($step:tt),+ $(,)?], back: [$($back:literal),+], $($operands:tt)+
    ) => {
        by_float!($T, neon_asm!(
            form!(extension),
            $setup,
            "6:",
            "mov {count}, {vectors}",
            "add {lower}, {upper}, {pitch}",
            stream!($($step),+),
            "cmp {back}, #0",
            "beq 7f",
            $($back,)+
            $(step!(0 $step),)+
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
            WAYS = const $crate::cpu::Neon::WAYS,
            $($operands)+
        ))
    };
}

/// Evaluates `$body` for runs of `$count` vectors from `$first` that lie within `$len` of `$T` and
/// cover them. The second, if any, overlaps the first. Panics if `$len` is less than a vector.
macro_rules! for_runs {
    ($T:ty, $len:expr, |$first:ident, $count:ident| $body:expr) => {
        by_float!($T, {
            let (len, lanes): (usize, _) = ($len, lanes::<$T>());
            assert!(len >= lanes);
            let ($first, $count) = (0, len / lanes);
            $body;
            if len % lanes != 0 {
                let ($first, $count) = (len - lanes, 1usize);
                $body;
            }
        })
    };
}
