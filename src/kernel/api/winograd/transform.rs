//! The arithmetic of each element type's transforms, along one axis.

use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::GemmElement;
use crate::numeric::Real;
use crate::numeric::arith::{add, mla};

/// The transforms of an element type, at the points 0, ±`near`, ±`far` and infinity.
pub(crate) trait Transform:
    Real + for<'a> GemmElement<Epilogue<'a> = Epilogue<'a, Self>>
{
    /// `near` and `far`.
    const POINTS: [f64; 2];

    /// The input transform.
    fn points(inputs: [Self; 6]) -> [Self; 6];

    /// The output transform.
    fn outputs(products: [Self; 6]) -> [Self; 4];

    /// The same with a bias, for the second of the two axes.
    fn biased_outputs(products: [Self; 6], bias: Self) -> [Self; 4];
}

impl Transform for f32 {
    const POINTS: [f64; 2] = [1.0, 2.0];

    #[inline(always)]
    fn points([d0, d1, d2, d3, d4, d5]: [f32; 6]) -> [f32; 6] {
        let (even, odd) = (add(d4, -d2), add(d3, -d1));
        let (a, b, twice) = (mla(d4, d2, -4.0), mla(d3, d1, -4.0), add(odd, odd));
        let (first, last) = (mla(even, add(d0, -d2), 4.0), mla(add(d5, -d3), odd, -4.0));
        [first, add(a, b), add(a, -b), add(even, twice), add(even, -twice), last]
    }

    #[inline(always)]
    fn outputs([m0, m1, m2, m3, m4, m5]: [f32; 6]) -> [f32; 4] {
        let (p, q, r, s) = (add(m1, m2), add(m1, -m2), add(m3, m4), add(m3, -m4));
        [add(add(m0, p), r), mla(q, s, 2.0), mla(p, r, 4.0), mla(add(m5, q), s, 8.0)]
    }

    #[inline(always)]
    fn biased_outputs(mut products: [f32; 6], bias: f32) -> [f32; 4] {
        products[1] = add(products[1], bias);
        Self::outputs(products)
    }
}

#[cfg(feature = "f16")]
pub(in crate::kernel) mod in_f16 {
    use half::f16;

    use super::{Real, Transform};

    /// `near` and `far`, their squares and their cubes, as one vector. All are exact.
    pub const POWERS: [f16; 8] = {
        let [near, far] = f16::POINTS;
        [
            f16::from_f64_const(near),
            f16::from_f64_const(far),
            f16::from_f64_const(near * near),
            f16::from_f64_const(far * far),
            f16::from_f64_const(near * near * near),
            f16::from_f64_const(far * far * far),
            f16::ZERO,
            f16::ZERO,
        ]
    };

    impl Transform for f16 {
        const POINTS: [f64; 2] = [0.6875, 1.5];

        #[inline]
        fn points([d0, d1, d2, d3, d4, d5]: [f16; 6]) -> [f16; 6] {
            let [a, b, aa, bb, ..] = POWERS;
            let [low, odd, even, high] =
                [(d2, d0), (d3, d1), (d4, d2), (d5, d3)].map(|(d, before)| d.mla(before, -bb));
            let (near, far, far_even) = (odd.times(a), d3.mla(d1, -aa).times(b), d4.mla(d2, -aa));
            let (first, last) = (even.mla(low, -aa), high.mla(odd, -aa));
            [
                first,
                even.plus(near),
                even.plus(-near),
                far_even.plus(far),
                far_even.plus(-far),
                last,
            ]
        }

        #[inline]
        fn outputs([m0, m1, m2, m3, m4, m5]: [f16; 6]) -> [f16; 4] {
            let [a, b, aa, bb, aaa, bbb, ..] = POWERS;
            let (p, q, r, s) = (m1.plus(m2), m1.plus(-m2), m3.plus(m4), m3.plus(-m4));
            [
                m0.plus(p).plus(r),
                q.times(a).mla(s, b),
                p.times(aa).mla(r, bb),
                m5.mla(q, aaa).mla(s, bbb),
            ]
        }

        #[inline]
        fn biased_outputs(products: [f16; 6], bias: f16) -> [f16; 4] {
            Self::outputs(products).map(|output| output.plus(bias))
        }
    }
}
