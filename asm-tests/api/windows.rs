//! Windows that follow from the input's size: `SAME` padding and adaptive pooling.

use neonconv::{AutoPad, Context, Conv2d, ConvAlgorithm, Padding, Pool2d, Pool2dBuilder};

use super::{assert_close, ramp, shape};

#[test]
fn same_padding_follows_the_formula_of_onnx() {
    let settings = (1..=5).flat_map(|k| (1..=4).flat_map(move |s| (1..=3).map(move |d| [k, s, d])));
    for [kernel, stride, dilation] in settings {
        for input in 1..=12usize {
            let outputs = input.div_ceil(stride);
            let total =
                ((outputs - 1) * stride + (kernel - 1) * dilation + 1).saturating_sub(input);
            let (less, more) = (total / 2, total - total / 2);
            // The width has settings of its own, which need 3 cells.
            let (size, kernel, stride, dilation) =
                ([input, 7], [kernel, 4], [stride, 2], [dilation, 1]);
            let upper = Padding::same_upper(size, kernel, stride, dilation).unwrap();
            let lower = Padding::same_lower(size, kernel, stride, dilation).unwrap();
            assert_eq!([upper.sides(), lower.sides()], [[less, 1, more, 2], [more, 2, less, 1]]);

            let builder = Conv2d::builder(1, 1, kernel).stride(stride).dilation(dilation);
            let conv = builder.padding(upper).build(&ramp(kernel[0] * 4)).unwrap();
            assert_eq!(
                conv.output_shape(shape([1, 1, input, 7])).unwrap().dims(),
                [1, 1, outputs, 4]
            );
        }
    }
}

#[test]
fn same_padding_puts_the_odd_cell_on_its_side() {
    let sums = |padding: neonconv::Result<_>| {
        let conv =
            Conv2d::builder(1, 1, [2, 2]).padding(padding.unwrap()).build(&[1.0; 4]).unwrap();
        let (input, mut output) = ([1.0, 2.0, 4.0, 8.0], [f32::NAN; 4]);
        conv.run(&mut Context::new(), shape([1, 1, 2, 2]), &input, &mut output).unwrap();
        output
    };
    assert_eq!(sums(Padding::same_upper([2, 2], [2, 2], [1, 1], [1, 1])), [15.0, 10.0, 12.0, 8.0]);
    assert_eq!(sums(Padding::same_lower([2, 2], [2, 2], [1, 1], [1, 1])), [1.0, 3.0, 5.0, 15.0]);
}

#[test]
fn auto_pad_is_the_same_padding_of_each_input() {
    type Same = fn([usize; 2], [usize; 2], [usize; 2], [usize; 2]) -> neonconv::Result<Padding>;
    let modes: [(_, Same); 3] = [
        (AutoPad::SameUpper, Padding::same_upper),
        (AutoPad::SameLower, Padding::same_lower),
        (AutoPad::Valid, |_, _, _, _| Ok(Padding::all(0))),
    ];
    let windows = [
        ([3, 3], [2, 2], [1, 1], ConvAlgorithm::SlidingWindow),
        ([2, 4], [1, 1], [1, 1], ConvAlgorithm::Auto),
        ([3, 2], [3, 1], [3, 5], ConvAlgorithm::Auto),
    ];
    for ((auto_pad, same), (kernel, stride, dilation, algorithm)) in
        modes.into_iter().flat_map(|mode| windows.map(|window| (mode, window)))
    {
        let conv = Conv2d::builder(1, 2, kernel).stride(stride).dilation(dilation);
        let (conv, weights) = (conv.algorithm(algorithm), ramp(2 * kernel[0] * kernel[1]));
        let average = Pool2d::average(kernel).stride(stride).dilation(dilation);
        let for_any_size = conv.clone().auto_pad(auto_pad).build(&weights).unwrap();
        for [h, w] in [[7, 6], [8, 13], [9, 14]] {
            let (dims, input) = ([1, 1, h, w], ramp(h * w));
            let convolve = |conv: &Conv2d| {
                let mut output = vec![f32::NAN; conv.output_shape(shape(dims)).unwrap().len()];
                conv.run(&mut Context::new(), shape(dims), &input, &mut output).unwrap();
                output
            };
            let padding = same([h, w], kernel, stride, dilation).unwrap();
            let for_this_size = conv.clone().padding(padding).build(&weights).unwrap();
            assert_eq!(convolve(&for_any_size), convolve(&for_this_size));
            assert_eq!(
                pool(average.clone().auto_pad(auto_pad), dims, &input),
                pool(average.clone().padding(padding), dims, &input)
            );
        }
    }
}

#[test]
fn a_dilated_window_takes_its_own_same_padding() {
    let padding = Padding::same_upper([1, 5], [1, 3], [1, 1], [1, 3]).unwrap();
    assert_eq!(padding.sides(), [0, 3, 0, 3]);
    let dilated = |builder: Pool2dBuilder| {
        pool(builder.dilation([1, 3]).padding(padding), [1, 1, 1, 5], &[1.0, 8.0, 2.0, 5.0, 4.0])
    };
    assert_eq!(dilated(Pool2d::max([1, 3])), [5.0, 8.0, 2.0, 5.0, 8.0]);
    assert_eq!(dilated(Pool2d::average([1, 3])), [3.0, 6.0, 2.0, 3.0, 6.0]);
}

fn pool(builder: Pool2dBuilder, dims: [usize; 4], input: &[f32]) -> Vec<f32> {
    let pool = builder.build().unwrap();
    let mut output = vec![f32::NAN; pool.output_shape(shape(dims)).unwrap().len()];
    pool.run(&mut Context::new(), shape(dims), input, &mut output).unwrap();
    output
}

#[test]
fn adaptive_pooling_has_the_windows_of_pytorch() {
    // An input size, and the first and last cell of each window.
    let axes: [(usize, &[[usize; 2]]); 7] = [
        (5, &[[0, 4]]),
        (3, &[[0, 0], [1, 1], [2, 2]]),
        (6, &[[0, 1], [2, 3], [4, 5]]),
        (5, &[[0, 1], [1, 3], [3, 4]]),
        (10, &[[0, 2], [2, 4], [5, 7], [7, 9]]),
        (2, &[[0, 0], [0, 0], [0, 1], [1, 1], [1, 1]]),
        (2, &[[0, 0], [0, 0], [1, 1], [1, 1]]),
    ];
    for ((h, rows), (w, columns)) in axes.into_iter().flat_map(|y| axes.map(|x| (y, x))) {
        // On a ramp a window's least and greatest cells are corners, and its average lies midway.
        let corner = |end: usize| -> Vec<f64> {
            let starts =
                (0..6).flat_map(|plane| rows.iter().map(move |y| (plane * h + y[end]) * w));
            starts.flat_map(|start| columns.iter().map(move |x| (start + x[end]) as f64)).collect()
        };
        let (first, last) = (corner(0), corner(1));
        let middle: Vec<_> = first.iter().zip(&last).map(|(a, b)| (a + b) / 2.0).collect();
        let (size, dims, input) = ([rows.len(), columns.len()], [2, 3, h, w], ramp(6 * h * w));
        assert_close(&pool(Pool2d::adaptive_average(size), dims, &input), &middle);
        assert_close(&pool(Pool2d::adaptive_max(size), dims, &input), &last);

        let falling: Vec<_> = input.iter().map(|x| -x).collect();
        let first: Vec<_> = first.iter().map(|x| -x).collect();
        assert_close(&pool(Pool2d::adaptive_max(size), dims, &falling), &first);
    }
}
