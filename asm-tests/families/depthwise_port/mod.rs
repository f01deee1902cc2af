//! `ConvAlgorithm::DepthwiseC4`, `DepthwiseWindow` and `DepthwiseRows`.

mod defects;
mod edges;

use harness::Family;
use harness::draw::Draw;
use neonconv::ConvAlgorithm::{self, DepthwiseC4, DepthwiseRows, DepthwiseWindow};
use problem::Problem;

fn depthwise(draw: &mut Draw, algorithm: ConvAlgorithm, most: usize, size: [usize; 2]) -> Problem {
    let channels = draw.int(1..=most);
    Problem { groups: channels, ..draw.conv(algorithm, [channels; 2], size) }
}

fn draw_c4(draw: &mut Draw, size: [usize; 2]) -> Problem {
    Problem { padding: draw.padding(3), ..depthwise(draw, DepthwiseC4, 9, size) }
}

fn draw_window(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let stride = if draw.one_in(2) { [draw.int(1..=2); 2] } else { draw.ints(1..=5) };
    Problem { stride, padding: draw.padding(4), ..depthwise(draw, DepthwiseWindow, 3, size) }
}

fn draw_rows(draw: &mut Draw, size: [usize; 2]) -> Problem {
    Problem { padding: [1; 4], ..depthwise(draw, DepthwiseRows, 3, size) }
}

const C4: &[&str] = &[
    "port::depthwise::c4::interleave",
    "port::depthwise::c4::sum_tile",
    "port::depthwise::c4::write_tile",
];
const WINDOW: &[&str] = &["port::depthwise::window::windows"];
const ROWS: &[&str] = &[
    "port::depthwise::rows::outer",
    "port::depthwise::rows::inner",
    "port::depthwise::rows::outer_bn_relu",
    "port::depthwise::rows::inner_bn_relu",
];

const fn ported(
    draw: fn(&mut Draw, [usize; 2]) -> Problem,
    kernel: &'static str,
    asm: &'static [&'static str],
) -> Family {
    Family { draw, kernel, avx2: false, aarch64: asm, armv7: asm }
}

family!(c4, ported(draw_c4, "depthwise_c4", C4));
family!(window, ported(draw_window, "depthwise_window", WINDOW));
family!(rows, ported(draw_rows, "depthwise_rows", ROWS));
