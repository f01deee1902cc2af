//! int8: what its bytes mean, and how a sum becomes a byte again.
//!
//! Kernels compute on signed values. A `u8` becomes one when its top bit is flipped, which moves it and
//! its zero point down by 128, so one set of kernels serves both 8-bit types.

mod element;
mod fused;
mod params;
mod quantization;
mod requantizer;
mod rescaling;

pub(crate) use element::Byte;
pub use element::Int8;
pub(crate) use fused::Fused;
pub(crate) use params::{QuantParams, ROUNDER, resize_fraction, round};
pub use quantization::Quantization;
pub(crate) use quantization::check_scale;
pub(crate) use requantizer::{Filter, Requantizer};
pub(crate) use rescaling::{Rescale, Rescaling};
