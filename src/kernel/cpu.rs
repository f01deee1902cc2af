//! What this machine can run.

use super::Isa;
use super::cores::Core;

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
    /// The kind of core that the thread was on at detection.
    core: Core,
    /// Whether to ask again, since a phone moves threads between big and little cores.
    moves: bool,
}

/// The multiply-adds that repay asking for the core, which traps to the operating system.
const WORK_PER_QUESTION: usize = 1 << 19;

impl Cpu {
    pub fn detect() -> Self {
        let core = current_core();
        Self {
            vectors: Vectors::detect(),
            core: core.unwrap_or(Core::DEFAULT),
            moves: core.is_some(),
        }
    }

    /// As `detect().without_cores()`, and cheap enough for every call.
    #[inline]
    pub fn detect_vectors() -> Self {
        Self { vectors: Vectors::detect(), core: Core::DEFAULT, moves: false }.without_cores()
    }

    /// For kernels that are the same on every core.
    pub fn without_cores(self) -> Self {
        Self { core: Core { suffix: "", ..Core::DEFAULT }, moves: false, ..self }
    }

    /// The kind of core to do `work` multiply-adds for, on this thread and now.
    #[inline]
    pub fn core(&self, work: usize) -> Core {
        let asks = self.moves && work >= WORK_PER_QUESTION;
        asks.then(current_core).flatten().unwrap_or(self.core)
    }

    /// Every `Cpu` that this machine can run.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        let on = |vectors| Core::ALL.iter().map(move |&core| Self { vectors, core, moves: false });
        on(None).chain(on(Vectors::detect()))
    }
}

fn current_core() -> Option<Core> {
    by_target! {
        aarch64: { Vectors::midr().map(Core::of) }
        armv7: { None }
        x86_64: { None }
        other: { None }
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
