//! Detecting the instruction sets and the kind of core.
//!
//! An operator detects its [`Cpu`] when it is built. A phone moves threads between big and little
//! cores, so each large part of a run asks for the core again.

use super::cores::Core;
use super::isa::Isa;

/// Everything about the machine that chooses a kernel. None of it changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    /// Whether to use the optional instruction sets that the machine has. Only tests turn it off.
    use_extensions: bool,
    /// The kind of core that the thread was on at detection.
    core: Core,
    /// Whether [`core`](Self::core) may ask the system again.
    redetect: bool,
}

/// Asking for the core traps to the operating system, which pays only before this many multiply-adds.
const MIN_WORK_TO_REDETECT: usize = 1 << 19;

impl Cpu {
    pub fn detect() -> Self {
        let core = current_core();
        Self { use_extensions: true, core: core.unwrap_or(Core::DEFAULT), redetect: core.is_some() }
    }

    /// Detects only the instruction sets, which is cheap enough to do on every call.
    #[inline]
    pub fn detect_vectors() -> Self {
        Self { use_extensions: true, core: Core::DEFAULT, redetect: false }.without_cores()
    }

    /// Forgets the kind of core, for kernels that are the same on all of them.
    pub fn without_cores(self) -> Self {
        Self { core: Core { suffix: "", ..Core::DEFAULT }, redetect: false, ..self }
    }

    /// The kind of core to tune for, when this thread is about to do `work` multiply-adds.
    #[inline]
    pub fn core(&self, work: usize) -> Core {
        let asks = self.redetect && work >= MIN_WORK_TO_REDETECT;
        asks.then(current_core).flatten().unwrap_or(self.core)
    }

    /// [`core`](Self::core) for an operator that is not built, and so knows none from before.
    #[inline]
    pub fn core_now(work: usize) -> Core {
        Self { redetect: true, ..Self::detect_vectors() }.core(work)
    }

    /// The token of an instruction set, if the machine has it.
    #[inline]
    #[allow(dead_code, reason = "some targets have no choice to make")]
    pub fn token<K: Isa>(&self) -> Option<K> {
        self.use_extensions.then(K::detect).flatten()
    }

    /// Every kind of core, with and without the optional instruction sets.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        let on = |use_extensions| {
            Core::ALL.iter().map(move |&core| Self { use_extensions, core, redetect: false })
        };
        on(false).chain(on(true))
    }
}

/// Whether every thread that has asked was on the same model of core. Where the system does not tell, they
/// may differ.
#[inline]
pub(crate) fn cores_are_alike() -> bool {
    by_target! {
        aarch64: {
            cfg_select! {
                any(target_os = "linux", target_os = "android") => super::linux::cores_are_alike(),
                _ => false,
            }
        }
        armv7: { false }
        x86_64: { false }
        other: { false }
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
