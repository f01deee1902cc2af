//! The kinds of core that the kernels are tuned for, and the parts that belong to each.
//!
//! A thread can change its core between calls, so packed weights and scratch must suit every kind.

/// The pipeline that an aarch64 microkernel orders its instructions for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
pub(crate) enum Schedule {
    /// In order. Loads are 64 bits wide, and one into a vector cannot issue with a multiply-add.
    A53,
    /// In order. One 64-bit load can issue with each multiply-add.
    A55,
    /// The core reorders instructions itself, so kernels load whole vectors as early as they can.
    OutOfOrder,
}

/// A kind of core. Nothing here changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Core {
    /// The end of a kernel's name, such as `@a53`.
    pub suffix: &'static str,
    pub schedule: Schedule,
    /// The bytes of the first and of the second level of cache that blocks are sized for.
    pub(super) l1: usize,
    pub(super) l2: usize,
    /// What a core has of L2 while the others of its cluster work too.
    pub(super) l2_share: usize,
    /// Whether they do. What it writes beyond its own caches then competes with their data, and with the
    /// weights. Only Arm cores have block sizes for that.
    pub(super) crowded: bool,
}

impl Core {
    /// The core as one of so many `workers` sees it.
    #[inline]
    pub const fn among(self, workers: usize) -> Self {
        let crowded = workers > 2 && cfg!(any(target_arch = "aarch64", target_arch = "arm"));
        if crowded { Self { l2: self.l2_share, crowded, ..self } } else { self }
    }

    /// A core for which small problems take many parts and blocks.
    #[cfg(all(test, feature = "threads"))]
    pub fn with_l2(bytes: usize) -> Self {
        Self { l2: bytes, l2_share: bytes, ..Self::DEFAULT }
    }

    /// Whether it has only a share of L2.
    #[inline]
    pub(super) fn shares_l2(&self) -> bool {
        self.l2 < Self::BASE.l2
    }

    /// Every kind that one of so many `workers` may be on.
    #[inline]
    pub fn all_among(workers: usize) -> &'static [Self] {
        let kinds = Self::ALL.iter().filter(|core| !core.crowded).count();
        if Self::DEFAULT.among(workers).crowded { &Self::ALL[kinds..] } else { &Self::ALL[..kinds] }
    }

    /// The largest `size` on any of `cores`.
    #[inline]
    pub fn most(cores: &[Self], size: impl Fn(&Self) -> usize) -> usize {
        cores.iter().map(size).fold(0, usize::max)
    }

    /// Whether a cache miss stalls the core at once.
    #[inline]
    pub(super) fn in_order(&self) -> bool {
        self.schedule != Schedule::OutOfOrder
    }

    /// Whether L1 evicts at random, so that a block must be well under its size to stay there.
    #[inline]
    pub(super) fn evicts_at_random(&self) -> bool {
        self.schedule == Schedule::A55
    }

    /// What most cores have in common.
    const BASE: Self = Self {
        suffix: "",
        schedule: Schedule::OutOfOrder,
        l1: 32 << 10,
        l2: 512 << 10,
        l2_share: 512 << 10,
        crowded: false,
    };

    /// Four small cores share their L2.
    #[allow(dead_code, reason = "only Arm has them")]
    const SMALL: Self = Self { l2_share: 128 << 10, ..Self::BASE };
}

/// Declares the only kind of core of a target that does not tell its cores apart.
#[allow(unused_macros)]
macro_rules! one_kind {
    () => {
        impl Core {
            pub const DEFAULT: Self = Self::BASE;
            pub const ALL: &[Self] = &[Self::DEFAULT];
        }
    };
}

by_target! {
    aarch64: {
        impl Core {
            /// The Cortex-A76 and later, Apple's cores, and any core that is not known.
            pub const DEFAULT: Self = Self { suffix: "@large", l1: 64 << 10, ..Self::BASE };
            const A72: Self = Self { suffix: "@a72", l2_share: 256 << 10, ..Self::BASE };
            const A55: Self = Self { suffix: "@a55", schedule: Schedule::A55, ..Self::SMALL };
            const A53: Self = Self { suffix: "@a53", schedule: Schedule::A53, ..Self::A55 };
            /// The crowded ones come last.
            pub const ALL: &[Self] = &[
                Self::DEFAULT,
                Self::A53,
                Self::A55,
                Self::A72,
                Self::DEFAULT.among(4),
                Self::A53.among(4),
                Self::A55.among(4),
                Self::A72.among(4),
            ];

            /// The kind that a value of the register `midr_el1` names.
            pub(super) fn of(midr: u32) -> Self {
                const ARM: u32 = 0x41;
                const BROADCOM: u32 = 0x42;
                const QUALCOMM: u32 = 0x51;
                match (midr >> 24, midr >> 4 & 0xfff) {
                    // A34, A53 and A35; Brahma-B53; Kryo 2xx Silver.
                    (ARM, 0xd02..=0xd04) | (BROADCOM, 0x100) | (QUALCOMM, 0x801) => Self::A53,
                    // A55; Kryo 3xx and 4xx Silver.
                    (ARM, 0xd05) | (QUALCOMM, 0x803 | 0x805) => Self::A55,
                    // A57, A72 and A73; Kryo 2xx Gold. A510 and A520, whose caches are as small.
                    (ARM, 0xd07..=0xd09 | 0xd46 | 0xd80) | (QUALCOMM, 0x800) => Self::A72,
                    _ => Self::DEFAULT,
                }
            }
        }

        #[test]
        fn a_core_is_known_by_its_maker_and_its_part() {
            let midrs = [0x410f_d034, 0x412f_d050, 0x51df_805e, 0x410f_d083, 0x414f_d0b1, 0x610f_d030];
            let suffixes = ["@a53", "@a55", "@a55", "@a72", "@large", "@large"];
            assert_eq!(midrs.map(|midr| Core::of(midr).suffix), suffixes);
        }
    }
    armv7: {
        impl Core {
            pub const DEFAULT: Self = Self::SMALL;
            pub const ALL: &[Self] = &[Self::DEFAULT, Self::DEFAULT.among(4)];
        }
    }
    x86_64: { one_kind!(); }
    other: { one_kind!(); }
}
