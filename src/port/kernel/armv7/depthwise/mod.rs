//! The loops of `conv_3x3s1_depthwise_fp32` and of the three `DepthwiseConv` functions.
//!
//! A tile is channels x rows x columns. Taps are numbered 0 to 8, row by row.

mod c4;
mod rows;
mod window;

crate::port::kernel::contract::depthwise::implement_for_neon!();
