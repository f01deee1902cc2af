//! The spellings that let one text of asm serve several element types.

/// The arrangement specifier of a whole vector.
#[rustfmt::skip]
macro_rules! arrangement {
    (f32) => { ".4s" };
    (f16) => { ".8h" };
    (u16) => { ".8h" };
    (u8) => { ".16b" };
}

/// The directive that starts a block of asm on this element.
#[rustfmt::skip]
macro_rules! arch_extension {
    (f32) => { "" };
    (f16) => { ".arch_extension fp16" };
}

/// Joins texts, each on a line of its own.
macro_rules! lines {
    ($($line:expr,)+) => { concat!($($line, "\n",)+) };
}
