//! The port against the compiled originals: one test per original kernel.
//!
//! The digests are those in `digests/originals`, or the fresh ones that the script `compare` puts
//! in the folder `NEONCONV_ORIGINAL_DIGESTS`. On armv7, `dw` stands for its build with asm.

use std::path::PathBuf;
use std::{env, fs};

use harness::{assert_digests, check};
use neonconv::Context;
use problem::{Data, Problem};

/// Every check of a problem on which an original is wrong, and that output `index` is `right`. That
/// value has six digits and is for the generator's inputs, without their factor of 0.7.
#[track_caller]
pub fn assert_gives(line: &str, index: usize, right: f32) {
    let problem: Problem = line.parse().unwrap();
    let mut data = Data::seeded(&problem).unwrap();
    data.input.iter_mut().for_each(|x| *x /= 0.7);
    let got = check(&problem, &data)[index];
    assert!((got - right).abs() < 1e-5, "output {index} is {got}, not {right}: {line}");
}

/// Panics if a problem takes more than `floats` of scratch.
#[track_caller]
pub fn assert_scratch(line: &str, floats: usize) {
    let (problem, mut context): (Problem, _) = (line.parse().unwrap(), Context::new());
    problem.run(&mut context, &Data::seeded(&problem).unwrap()).unwrap();
    // A context adds up to 128 bytes to align any scratch.
    assert!(context.scratch_bytes() <= 4 * floats + 128, "{context:?}: {line}");
}

fn compare(test: &str) {
    let folder = env::var_os("NEONCONV_ORIGINAL_DIGESTS")
        .map_or(PathBuf::from("digests/originals"), PathBuf::from);
    let path = folder.join(test.trim_start_matches("digests_of_")).with_extension("txt");
    let file = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    assert_digests(&file, 64);
}

macro_rules! tests {
    ($($test:ident)*) => {
        $(
            #[test]
            fn $test() {
                compare(stringify!($test));
            }
        )*
    };
}

tests! {
    digests_of_conv_s1 digests_of_conv_s2
    digests_of_conv_s1_faster digests_of_conv_s2_faster
    digests_of_dw_lite digests_of_dw
    digests_of_dw_s1p1 digests_of_dw_bn_relu
    digests_of_basic_max digests_of_basic_avg
    digests_of_basic_global_max digests_of_basic_global_avg
    digests_of_global_max digests_of_global_avg
    digests_of_2x2s2_max digests_of_2x2s2_avg
    digests_of_3x3s1p1_max digests_of_3x3s1p1_avg
    digests_of_3x3s2p1_max digests_of_3x3s2p1_avg
    digests_of_3x3s2p0_max digests_of_3x3s2p0_avg
    digests_of_mobile_s1_max digests_of_mobile_s1_avg
    digests_of_mobile_s2_max digests_of_mobile_s2_avg
}
