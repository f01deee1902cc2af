//! Every test of the public API, in one program so that it links once per target.
//! `README.md` describes the harness.

#[macro_use]
extern crate harness;

mod api;
mod cases;
mod digests;
mod errors;
mod families;
mod instruments;
mod originals;
mod property;
mod syntax;
