//! Seeded floats.

/// Multiples of 2^-23 in [-1, 1), from the generator of the program that runs the originals.
pub fn noise(seed: u32, stream: u32, len: usize) -> Vec<f32> {
    let mut state = seed.wrapping_mul(8).wrapping_add(stream).wrapping_mul(2654435761);
    let next = |_| {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        (state as i32 >> 8) as f32 / 8388608.0
    };
    (0..len).map(next).collect()
}
