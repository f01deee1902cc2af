//! The spellings that let one text of asm serve several element types.

/// The arrangement specifier of a whole vector.
#[rustfmt::skip]
macro_rules! arrangement {
    (f32) => { ".4s" };
    (f16) => { ".8h" };
    (u8) => { ".16b" };
    (form) => { form!(vector) };
}

/// The directive that starts a block of asm on this element.
#[rustfmt::skip]
macro_rules! arch_extension {
    (f32) => { "" };
    (f16) => { ".arch_extension fp16" };
}

#[rustfmt::skip]
macro_rules! single_form {
    // What a block starts with.
    (extension) => { "" };
    // The suffixes of a vector, of half of one, of a lane and of four lanes, and the bytes of a float.
    (vector) => { ".4s" };
    (half) => { ".2s" };
    (lane) => { ".s" };
    (lanes) => { ".4s" };
    (size) => { "4" };
    // The suffix and the letter of what one load or store moves, and its bytes.
    (moved) => { ".4s" };
    (letter) => { "q" };
    (bytes) => { "16" };
    // The register of the scalars that a multiply takes by lane, and how two or four are loaded.
    (scalars) => { "v24" };
    (two) => { "d24" };
    (four) => { "q24" };
    // A text, unless f16 is computed as f32, which takes the other.
    (if_plain $plain:expr, $widened:expr) => { $plain };
    // A text, unless the lanes are f16, which take the other.
    (if_single $single:expr, $half:expr) => { $single };
    // Makes a result fit to be stored.
    (narrow $_:expr) => { "" };
}

macro_rules! form {
    ($($part:tt)+) => { single_form!($($part)+) };
}

/// A multiply by a lane of f16 can name only v0 to v15.
#[rustfmt::skip]
macro_rules! half_form {
    (extension) => { ".arch_extension fp16" };
    (vector) => { ".8h" };
    (half) => { ".4h" };
    (lane) => { ".h" };
    (lanes) => { ".4h" };
    (size) => { "2" };
    (moved) => { ".8h" };
    (scalars) => { "v15" };
    (two) => { "s15" };
    (four) => { "d15" };
    (if_single $single:expr, $half:expr) => { $half };
    ($($part:tt)+) => { single_form!($($part)+) };
}

#[cfg(feature = "f16")]
#[rustfmt::skip]
macro_rules! four_halves_form {
    (moved) => { ".4h" };
    ($($part:tt)+) => { half_form!($($part)+) };
}

/// Evaluates `$body` with `$form` as its `form!`. `$d` is a dollar sign.
macro_rules! with_form {
    ($d:tt $form:ident, $body:expr) => {{
        #[allow(unused_macros, reason = "some texts are the same for both")]
        macro_rules! form {
                                                    ($d($d part:tt)+) => { $form!($d($d part)+) };
                                                }
        $body
    }};
}

/// Evaluates `$body` with its asm on vectors of eight f16. That needs a `NeonF16`.
macro_rules! halves {
    ($body:expr) => {
        with_form!($half_form, $body)
    };
}

/// The same, where a load or a store moves only four.
#[cfg(feature = "f16")]
macro_rules! four_halves {
    ($body:expr) => {
        with_form!($four_halves_form, $body)
    };
}

/// Joins texts, each on a line of its own.
macro_rules! lines {
    ($($line:expr,)+) => { concat!($($line, "\n",)+) };
}
