//! The checks that every kernel goes through. [`family!`] turns a way to draw problems into tests.

pub mod allocator;
mod check;
pub mod draw;
#[macro_use]
pub mod family;
pub mod oracle;
mod registers;

pub use check::{assert_bits, assert_digests, check, check_bits, check_line, reference};
pub use family::Family;
