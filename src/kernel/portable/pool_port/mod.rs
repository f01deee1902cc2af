//! The pool_port family.
