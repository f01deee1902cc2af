//! Block sizes of the operators that only stream through memory: elementwise, resize and layout.
