//! Interleaving the phases of a deconvolution, as `aarch64/deconv.rs` describes.

/// The size suffix of an instruction that moves this element.
#[rustfmt::skip]
macro_rules! size_suffix {
    (f32) => { ".32" };
    (u16) => { ".16" };
    (u8) => { ".8" };
}

#[rustfmt::skip]
macro_rules! interleave_2 {
    ($T:ident) => {
        concat!(
            "vld1", size_suffix!($T), " {{d0-d1}}, [{a}]!\n",
            "vld1", size_suffix!($T), " {{d2-d3}}, [{b}]!\n",
            "vst2", size_suffix!($T), " {{d0-d3}}, [{to}]!\n",
        )
    };
}

#[rustfmt::skip]
macro_rules! interleave_3 {
    ($T:ident) => {
        concat!(
            "vld1", size_suffix!($T), " {{d0-d1}}, [{a}]!\n",
            "vld1", size_suffix!($T), " {{d2-d3}}, [{b}]!\n",
            "vld1", size_suffix!($T), " {{d4-d5}}, [{c}]!\n",
            "vst3", size_suffix!($T), " {{d0, d2, d4}}, [{to}]!\n",
            "vst3", size_suffix!($T), " {{d1, d3, d5}}, [{to}]!\n",
        )
    };
}

#[rustfmt::skip]
macro_rules! interleave_4 {
    ($T:ident) => {
        concat!(
            "vld1", size_suffix!($T), " {{d0-d1}}, [{a}]!\n",
            "vld1", size_suffix!($T), " {{d4-d5}}, [{c}]!\n",
            "vld1", size_suffix!($T), " {{d2-d3}}, [{b}]!\n",
            "vld1", size_suffix!($T), " {{d6-d7}}, [{d}]!\n",
            "vzip", size_suffix!($T), " q0, q2\n",
            "vzip", size_suffix!($T), " q1, q3\n",
            "vzip", size_suffix!($T), " q0, q1\n",
            "vzip", size_suffix!($T), " q2, q3\n",
            interleave_store!($T, 0 1, 2 3, 4 5, 6 7),
        )
    };
}

/// Stores each group of four elements in the pairs of d registers to its own column.
#[rustfmt::skip]
macro_rules! interleave_store {
    (f32, $($low:tt $high:tt),+) => {
        concat!($("vst1.32 {{d", $low, "-d", $high, "}}, [{to}], {step}\n",)+)
    };
    (u16, $($($d:literal)+),+) => {
        concat!($($("vst1.16 {{d", $d, "}}, [{to}], {step}\n",)+)+)
    };
    (u8, $($($d:literal)+),+) => {
        concat!($($(
            "vst1.32 {{d", $d, "[0]}}, [{to}], {step}\n",
            "vst1.32 {{d", $d, "[1]}}, [{to}], {step}\n",
        )+)+)
    };
}
