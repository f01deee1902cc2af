//! Block sizes of Winograd.
