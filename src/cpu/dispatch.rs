//! Choosing the kernels of a family at run time.

/// Evaluates `$body` with `$isa` bound to the token of the best instruction set that `$cpu` has. Each
/// token has its own type, so a closure would not do.
///
/// A family lists the aarch64 extensions that it has kernels for, best first, as in
/// `with_isa!(cpu, prefer [NeonDot], |isa| ...)`. Each may have a guard, as in a `match`. Other targets
/// ignore the list.
macro_rules! with_isa {
    ($cpu:expr, $(prefer [$($extension:ident $(if $suits:expr)?),+],)? |$isa:ident| $body:expr) => {{
        by_target! {
            aarch64: {
                $($(if let Some($isa) = $cpu.token::<$crate::cpu::$extension>() $(&& $suits)? { $body } else)+)? {
                    // Every CPU of this target has NEON, so no portable driver is compiled.
                    let ($isa, _) = ($crate::cpu::Neon::BASELINE, &$cpu);
                    $body
                }
            }
            armv7: { with_isa_or_portable!($cpu, Neon, |$isa| $body) }
            x86_64: { with_isa_or_portable!($cpu, Avx2, |$isa| $body) }
            other: {{
                let ($isa, _) = ($crate::cpu::Portable, &$cpu);
                $body
            }}
        }
    }};
}

/// `with_isa!` for f16. An Arm CPU without f16 arithmetic takes the portable kernels.
#[cfg(feature = "f16")]
macro_rules! with_f16_isa {
    ($cpu:expr, |$isa:ident| $body:expr) => {{
        by_target! {
            aarch64: { with_isa_or_portable!($cpu, NeonF16, |$isa| $body) }
            armv7: {{
                let ($isa, _) = ($crate::cpu::Portable, &$cpu);
                $body
            }}
            x86_64: { with_isa!($cpu, |$isa| $body) }
            other: { with_isa!($cpu, |$isa| $body) }
        }
    }};
}

/// As `with_isa!`, but `$body` runs only if the CPU has no dot product of bytes, nor AVX2's of i16.
macro_rules! if_no_dot_product {
    ($cpu:expr, |$isa:ident| $body:expr) => {{
        by_target! {
            aarch64: {
                if $cpu.token::<$crate::cpu::NeonDot>().is_none() && $cpu.token::<$crate::cpu::NeonI8mm>().is_none() {
                    with_isa!($cpu, |$isa| $body)
                }
            }
            armv7: { with_isa!($cpu, |$isa| $body) }
            x86_64: {
                if $cpu.token::<$crate::cpu::Avx2>().is_none() {
                    let $isa = $crate::cpu::Portable;
                    $body
                }
            }
            other: { with_isa!($cpu, |$isa| $body) }
        }
    }};
}

/// Binds `$isa` to `$token` if `$cpu` has that instruction set, and else to `Portable`.
#[allow(unused_macros, reason = "some targets have no choice to make")]
macro_rules! with_isa_or_portable {
    ($cpu:expr, $token:ident, |$isa:ident| $body:expr) => {
        match $cpu.token::<$crate::cpu::$token>() {
            Some($isa) => $body,
            None => {
                let $isa = $crate::cpu::Portable;
                $body
            }
        }
    };
}
