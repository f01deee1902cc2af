//! Block sizes of pooling.
