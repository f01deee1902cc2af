//! What this machine can run.

use super::Isa;
use super::cores::Core;

by_target! {
    aarch64: {
        use core::sync::atomic::AtomicU32;
        use core::sync::atomic::Ordering::Relaxed;

        use super::Neon as Vectors;

        /// The latest `midr_el1` that any thread read, or zero.
        static RECENT: AtomicU32 = AtomicU32::new(0);
    }
    armv7: { use super::Neon as Vectors; }
    x86_64: { use super::Avx2 as Vectors; }
    other: { use super::Portable as Vectors; }
}

/// Everything about the machine that chooses a kernel. None of it changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    /// The token of this target's vector unit, if the machine has one.
    pub vectors: Option<Vectors>,
    /// Whether to use the extensions that the machine has. Only tests say no.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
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
        Self {
            vectors: Vectors::detect(),
            extends: true,
            core: core.unwrap_or(Core::DEFAULT),
            moves: core.is_some(),
        }
    }

    /// As `detect().without_cores()`, and cheap enough for every call.
    #[inline]
    pub fn detect_vectors() -> Self {
        let vectors = Vectors::detect();
        Self { vectors, extends: true, core: Core::DEFAULT, moves: false }.without_cores()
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

    /// The kind of core that some thread was last found on, for calls that are too short to ask.
    #[inline]
    pub fn recent_core() -> Core {
        by_target! {
            aarch64: {
                match RECENT.load(Relaxed) {
                    0 => current_core().unwrap_or(Core::DEFAULT),
                    midr => Core::of(midr),
                }
            }
            armv7: { Core::DEFAULT }
            x86_64: { Core::DEFAULT }
            other: { Core::DEFAULT }
        }
    }

    /// The token of an extension, if the machine has it.
    #[inline]
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub fn extension<K: Isa>(&self) -> Option<K> {
        self.extends.then(K::detect).flatten()
    }

    /// Every `Cpu` that this machine can run.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        let on = |vectors, extends| {
            Core::ALL.iter().map(move |&core| Self { vectors, extends, core, moves: false })
        };
        on(None, false).chain(on(Vectors::detect(), false)).chain(on(Vectors::detect(), true))
    }
}

fn current_core() -> Option<Core> {
    by_target! {
        aarch64: {
            // A store only on a change keeps the line shared between cores.
            let note = |&midr: &u32| {
                if RECENT.load(Relaxed) != midr {
                    RECENT.store(midr, Relaxed);
                }
            };
            Vectors::midr().inspect(note).map(Core::of)
        }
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

/// `with_isa!` for the int8 kernels that gain from the dot product.
macro_rules! with_int8_isa {
    ($cpu:expr, |$isa:ident| $body:expr) => {{
        by_target! {
            aarch64: {
                match $cpu.extension::<$crate::kernel::NeonDot>() {
                    Some($isa) => $body,
                    None => with_isa!($cpu, |$isa| $body),
                }
            }
            armv7: { with_isa!($cpu, |$isa| $body) }
            x86_64: { with_isa!($cpu, |$isa| $body) }
            other: { with_isa!($cpu, |$isa| $body) }
        }
    }};
}

/// `with_isa!` for f16. NEON without its arithmetic takes the portable kernels.
#[cfg(feature = "f16")]
macro_rules! with_f16_isa {
    ($cpu:expr, |$isa:ident| $body:expr) => {{
        by_target! {
            aarch64: {
                match $cpu.extension::<$crate::kernel::NeonHalf>() {
                    Some($isa) => $body,
                    None => {
                        let $isa = $crate::kernel::Portable;
                        $body
                    }
                }
            }
            armv7: {{
                let ($isa, _) = ($crate::kernel::Portable, &$cpu);
                $body
            }}
            x86_64: { with_isa!($cpu, |$isa| $body) }
            other: { with_isa!($cpu, |$isa| $body) }
        }
    }};
}

/// Whether this CPU has f16 arithmetic, as aarch64 has from the Cortex-A55 and A75 on. There f16 is
/// up to twice as fast as f32. Any other CPU gives the same bits in software, many times slower.
#[cfg(feature = "f16")]
pub fn f16_is_fast() -> bool {
    by_target! {
        aarch64: { super::NeonHalf::detect().is_some() }
        armv7: { false }
        x86_64: { false }
        other: { false }
    }
}
