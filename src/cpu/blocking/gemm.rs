//! Block sizes of the GEMM.
