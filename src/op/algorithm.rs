//! The algorithms that a caller can name.

/// How a [`Conv2d`](crate::Conv2d) computes its sums.
///
/// All but `Auto` and `FastMath` are ports of PaddlePaddle's kernels, with their bits. A port takes
/// every input size, batch, activation, scale and shift. It refuses at `build` a geometry that it
/// has no code for, and never hands the work to another algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvAlgorithm {
    /// The fastest kernel that keeps the standard order: the bias, then input channels ascending,
    /// then taps row by row. Tuning never changes its results.
    #[default]
    Auto,
    /// The fastest kernel of all. Dense 3x3 layers of stride 1 use Winograd's transform, which
    /// rounds more and spreads an infinity as NaN over its tile. In int8 it is exact, and serves
    /// CPUs without a dot product.
    FastMath,
    /// Port of `SlidingwindowConv3x3s1` and `s2`: dense 3x3 at stride 1 or 2.
    #[doc(alias("SlidingwindowConv3x3s1", "SlidingwindowConv3x3s2"))]
    SlidingWindow,
    /// Port of `SlidingwindowConv3x3s1Faster` and `s2Faster`: dense 3x3 at stride 1 or 2.
    #[doc(alias("SlidingwindowConv3x3s1Faster", "SlidingwindowConv3x3s2Faster"))]
    SlidingWindowPacked,
    /// Port of `conv_3x3s1_depthwise_fp32`: depthwise 3x3 at stride 1.
    #[doc(alias("conv_3x3s1_depthwise_fp32"))]
    DepthwiseC4,
    /// Port of `DepthwiseConv3x3`: depthwise 3x3 at any stride.
    #[doc(alias("DepthwiseConv3x3"))]
    DepthwiseWindow,
    /// Port of `DepthwiseConv3x3s1p1` and `DepthwiseConvAddBNRelu3x3s1p1`: depthwise 3x3 at
    /// stride 1 with padding 1.
    #[doc(alias("DepthwiseConv3x3s1p1", "DepthwiseConvAddBNRelu3x3s1p1"))]
    DepthwiseRows,
}

/// How a [`Pool2d`](crate::Pool2d) reduces its windows.
///
/// All but `Auto` are ports of PaddlePaddle's kernels, with their bits. A port takes every input
/// size and batch. It refuses at `build` a geometry that it has no code for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PoolAlgorithm {
    /// The fastest kernel. Averages have one order, which tuning never changes.
    #[default]
    Auto,
    /// Port of `pooling_basic`: any undilated window, or the whole plane.
    #[doc(alias("pooling_basic"))]
    Basic,
    /// Port of Paddle-Lite's row kernels: the whole plane; 2x2 at stride 2 without padding; 3x3 at
    /// stride 1 with padding 1; 3x3 at stride 2 with padding 0 or 1.
    #[doc(alias(
        "pooling_global",
        "pooling2x2s2_max",
        "pooling2x2s2_ave",
        "pooling3x3s1p1_max",
        "pooling3x3s1p1_ave",
        "pooling3x3s2p0_max",
        "pooling3x3s2p0_ave",
        "pooling3x3s2p1_max",
        "pooling3x3s2p1_ave"
    ))]
    Rows,
    /// Port of Paddle-Mobile's `Pooling3x3`: 3x3 at stride 1 or 2, with any padding.
    #[doc(alias("Pooling3x3", "Pooling3x3NormalRow"))]
    Tiles,
}
