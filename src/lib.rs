//! f32 convolution and pooling for Arm NEON.
