//! Depthwise convolutions.

mod float;
mod int8;
