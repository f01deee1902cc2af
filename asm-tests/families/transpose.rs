//! Transposes of any element.

use std::fmt::Debug;

use harness::draw::Draw;
use harness::{Family, check_line};
use neonconv::Context;
use neonconv::layout::{self, Scalar};
use problem::{Element, Op, Problem, Step};

fn shuffled(draw: &mut Draw, order: &mut [usize]) {
    (1..order.len()).for_each(|last| order.swap(last, draw.int(0..=last)));
}

fn floats(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let (channels, mut order) = (draw.pick(&[1, 2, 3, 4, 5, 9, 19]), [0, 1, 2, 3]);
    shuffled(draw, &mut order);
    let mut problem = Problem { order, ..draw.step(&[Step::Transpose], channels, size) };
    if draw.one_in(2) {
        // Few channels come last in the input, or in the output.
        problem.order = [0, 2, 3, 1];
        if draw.one_in(2) {
            problem.input[1..].rotate_left(1);
            problem.order = [0, 3, 1, 2];
        }
    }
    problem
}

fn narrow(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = floats(draw, size);
    match draw.pick(&[Element::U8, Element::I8, Element::F16, Element::F16]) {
        Element::F16 if draw.one_in(2) => {
            let op = Op::Step(draw.pick(&[Step::ToNchw, Step::ToNhwc]));
            Problem { op, element: Element::F16, ..problem }
        }
        element => problem.with_element(element),
    }
}

const FLOATS: &[&str] = &[
    "neon::layout::bits32::deinterleave_4",
    "neon::deconv::f32::interleave_4",
    "transpose::f32::transpose_4x4",
];
const NARROW: &[&str] = &[
    "neon::layout::bits8::deinterleave_2",
    "neon::layout::bits8::deinterleave_3",
    "neon::layout::bits8::deinterleave_4",
    "neon::layout::bits16::deinterleave_2",
    "neon::layout::bits16::deinterleave_3",
    "neon::layout::bits16::deinterleave_4",
    "neon::deconv::bits16::interleave_2",
    "neon::deconv::bits16::interleave_3",
    "neon::deconv::bits16::interleave_4",
    "transpose::u8::transpose_8x8",
    "transpose::u16::transpose_4x4",
    #[cfg(target_arch = "aarch64")]
    "transpose::u16::transpose_8x8",
];

const fn family(
    draw: fn(&mut Draw, [usize; 2]) -> Problem,
    asm: &'static [&'static str],
) -> Family {
    Family { draw, kernel: "", avx2: true, aarch64: asm, armv7: asm }
}

family!(four_bytes, family(floats, FLOATS));
family!(one_or_two_bytes, family(narrow, NARROW));

#[test]
fn large_matrices_go_in_blocks() {
    for element in ["f32", "f16", "u8"] {
        check_line(&format!("transpose:Auto 1,131,2,67 order=0,3,2,1 {element}"));
    }
}

/// Checks one transpose of scrambled bits, whose slices start `skew` elements into their allocations.
fn check<T: Scalar + PartialEq + Debug>(
    context: &mut Context,
    [dims, order]: [&[usize]; 2],
    skew: usize,
    from_bits: fn(u64) -> T,
) {
    let len: usize = dims.iter().product();
    let value = |at: usize| from_bits((at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes());
    let input = Vec::from_iter((0..skew + len).map(value));
    let mut output = vec![value(0); skew + len];
    layout::transpose(context, dims, order, &input[skew..], &mut output[skew..]).unwrap();
    let strides =
        Vec::from_iter((1..=dims.len()).map(|next| dims[next..].iter().product::<usize>()));
    for (index, &got) in output[skew..].iter().enumerate() {
        let (_, from) = order.iter().rev().fold((index, skew), |(left, from), &axis| {
            (left / dims[axis], from + left % dims[axis] * strides[axis])
        });
        assert_eq!(got, input[from], "output {index} of {dims:?} in order {order:?}");
    }
}

/// Some of the integers are signalling NaNs to the kernels of f32.
#[test]
fn every_rank_and_size_of_element_keeps_its_bits() {
    let (mut draw, context) = (Draw::new(1), &mut Context::new());
    for round in 0..180 {
        let rank = round % 9;
        let dims =
            Vec::from_iter((0..rank).map(|_| draw.int(1..=[40, 40, 40, 17, 8, 5, 4, 3, 3][rank])));
        let mut order = Vec::from_iter(0..rank);
        shuffled(&mut draw, &mut order);
        let (axes, skew) = ([&dims[..], &order], round % 2);
        check(context, axes, skew, |bits| bits as u8);
        check(context, axes, skew, |bits| bits as i16);
        check(context, axes, skew, |bits| bits as u32 | 0x7f80_0000);
        check(context, axes, skew, |bits| bits as i64);
    }
    check(context, [&[3, 0, 2], &[2, 0, 1]], 0, |bits| bits);
}

#[cfg(feature = "threads")]
#[test]
fn threads_cut_images_channels_and_runs() {
    let context = &mut Context::with_threads(3).unwrap();
    for axes in [
        [&[70_001, 3][..], &[1, 0]],
        [&[3, 70_001], &[1, 0]],
        [&[2, 59, 1801], &[1, 0, 2]],
        [&[61, 59, 57], &[2, 1, 0]],
        [&[13, 2, 2, 45, 91], &[0, 3, 1, 4, 2]],
    ] {
        check(context, axes, 0, |bits| bits as u16);
    }
}
