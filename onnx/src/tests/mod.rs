//! Tests on models that are written here. Those on files are in the package's `tests`.

mod api;
mod refusals;
mod rewrites;
mod writer;
