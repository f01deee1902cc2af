//! Depthwise convolutions.

/// The lines, if the assembler finds the condition true.
macro_rules! dw_if {
    ($condition:expr, $($line:expr),+ $(,)?) => { concat!(".if ", $condition, "\n", $($line, "\n",)+ ".endif\n") };
}

#[macro_use]
mod direct;

#[cfg(feature = "f16")]
mod f16;
mod f32;
mod int8;
