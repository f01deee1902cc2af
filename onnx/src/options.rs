//! The choices that change a model's bits.

use neonconv::ConvAlgorithm;

/// How a model computes. The defaults are the most accurate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub(crate) algorithm: ConvAlgorithm,
    pub(crate) f16: bool,
}

impl Options {
    /// Lets dense 3x3 convolutions use Winograd's transform, which is faster, rounds more, and spreads an
    /// infinity as NaN. Their weights take up to four times the memory. In int8 it changes neither bits nor
    /// memory, and helps only a CPU without a dot product.
    #[must_use]
    pub fn fast_math(self, on: bool) -> Self {
        Self { algorithm: if on { ConvAlgorithm::FastMath } else { ConvAlgorithm::Auto }, ..self }
    }

    /// Computes convolutions, products with weights, pooling and what lies between them in f16. Norms,
    /// reductions, Softmax, divisions and any node whose constants f16 cannot hold stay in f32. Without it
    /// all floats are computed in f32, in a file of f16 too.
    ///
    /// Inputs and outputs keep their types. It is slow unless [`neonconv::f16_is_fast`].
    #[must_use]
    pub fn f16(self, on: bool) -> Self {
        Self { f16: on, ..self }
    }
}
