//! Pooling in int8 and f16.

use neonconv::ErrorKind::{InvalidSetting, WrongLength};
use neonconv::{Context, Pool2d, Quantization, Shape, f16};

use super::assert_refused;

#[test]
fn settings() {
    let [tiny, vast] = [1e-30, 1e30].map(|scale| Quantization::new(scale, 0u8).unwrap());
    for (input, output) in [(tiny, vast), (vast, tiny)] {
        let built = Pool2d::global_average().build_int8(input, output);
        assert_refused(built, InvalidSetting, &["multiplier", "1e-30", "1e30"]);
    }
    let still = Pool2d::max([2, 2]).stride([0, 1]);
    assert_refused(still.build_int8(tiny, tiny), InvalidSetting, &["stride [0, 1]"]);
    assert_refused(still.build_f16(), InvalidSetting, &["stride [0, 1]"]);
}

#[test]
fn lengths() {
    let (context, shape) = (&mut Context::new(), Shape::new(1, 1, 2, 3).unwrap());
    let (pool, one) = (Pool2d::max([2, 2]), Quantization::new(1.0, 0i8).unwrap());
    let (mut bytes, mut floats) = ([7; 3], [f16::ONE; 2]);
    let result = pool.build_int8(one, one).unwrap().run(context, shape, &[0; 6], &mut bytes);
    assert_refused(result, WrongLength, &["output has length 3", "needs 2"]);
    let result = pool.build_f16().unwrap().run(context, shape, &[f16::ZERO; 5], &mut floats);
    assert_refused(result, WrongLength, &["input has length 5", "needs 6"]);
    assert_eq!((bytes, floats), ([7; 3], [f16::ONE; 2]));
}
