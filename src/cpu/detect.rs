//! What this machine can run.

use super::cores::Core;
use super::isa::Isa;

/// Everything about the machine that chooses a kernel. None of it changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    /// Whether to use the optional instruction sets that the machine has. Only tests say no.
    extends: bool,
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
        Self { extends: true, core: core.unwrap_or(Core::DEFAULT), moves: core.is_some() }
    }

    /// As `detect().without_cores()`, and cheap enough for every call.
    #[inline]
    pub fn detect_vectors() -> Self {
        Self { extends: true, core: Core::DEFAULT, moves: false }.without_cores()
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

    /// The token of an instruction set, if the machine has it.
    #[inline]
    #[allow(dead_code, reason = "some targets have no choice to make")]
    pub fn token<K: Isa>(&self) -> Option<K> {
        self.extends.then(K::detect).flatten()
    }

    /// Every `Cpu` that this machine can run.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        let on = |extends| Core::ALL.iter().map(move |&core| Self { extends, core, moves: false });
        on(false).chain(on(true))
    }
}

/// The kind of core that this thread is on, if the system can tell.
fn current_core() -> Option<Core> {
    by_target! {
        aarch64: {
            let midr: u32 = cfg_select! {
                any(target_os = "linux", target_os = "android") => Some(super::linux::midr()),
                _ => None,
            }?;
            Some(Core::of(midr))
        }
        armv7: { None }
        x86_64: { None }
        other: { None }
    }
}

/// Whether this CPU has f16 arithmetic, as aarch64 has from the Cortex-A55 and A75 on. There f16 is
/// up to twice as fast as f32. Any other CPU gives the same bits in software, many times slower.
///
/// Without `std`, only Linux and Android can be asked: see the crate's [features](crate#features).
#[cfg(feature = "f16")]
pub fn f16_is_fast() -> bool {
    by_target! {
        aarch64: { super::NeonF16::detect().is_some() }
        armv7: { false }
        x86_64: { false }
        other: { false }
    }
}
