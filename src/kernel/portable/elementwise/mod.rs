//! Elementwise arithmetic.

mod float;
mod int8;
