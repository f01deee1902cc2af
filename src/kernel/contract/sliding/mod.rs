//! The sliding family.
