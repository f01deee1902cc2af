//! Matrix products.

use neonconv::ErrorKind::{Overflow, WrongLength};
use neonconv::{Context, MatMul};

use super::{LIMIT, assert_refused};

#[test]
fn each_slice_must_suit_the_sizes() {
    let product = MatMul::new(2, 3, 4).batch(5).share_right(true);
    for (lengths, parts) in [
        ([6, 12, 40], ["left operand has length 6", "5 matrices of 2x3 needs 30"]),
        ([30, 60, 40], ["right operand has length 60", "1 matrices of 3x4 needs 12"]),
        ([30, 12, 41], ["output has length 41", "5 matrices of 2x4 needs 40"]),
    ] {
        let [left, right, mut output] = lengths.map(|len| vec![7.0f32; len]);
        assert_refused(
            product.run(&mut Context::new(), &left, &right, &mut output),
            WrongLength,
            &parts,
        );
        assert_refused(product.run_reference(&left, &right, &mut output), WrongLength, &parts);
        assert!(output.iter().all(|&x| x == 7.0));
    }
}

#[test]
fn sizes_that_overflow() {
    for (product, what) in [
        (MatMul::new(LIMIT, 2, 0), "left operand"),
        (MatMul::new(0, usize::MAX, usize::MAX), "right operand"),
        (MatMul::new(1 << 16, 0, 1 << 16).batch(LIMIT), "output"),
    ] {
        let result = product.run::<f32>(&mut Context::new(), &[], &[], &mut []);
        assert_refused(result, Overflow, &[what, &LIMIT.to_string()]);
    }
}
