//! What the GEMM needs to know of an element type.

use core::ops::Range;

use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::matrix::MatrixMut;
use crate::numeric::{Item, Plain};
use crate::quant::{Fused, Requantizer};

/// An element whose products are added in its [`Accumulator`](Item::Accumulator). These choices define the
/// bits of a result, so every microkernel of the element shares them.
///
/// # Safety
///
/// If `PARTIALS_IN_OUTPUT` is set, no microkernel of this element touches [`Tile::partials`](super::Tile).
/// `check_epilogue` panics unless the epilogue covers the outputs, in the layout that tiles step through.
pub(crate) unsafe trait GemmElement: Item {
    /// A partial sum: what is kept of an accumulator between passes.
    type Partial: Plain;
    /// What turns accumulators into outputs.
    type Epilogue<'a>: Copy;
    /// Whether an output can hold its own partial sum, which then needs no scratch.
    const PARTIALS_IN_OUTPUT: bool = false;
    /// The `kc` of every pass, where the element's rounding depends on it.
    const FIXED_KC: Option<usize> = None;
    /// Whether weights can have a zero point. Items are then bytes, and accumulators and partial sums i32.
    const HAS_WEIGHT_ZEROS: bool = false;

    /// The zero point of the weights of each row of outputs, or none if all are zero.
    #[inline(always)]
    fn weight_zeros<'a>(_epilogue: &Self::Epilogue<'a>) -> &'a [i8] {
        &[]
    }

    /// The epilogue of some pixels of some rows of the outputs.
    fn epilogue_block<'a, 'b: 'a>(
        epilogue: &Self::Epilogue<'b>,
        rows: Range<usize>,
        pixels: Range<usize>,
    ) -> Self::Epilogue<'a>;

    fn check_epilogue(epilogue: &Self::Epilogue<'_>, outputs: &MatrixMut<'_, Self>);

    /// Starts the accumulators of one column of `outputs` for a pass after the first.
    #[inline]
    fn resume(accumulators: &mut [Self::Accumulator], _outputs: &MatrixMut<'_, Self>) {
        accumulators.fill(Default::default());
    }

    /// Keeps what [`resume`](Self::resume) needs of them, after a pass before the last.
    #[inline]
    fn suspend(_accumulators: &[Self::Accumulator], _outputs: &mut MatrixMut<'_, Self>) {}

    /// Adds a pass to the partial sum of those before it, if any. Returns the new partial sum, and
    /// that as an accumulator.
    fn join(
        partial: Option<Self::Partial>,
        pass: Self::Accumulator,
    ) -> (Self::Partial, Self::Accumulator);
}

/// The items of [`GemmElement`] that both floats share.
macro_rules! float_epilogue {
    () => {
        type Epilogue<'a> = Epilogue<'a, Self>;

        #[inline]
        fn epilogue_block<'a, 'b: 'a>(
            epilogue: &Self::Epilogue<'b>,
            rows: Range<usize>,
            pixels: Range<usize>,
        ) -> Self::Epilogue<'a> {
            epilogue.block(rows, pixels)
        }

        #[inline]
        fn check_epilogue(epilogue: &Self::Epilogue<'_>, outputs: &MatrixMut<'_, Self>) {
            epilogue.check(outputs);
            assert!(epilogue.has_consecutive_pairs());
        }
    };
}

// SAFETY: the f32 tiles load and store their outputs between passes, and `float_epilogue!` has the check.
unsafe impl GemmElement for f32 {
    type Partial = Self;
    const PARTIALS_IN_OUTPUT: bool = true;
    float_epilogue!();

    #[inline]
    fn resume(accumulators: &mut [Self], outputs: &MatrixMut<'_>) {
        outputs.view().get_column(accumulators);
    }

    #[inline]
    fn suspend(accumulators: &[Self], outputs: &mut MatrixMut<'_>) {
        outputs.set_column(accumulators);
    }

    /// A pass resumes from those before it, so it holds them already.
    #[inline]
    fn join(_: Option<Self>, pass: Self) -> (Self, Self) {
        (pass, pass)
    }
}

// SAFETY: `float_epilogue!` has the check.
#[cfg(feature = "f16")]
unsafe impl GemmElement for half::f16 {
    type Partial = f32;
    const FIXED_KC: Option<usize> = Some(crate::numeric::arith::float16::RUN);
    float_epilogue!();

    #[inline]
    fn join(partial: Option<f32>, pass: Self) -> (f32, Self) {
        let sum = partial.unwrap_or(-0.0) + pass.to_f32();
        (sum, Self::from_f32(sum))
    }
}

/// The epilogue of int8, for some output channels.
#[derive(Clone, Copy)]
pub(crate) struct Requantize<'a> {
    pub quant: &'a Requantizer,
    /// One for each row of outputs.
    pub multipliers: &'a [f32],
    /// Each has one for each row too, or none at all.
    pub weight_zeros: &'a [i8],
    pub fused: &'a [Option<Fused>],
    /// Whether the products of neighbouring taps can be added in i16. Only two weights of -128 overflow.
    #[allow(dead_code, reason = "only Arm adds in i16")]
    pub pairs_fit: bool,
}

// SAFETY: the check is below.
unsafe impl GemmElement for u8 {
    type Partial = i32;
    type Epilogue<'a> = Requantize<'a>;
    const HAS_WEIGHT_ZEROS: bool = true;

    #[inline(always)]
    fn weight_zeros<'a>(epilogue: &Self::Epilogue<'a>) -> &'a [i8] {
        epilogue.weight_zeros
    }

    #[inline]
    fn epilogue_block<'a, 'b: 'a>(
        epilogue: &Requantize<'b>,
        rows: Range<usize>,
        _: Range<usize>,
    ) -> Requantize<'a> {
        let fused = epilogue.fused.get(rows.clone()).unwrap_or_default();
        let weight_zeros = epilogue.weight_zeros.get(rows.clone()).unwrap_or_default();
        Requantize { multipliers: &epilogue.multipliers[rows], weight_zeros, fused, ..*epilogue }
    }

    #[inline]
    fn check_epilogue(epilogue: &Requantize<'_>, outputs: &MatrixMut<'_, Self>) {
        assert!(epilogue.multipliers.len() == outputs.rows());
    }

    #[inline]
    fn join(partial: Option<i32>, pass: i32) -> (i32, i32) {
        let sum = pass.wrapping_add(partial.unwrap_or(0));
        (sum, sum)
    }
}
