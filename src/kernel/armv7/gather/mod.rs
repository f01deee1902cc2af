//! Strided copies.

mod f32;
