//! The property that the seeded test and the fuzzer check, and the problems that they check it on.

pub mod generate;
pub mod model;
pub mod verify;
