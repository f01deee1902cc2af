//! The arithmetic of each element type's transforms, along one axis.

use core::array::from_fn;

use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::GemmElement;
use crate::numeric::Real;
use crate::numeric::arith::{add, mla};

/// The transforms of an element type, at the points 0, ±`near`, ±`far` and infinity.
pub(crate) trait Transform:
    Real + for<'a> GemmElement<Epilogue<'a> = Epilogue<'a, Self>>
{
    /// The filters in a panel of the layer's own weights, which fill a vector of NEON.
    const FUSED_FILTERS: usize = 16 / size_of::<Self>();

    /// A weight as the layer keeps it.
    fn scaled_weight(weight: Self) -> Self;

    /// The transform of nine such weights, on both axes.
    fn weight_points(taps: [Self; 9]) -> [Self; 36];

    /// The input transform.
    fn points(inputs: [Self; 6]) -> [Self; 6];

    /// The output transform.
    fn outputs(products: [Self; 6]) -> [Self; 4];

    /// The same with a bias, for the second of the two axes.
    fn biased_outputs(products: [Self; 6], bias: Self) -> [Self; 4];
}

impl Transform for f32 {
    /// That is -1/6 for each axis, which leaves the transform few multiplications.
    #[inline]
    fn scaled_weight(weight: f32) -> f32 {
        weight / 36.0
    }

    /// In the order of a [fused](super::FusedPass) kernel, which has no register to spare along the rows.
    #[inline]
    fn weight_points(taps: [f32; 9]) -> [f32; 36] {
        // The factors are powers of two, so f64 gives the bits of a fused multiply-add, and faster.
        let fused =
            |sum: f32, tap: f32, factor: f64| (f64::from(sum) + f64::from(tap) * factor) as f32;
        let transform = |[a, b, c]: [f32; 3], along: bool| {
            let (near, far) = (a + c, fused(c, a, 0.25));
            let plus = fused(far, b, 0.5);
            let minus = if along { plus - b } else { fused(far, b, -0.5) };
            [a * -1.5, near + b, near - b, plus, minus, c * -6.0]
        };
        let columns = [0, 1, 2].map(|x| transform([taps[x], taps[x + 3], taps[x + 6]], false));
        let rows: [_; 6] = from_fn(|y| transform(columns.map(|column| column[y]), true));
        let is_far = |point: usize| matches!(point, 3 | 4);
        from_fn(|at| {
            if is_far(at / 6) == is_far(at % 6) {
                rows[at / 6][at % 6]
            } else {
                -rows[at / 6][at % 6]
            }
        })
    }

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

    use super::{Real, Transform, from_fn};
    use crate::numeric::arith::float16::{round, widen};

    /// `near` and `far`.
    const POINTS: [f64; 2] = [0.6875, 1.5];

    /// `near` and `far`, their squares and their cubes, as one vector. All are exact.
    pub const POWERS: [f16; 8] = {
        let [near, far] = POINTS;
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

    /// What multiplies the first tap at 0, the three taps at `near`, and those at `far`, rounded to f16.
    pub const WEIGHT_FACTORS: [f16; 8] = {
        const fn factor(x: f64, other: f64, power: f64) -> f16 {
            f16::from_f64_const(power / (2.0 * x * x * (x * x - other * other)))
        }
        let [a, b] = POINTS;
        let zero = f16::from_f64_const(1.0 / (a * a * b * b));
        let near = [factor(a, b, 1.0), factor(a, b, a), factor(a, b, a * a)];
        let far = [factor(b, a, 1.0), factor(b, a, b), factor(b, a, b * b)];
        [zero, near[0], near[1], near[2], far[0], far[1], far[2], f16::ZERO]
    };

    impl Transform for f16 {
        #[inline]
        fn scaled_weight(weight: f16) -> f16 {
            weight
        }

        /// Each step is rounded to f16, but held in f64, which is faster than converting it.
        #[inline]
        fn weight_points(taps: [f16; 9]) -> [f16; 36] {
            let wide = |x: f16| f64::from(widen(x));
            let (taps, factors) = (taps.map(wide), WEIGHT_FACTORS.map(wide));
            let transform = |[a, b, c]: [f64; 3]| {
                let [near, far] = [1, 4].map(|at| {
                    let even = round(round(a * factors[at]) + c * factors[at + 2]);
                    [round(even + b * factors[at + 1]), round(even - b * factors[at + 1])]
                });
                [round(a * factors[0]), near[0], near[1], far[0], far[1], c]
            };
            let columns = [0, 1, 2].map(|x| transform([taps[x], taps[x + 3], taps[x + 6]]));
            let rows: [_; 6] = from_fn(|y| transform(columns.map(|column| column[y])));
            from_fn(|at| f16::narrow(rows[at / 6][at % 6] as f32))
        }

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
