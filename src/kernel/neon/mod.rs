//! Kernels that are the same instructions on aarch64 and armv7, which each spell them in `ways.rs`.

mod activation;
mod walk;
mod interleave;
