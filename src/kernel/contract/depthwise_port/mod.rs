//! The depthwise_port family.
