//! Winograd's transforms.

mod f32;
