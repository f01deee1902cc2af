//! The kernels that are written once for aarch64 and armv7, and once for f32 and f16.
//!
//! A kernel is a list of vector operations, which each ISA's `unroll.rs` turns into instructions for the
//! element that it is given. Loops are unrolled over [`UNROLL`](crate::cpu::Neon::UNROLL) vectors, and
//! an operation is issued for all of these slots before the next one, which hides its latency.
//!
//! `x`, `r`, `m` and `t` each name one register in every slot. `c0` to `c7` are vector constants, and
//! `[n]` is scalar constant number `n`. `c_slot` and `[slot]` are the constants with the slot's own number.
//! `a` and `b` are two more such names, for kernels that use only `c0` to `c3`.
//! An operation's result comes first.
//!
//! | Operation | Does |
//! |---|---|
//! | `add`, `sub`, `mul`, `mla`, `max`, `min`, `abs` | Arithmetic. aarch64 has `div` too |
//! | `negative`, `is_zero`, `greater_i8` | Compare, and give a mask |
//! | `select mask, a, b` | Replaces the mask by `a` where it is set, and else by `b` |
//! | `insert a, b, mask` | Copies `b` to `a` where the mask is set |
//! | `copy`, `zero` | Copy a vector, and clear one |
//! | `splat`, `splat_byte`, `load_splat` | Fill a vector from a scalar constant, an asm operand's low byte, or memory |
//! | `to_exponent` | As in [`Lanes`](crate::numeric::smooth::Lanes) |
//! | `lookup` | Gives `r` the bytes of `x` that `c0` indexes. An index above 15 leaves its byte of `r` |
//! | `shuffle a, b, indices` | Gives `a` those bytes of `b`. Only on aarch64 |
//! | `load`, `store` | Move a vector, and advance the pointer by its size or by a last operand |
//! | `load_bytes` | A load at any alignment |
//! | `load_lane`, `store_4_lanes` | Load one lane of `t`, and store its first four |
//! | `narrow_to T`, `store_narrowed T` | Round the four f32 of `t` to `T`, and store them |
//! | `store_zipped a, b` | Stores the lanes of both interleaved, at each pointer. Overwrites `x`, `r` and `b` |
//! | `deinterleave n T` | Moves one vector of each of `n` channels of `T` from `{pixels}` to the planes `{a}` to `{d}` |

/// Expands `$kernels!(token, element)` for each float that this ISA computes in, in a module that is named
/// after the float.
macro_rules! impl_for_floats {
    ($kernels:ident) => {
        mod f32 {
            use super::*;
            $kernels!(crate::cpu::Neon, f32);
        }

        #[cfg(all(feature = "f16", target_arch = "aarch64"))]
        mod f16 {
            use half::f16;

            use super::*;
            $kernels!(crate::cpu::NeonF16, f16);
        }
    };
}

#[macro_use]
mod stream;

mod activation;
mod axis;
mod deconv;
mod elementwise;
mod layout;
pub(super) mod pool;
mod resize;
mod resize_int8;
mod tile_run;
mod winograd;

/// How many elements of `T` a vector holds.
const fn lanes<T>() -> usize {
    16 / size_of::<T>()
}
