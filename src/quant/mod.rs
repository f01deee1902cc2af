//! int8: what its bytes mean, and how a sum becomes a byte again.
//!
//! Kernels compute on signed values. A `u8` becomes one when its top bit is flipped, which moves it and
//! its zero point down by 128, so one set of kernels serves both 8-bit types.

mod element;
pub(crate) mod fused;
pub(crate) mod params;
pub(crate) mod quantization;
pub(crate) mod requantizer;
pub(crate) mod rescaling;

pub use element::Int8;
