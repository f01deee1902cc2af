//! Taking the same steps on each vector of a run, from one place to another.

/// After `$setup`, takes the steps `$count` times: on all ways while they last, and then on one.
/// Their loads and stores advance the pointers.
macro_rules! stream_asm {
    ($count:expr, $setup:expr, [$(($($step:tt)+)),+ $(,)?], $($operands:tt)+) => {
        neon_asm!(
            $setup,
            "subs {count}, {count}, #{WAYS}",
            "blo 3f",
            "2:",
            $(all!($($step)+),)+
            "subs {count}, {count}, #{WAYS}",
            "bhs 2b",
            "3:",
            "adds {count}, {count}, #{WAYS}",
            "beq 5f",
            "4:",
            $(step!(0 ($($step)+)),)+
            "subs {count}, {count}, #1",
            "bne 4b",
            "5:",
            count = inout(reg) $count => _,
            WAYS = const $crate::kernel::Neon::WAYS,
            $($operands)+
        )
    };
}

/// Evaluates `$body` for runs of `$count` vectors from `$first` that lie within `$len` floats and
/// cover them. The second, if any, overlaps the first. Panics if `$len` is less than a vector.
macro_rules! for_runs {
    ($len:expr, |$first:ident, $count:ident| $body:expr) => {{
        let len: usize = $len;
        assert!(len >= 4);
        let ($first, $count) = (0, len / 4);
        $body;
        if len % 4 != 0 {
            let ($first, $count) = (len - 4, 1usize);
            $body;
        }
    }};
}
