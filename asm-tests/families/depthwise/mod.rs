//! The depthwise family.
