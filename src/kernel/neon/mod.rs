//! Kernels that are the same instructions on aarch64 and armv7, which each spell them in `unroll.rs`.
//!
//! They take each step on [`WAYS`](crate::cpu::Neon::WAYS) vectors in turn, which hides its latency. `x`,
//! `r`, `m` and `t` name one register for each way. `c0` to `c7` are constants, `[n]` is their float
//! number `n`, and `[way]` that of the way, as `c_way` is its constant.
//! A step's result comes first.
//!
//! | Step | Does |
//! |---|---|
//! | `add`, `sub`, `mul`, `mla`, `max`, `min`, `abs` | Arithmetic |
//! | `negative`, `is_zero`, `above` | Make a mask, the last from signed bytes |
//! | `copy`, `splat_byte`, `load_splat` | Fill a vector from another, from an operand's low byte, and from memory |
//! | `select mask, a, b` | Replaces the mask by `a` where it is set, and else by `b` |
//! | `insert a, b, mask` | Copies `b` to `a` where the mask is set |
//! | `splat`, `to_exponent` | As in [`Lanes`](crate::numeric::smooth::Lanes) |
//! | `lookup` | Gives `r` the bytes of `x` that `c0` numbers. A number above 15 changes nothing |
//! | `shuffle a, b, numbers` | Gives `a` those bytes of `b`. Only on aarch64 |
//! | `load`, `store` | Move a vector, and advance the pointer by it or by a last operand |
//! | `load_bytes`, `load_lane` | The same at any alignment, and for one lane of `t` |
//! | `store_lanes` | Stores the first four lanes of `t` |
//! | `narrow` | Rounds f32 to f16, where a kernel computes f16 as f32 |
//! | `store_zipped a, b` | Stores the lanes of both in turn, at each pointer, and overwrites `x`, `r` and `b` |
//! | `split` | Deals four interleaved `{pixels}` to the planes `{a}`, `{b}`, `{c}` |
//!
//! On aarch64 `by_float!` spells the same steps for f16.

#[macro_use]
mod stream;

mod activation;
mod deconv;
mod elementwise;
pub(super) mod floats;
mod layout;
pub(super) mod pool;
mod resize;
mod walk;
