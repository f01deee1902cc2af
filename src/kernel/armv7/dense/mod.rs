//! The dense family.
