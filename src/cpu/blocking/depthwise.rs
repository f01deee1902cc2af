//! Block sizes of depthwise convolutions.
