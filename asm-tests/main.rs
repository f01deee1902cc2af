//! Every test of the public API, in one program so that it links once per target.
//! `docs/testing.md` describes the harness.

#[macro_use]
mod harness;
mod problem;

mod api;
mod cases;
mod errors;
mod families;
mod originals;
mod property;
