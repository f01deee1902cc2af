//! Transposing.

mod f32;
