//! The loops of `pooling_global`. v0 holds the four lanes, and v1 and v2 the floats just loaded.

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
                    "b.ne 2b",
                    "mov d1, v0.d[1]",
                    op!($op, "v0.2s, v0.2s, v1.2s"),
                    "str d0, [{halves}]",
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
    "ldp q1, q2, [{cells}], #32",
    "fmax v0.4s, v1.4s, v0.4s",
    "fmax v0.4s, v0.4s, v2.4s"
);
body!(
    /// Four floats a trip.
    sum, add, 4,
    "ldr q1, [{cells}], #16",
    "fadd v0.4s, v1.4s, v0.4s"
);
