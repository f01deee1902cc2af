//! Pooling under `PoolAlgorithm::Auto`.

use neonconv::PoolAlgorithm::Auto;

use crate::harness::draw::Draw;
use crate::harness::{assert_bits, check, reference};
use crate::problem::{Data, Op, Problem};

#[test]
fn any_window() {
    let mut draw = Draw::new(0);
    for op in [Op::Max(Auto), Op::Average(Auto)].repeat(100) {
        let size = draw.ints(7..=12);
        let problem = Problem {
            stride: draw.ints(1..=3),
            dilation: draw.ints(1..=3),
            padding: draw.padding(2),
            ..draw.pool(op, 2, size)
        };
        let data = Data::seeded(&problem).unwrap();
        assert_bits(&check(&problem, &data), &reference(&problem, &data), problem);
    }
}
