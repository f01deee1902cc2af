//! The files of `asm-tests/digests`, compiled in so that the program is all that a board needs.

macro_rules! digest_files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../asm-tests/digests/", $name)))),*]
    };
}

/// The name and the text of each file.
pub const DIGEST_FILES: &[(&str, &str)] = digest_files![
    "gemm.txt",
    "gemm_f16_int8.txt",
    "asymmetric.txt",
    "dilated.txt",
    "matmul.txt",
    "depthwise.txt",
    "pool.txt",
    "pool_converting.txt",
    "steps.txt",
    "binary.txt",
    "steps_int8.txt",
    "axis.txt",
    "deconv.txt",
    "winograd.txt",
    "winograd_f16.txt",
    "winograd_int8.txt",
    "originals/2x2s2_avg.txt",
    "originals/2x2s2_max.txt",
    "originals/3x3s1p1_avg.txt",
    "originals/3x3s1p1_max.txt",
    "originals/3x3s2p0_avg.txt",
    "originals/3x3s2p0_max.txt",
    "originals/3x3s2p1_avg.txt",
    "originals/3x3s2p1_max.txt",
    "originals/basic_avg.txt",
    "originals/basic_global_avg.txt",
    "originals/basic_global_max.txt",
    "originals/basic_max.txt",
    "originals/conv_s1.txt",
    "originals/conv_s1_faster.txt",
    "originals/conv_s2.txt",
    "originals/conv_s2_faster.txt",
    "originals/dw.txt",
    "originals/dw_bn_relu.txt",
    "originals/dw_lite.txt",
    "originals/dw_s1p1.txt",
    "originals/global_avg.txt",
    "originals/global_max.txt",
    "originals/mobile_s1_avg.txt",
    "originals/mobile_s1_max.txt",
    "originals/mobile_s2_avg.txt",
    "originals/mobile_s2_max.txt",
];

#[test]
fn every_digest_file_is_included() {
    for folder in ["", "originals/"] {
        let path = format!("{}/../asm-tests/digests/{folder}", env!("CARGO_MANIFEST_DIR"));
        for entry in std::fs::read_dir(path).unwrap() {
            let name = format!("{folder}{}", entry.unwrap().file_name().display());
            let included = DIGEST_FILES.iter().any(|file| file.0 == name);
            assert!(included || name == "originals", "add {name} to DIGEST_FILES");
        }
    }
}
