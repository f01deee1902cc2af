//! Tells the tests whether they have ONNX's cases. Only at compile time can a test be marked as
//! ignored, and one that returned early would print "ok".

fn main() {
    println!("cargo::rustc-check-cfg=cfg(onnx_cases)");
    println!("cargo::rerun-if-env-changed=NEONCONV_ONNX_CASES");
    if std::env::var_os("NEONCONV_ONNX_CASES").is_some() {
        println!("cargo::rustc-cfg=onnx_cases");
    }
}
