//! Tests on models that are written here. Those on files are in the package's `tests`.

mod api;
mod arithmetic;
mod axes;
mod int8;
mod loops;
mod products;
mod random;
mod refusals;
mod rewrites;
mod spelt;
mod steps;
mod writer;
