//! The pool family.
