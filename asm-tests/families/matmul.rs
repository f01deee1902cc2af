//! Products of two matrices that are known only at run time.

use harness::draw::Draw;
use harness::{Family, assert_bits, assert_digests, check_bits};
use neonconv::{Context, MatMul};
use problem::{Data, Element, Problem, Step};

fn product(draw: &mut Draw, [rows, columns]: [usize; 2]) -> Problem {
    let (batch, depth) = (draw.pick(&[1, 1, 2, 3]), draw.int(1..=19));
    // One row and one column each have a route of their own.
    let rows = if draw.one_in(8) { 1 } else { rows };
    Problem {
        out_channels: columns,
        by_columns: [(); 2].map(|()| draw.one_in(2)),
        shared: [(); 2].map(|()| draw.one_in(4)),
        ..draw.step(&[Step::MatMul], batch, [rows, depth])
    }
}

family!(
    products,
    Family {
        draw: product,
        kernel: "matmul",
        avx2: true,
        aarch64: &[
            "gemm::f32::gemv",
            "gemm::f32::tiles::tile_8x12",
            "gemm::f32::tiles::tile_1x12",
            "gemm::f32::tiles::tile_8x4",
            "transpose::f32::transpose_4x4",
        ],
        armv7: &["gemm::f32::gemv", "gemm::f32::tiles::tile_8x4", "gemm::f32::tiles::tile_1x4"],
    }
);

family!(
    products_f16,
    Family {
        draw: |draw, size| product(draw, size).with_element(Element::F16),
        kernel: "matmul",
        avx2: true,
        aarch64: &[
            "gemm::f16::gemv::gemv +f16",
            "gemm::f16::tiles::tile_8x24 +f16",
            "gemm::f16::tiles::tile_8x8 +f16",
        ],
        armv7: &[],
    }
);

#[test]
fn large_products_go_in_blocks_and_passes() {
    for sizes in ["1,1,131,3 out=245", "1,2,9,389 out=13", "1,1,1,389 out=37", "1,1,35,193 out=1"] {
        for words in
            ["", "left_by_columns right_by_columns f16", "right_by_columns shared_left", "f16"]
        {
            check_bits(&format!("matmul:Auto {sizes} {words}"));
        }
    }
    // A right operand that streams, and one whose rows are too far apart to read in place.
    check_bits("matmul:Auto 1,1,2,25 out=1541");
    check_bits("matmul:Auto 1,1,17,5 out=256 left_by_columns");
}

#[test]
fn many_tiny_products() {
    for columns in 1..=4 {
        for words in ["", "left_by_columns shared_right", "right_by_columns shared_left"] {
            check_bits(&format!("matmul:Auto 1,5,3,{} out={columns} {words}", 2 * columns));
        }
    }
    // Threads cut the batch within a matrix.
    #[cfg(feature = "threads")]
    harness::threads::check(
        "matmul:Auto 1,7,3,3 out=3".parse().unwrap(),
        harness::threads::HALVED_IMAGES,
    );
}

#[test]
fn a_product_has_the_bits_of_a_pointwise_convolution() {
    for element in ["f32", "f16"] {
        let product: Problem = format!("matmul:Auto 1,1,9,389 out=13 {element}").parse().unwrap();
        let conv: Problem =
            format!("conv:Auto 1,389,1,13 out=9 kernel=1,1 {element}").parse().unwrap();
        let (context, data) = (&mut Context::new(), Data::seeded(&product).unwrap());
        let swapped =
            Data { input: data.weights.clone(), weights: data.input.clone(), ..Data::default() };
        let [got, want] = [product.run(context, &data), conv.run(context, &swapped)];
        assert_bits(&got.unwrap(), &want.unwrap(), product);
    }
}

#[test]
fn empty_sizes() {
    let (context, mut output) = (&mut Context::new(), [f32::NAN; 6]);
    MatMul::new(2, 0, 3).run(context, &[], &[], &mut output).unwrap();
    assert_bits(&output, &[0.0; 6], "no depth");
    output.fill(f32::NAN);
    MatMul::new(2, 0, 3).run_reference(&[], &[], &mut output).unwrap();
    assert_bits(&output, &[0.0; 6], "no depth in the reference");
    for (product, left, right) in [
        (MatMul::new(0, 2, 3), 0, 6),
        (MatMul::new(3, 2, 0), 6, 0),
        (MatMul::new(3, 2, 3).batch(0).share_right(true), 0, 6),
        (MatMul::new(usize::MAX, 0, 0).batch(usize::MAX), 0, 0),
    ] {
        let (left, right) = (&[1.0f32; 6][..left], &[1.0; 6][..right]);
        assert_eq!(product.run(context, left, right, &mut []), Ok(()));
        assert_eq!(product.run_reference(left, right, &mut []), Ok(()));
    }
}

#[test]
fn the_scratch_is_bounded() {
    for [rows, depth, columns] in [[3000, 1, 200], [1, 100_000, 2], [2, 2, 100_000]] {
        let [left, right, mut output] =
            [rows * depth, depth * columns, rows * columns].map(|len| vec![0.0f32; len]);
        let context = &mut Context::new();
        MatMul::new(rows, depth, columns).run(context, &left, &right, &mut output).unwrap();
        assert!(context.scratch_bytes() < 256 << 10, "{context:?}");
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/matmul.txt"), 16);
}
