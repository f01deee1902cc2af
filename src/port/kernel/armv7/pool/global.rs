//! The loops of `pooling_global`. q0 holds the four lanes, and q1 and q2 the floats just loaded.

macro_rules! body {
    ($(#[$doc:meta])* $name:ident, $op:ident, $floats:literal, $($step:literal),+) => {
        $(#[$doc])*
        pub(super) fn $name(cells: &[f32]) -> [f32; 2] {
            assert!(!cells.is_empty() && cells.len().is_multiple_of($floats));
            let mut halves = [0.0; 2];
            // SAFETY: the length is a positive multiple of what one trip loads.
            unsafe {
                neon_asm!(
                    identity!($op, 0),
                    "2:",
                    $($step,)+
                    "subs {trips}, {trips}, #1",
                    "bne 2b",
                    op!($op, "d0, d0, d1"),
                    "vst1.32 {{d0}}, [{halves}]",
                    cells = inout(reg) cells.as_ptr() => _,
                    trips = inout(reg) cells.len() / $floats => _,
                    halves = in(reg) halves.as_mut_ptr(),
                );
            }
            halves
        }
    };
}

body!(
    /// Eight floats a trip.
    max, max, 8,
    "vld1.32 {{q1}}, [{cells}]!",
    "vmax.f32 q0, q1, q0",
    "vld1.32 {{q2}}, [{cells}]!",
    "vmax.f32 q0, q0, q2"
);
body!(
    /// Four floats a trip.
    sum, add, 4,
    "vld1.32 {{q1}}, [{cells}]!",
    "vadd.f32 q0, q0, q1"
);
