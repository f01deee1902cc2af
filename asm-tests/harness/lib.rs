//! The checks that every kernel goes through. [`family!`] turns a way to draw problems into tests.
//!
//! A program that links this crate gets the global allocator of [`allocator`].

#![allow(missing_docs)]

pub mod allocator;
mod check;
pub mod cpu;
pub mod draw;
pub mod family;
#[cfg(feature = "threads")]
pub mod meeting;
pub mod oracle;
pub mod property;
pub mod registers;
pub mod special;
#[cfg(feature = "threads")]
pub mod threads;

pub use check::{
    assert_bits, assert_digests, assert_right, check, check_bits, check_line, reference,
    run_guarded,
};
pub use family::Family;
