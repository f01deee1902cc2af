//! Dense and grouped convolutions under `ConvAlgorithm::Auto`.

use crate::harness::assert_digests;

#[test]
fn digests() {
    assert_digests(include_str!("../digests/dense.txt"), 48);
}
