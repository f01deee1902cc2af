//! What this machine can run.

use super::Isa;

by_target! {
    aarch64: { use super::Neon as Vectors; }
    armv7: { use super::Neon as Vectors; }
    x86_64: { use super::Avx2 as Vectors; }
    other: { use super::Portable as Vectors; }
}

/// Everything about the machine that chooses a kernel. None of it changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    /// The token of this target's vector unit, if the machine has one.
    pub vectors: Option<Vectors>,
}

impl Cpu {
    pub fn detect() -> Self {
        Self { vectors: Vectors::detect() }
    }
}

/// Evaluates `$body` with `$isa` bound to the token of the best instruction set of `$cpu`. Each
/// token has its own type, so a closure would not do.
macro_rules! with_isa {
    ($cpu:expr, |$isa:ident| $body:expr) => {
        match $cpu.vectors {
            Some($isa) => $body,
            None => {
                let $isa = $crate::kernel::Portable;
                $body
            }
        }
    };
}
