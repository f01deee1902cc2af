//! Turns any bytes into a problem: a tame one that suits the algorithm, then up to three changes
//! that make it wild.

use neonconv::layout::PixelFormat;
use neonconv::{Activation, ConvAlgorithm, PoolAlgorithm};
use problem::{Element, Op, Problem, Step, Windows};

use super::model::MAX_LEN;
use crate::draw::SECOND_PASS;

/// The problem that `bytes` stand for. Missing bytes count as zeros.
pub fn problem(op: Op, element: Element, bytes: &[u8]) -> Problem {
    let floats = in_f32(op, bytes);
    let mut problem = floats.with_element(element);
    if element.is_int8() {
        let bit = |index: u32| floats.seed >> index & 1 == 1;
        [problem.per_tensor, problem.full_range, problem.rescale] = [bit(8), bit(9), bit(10)];
        problem.asymmetric = bit(7) && matches!(op, Op::Conv(_));
        problem.residual = floats.residual;
        // Now and then with the steps that int8 must refuse.
        if floats.seed >> 11 == 31 {
            let Problem { activation, scale_shift, prelu, .. } = floats;
            problem = Problem { activation, scale_shift, prelu, ..problem };
        }
    }
    problem
}

fn in_f32(op: Op, bytes: &[u8]) -> Problem {
    let mut source = Source(bytes.iter());
    if let Op::Step(step) = op {
        return source.step(step);
    }
    let mut problem = source.tame(op);
    for _ in 0..source.pick(&[0, 0, 0, 1, 1, 1, 2, 3]) {
        source.disturb(&mut problem);
    }
    problem
}

/// Choices of one byte each, so that a fuzzer's mutation changes one setting.
struct Source<'a>(std::slice::Iter<'a, u8>);

impl Source<'_> {
    fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    fn below(&mut self, end: usize) -> usize {
        usize::from(self.byte()) % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn flag(&mut self) -> bool {
        self.pick(&[false, true])
    }

    /// From 1, mostly small, and now and then beyond any tile.
    fn size(&mut self) -> usize {
        let most = self.pick(&[2, 5, 5, 10, 10, 20, 40, 140]);
        1 + self.below(most)
    }

    /// `[height, width]`, mostly equal.
    fn pair(&mut self, choices: &[usize]) -> [usize; 2] {
        let pair = [self.pick(choices), self.pick(choices)];
        self.pick(&[[pair[0]; 2], [pair[0]; 2], pair])
    }

    /// A number near zero, a power of two, or a fraction of a limit.
    fn wild(&mut self) -> usize {
        let (bit, parts) = (self.below(usize::BITS as usize), 1 + self.below(8));
        let near = self.pick(&[0, 1 << (bit % 12), 1 << bit, MAX_LEN / parts, usize::MAX / parts]);
        near.wrapping_add_signed(self.pick(&[0, 0, 1, -1, 2, -3]))
    }

    fn activation(&mut self) -> Activation {
        let (tiny, infinity) = (f32::MIN_POSITIVE / 2.0, f32::INFINITY);
        let min = self.pick(&[0.0, -0.0, -0.5, -tiny, tiny, -infinity]);
        let max = self.pick(&[6.0, 0.25, 0.25, tiny, infinity, infinity, -0.0, f32::NAN]);
        let clamp = Activation::Clamp { min, max };
        let numbers = [0.2, 0.5, -3.0, 0.0, -0.0, tiny, infinity, f32::NAN];
        let (alpha, beta) = (self.pick(&numbers), self.pick(&numbers));
        let lines = [Activation::LeakyRelu { alpha }, Activation::HardSigmoid { alpha, beta }];
        let (line, curve) = (self.pick(&lines), self.pick(&SECOND_PASS));
        self.pick(&[Activation::None, Activation::Relu, Activation::HardSwish, clamp, line, curve])
    }

    /// A tame step, with up to two wild numbers.
    fn step(&mut self, step: Step) -> Problem {
        let planes = match step {
            Step::Pixels(PixelFormat::Grey) => self.pick(&[1, 1, 3, 2]),
            Step::Pixels(_) => self.pick(&[3, 3, 3, 4]),
            _ => self.size(),
        };
        let input = [self.pick(&[1, 1, 1, 2, 3, 0]), planes, self.size(), self.size()];
        let mut problem = Problem {
            seed: u16::from_le_bytes([self.byte(), self.byte()]).into(),
            ..Problem::new(Op::Step(step), input)
        };
        if step == Step::Activate {
            problem.activation = self.activation();
        } else if step == Step::MatMul {
            (problem.input[1], problem.out_channels) = (1 + planes % 3, self.size());
            [problem.by_columns, problem.shared] = [(); 2].map(|()| [self.flag(), self.flag()]);
        } else if step.has_operand() {
            problem.operand = input.map(|size| self.pick(&[1, size]));
        } else if step == Step::Norm {
            problem.operand = [1, self.size(), self.pick(&[1, input[2], input[2], 2]), 1];
        } else if step == Step::Transpose {
            (1..4).for_each(|last| problem.order.swap(last, self.below(last + 1)));
        } else if step.resizes() {
            problem.kernel = [input[2], input[3]].map(|side| {
                let any = self.size();
                self.pick(&[side, 2 * side, 4 * side, side / 2, any, any])
            });
        }
        for _ in 0..self.pick(&[0, 0, 1, 1, 2]) {
            let own = match step {
                _ if step.resizes() => &mut problem.kernel[..],
                Step::MatMul => std::slice::from_mut(&mut problem.out_channels),
                _ if step.has_operand() => &mut problem.operand,
                _ => &mut [],
            };
            let mut numbers: Vec<_> = problem.input.iter_mut().chain(own).collect();
            let index = self.below(numbers.len());
            *numbers[index] = self.wild();
        }
        // With a third slice, a larger operand would make a larger output and no error.
        let fits = (0..4).all(|axis| [1, problem.input[axis]].contains(&problem.operand[axis]));
        if step.has_operand() && fits && self.pick(&[false, true]) {
            problem.apart = Some([(); 4].map(|()| self.pick(&[0, 0, 1])));
        }
        problem
    }

    fn tame(&mut self, op: Op) -> Problem {
        let input = [self.pick(&[1, 1, 1, 2, 3]), self.size(), self.size(), self.size()];
        let mut problem = Problem {
            kernel: self.pair(&[3, 3, 3, 1, 1, 2, 2, 5, 4, 7, 11]),
            stride: self.pair(&[1, 1, 1, 2, 2, 2, 3, 5]),
            dilation: self.pair(&[1, 1, 1, 1, 1, 2, 3]),
            seed: u16::from_le_bytes([self.byte(), self.byte()]).into(),
            ..Problem::new(op, input)
        };
        let sides = [(); 4].map(|()| self.pick(&[0, 0, 1, 1, 2, 3, 6]));
        let same = [0, 1, 0, 1].map(|axis| problem.kernel[axis] / 2);
        problem.padding = self.pick(&[[0; 4], same, [sides[0]; 4], sides]);
        match op {
            Op::Conv(algorithm) => self.conv(&mut problem, algorithm),
            Op::Max(algorithm) | Op::Average(algorithm) => self.pool(&mut problem, algorithm),
            Op::Step(_) => unreachable!("a step has no windows"),
        }
        // Most planes are made to hold a window.
        if problem.windows == Windows::Sliding && !problem.transposed && self.below(8) < 7 {
            let Problem { kernel, dilation, padding, .. } = problem;
            for axis in 0..2 {
                let reach = (kernel[axis] - 1) * dilation[axis];
                problem.input[2 + axis] += reach.saturating_sub(padding[axis] + padding[axis + 2]);
            }
        }
        problem
    }

    fn conv(&mut self, problem: &mut Problem, algorithm: ConvAlgorithm) {
        let (channels, outputs, few) = (problem.input[1], self.size(), 2 + self.below(3));
        // Groups, and the input and output channels of each.
        let (dense, depthwise) = ([1, channels, outputs], [channels, 1, 1]);
        let any =
            self.pick(&[dense, dense, depthwise, [few, 1, outputs], [few, channels, outputs]]);
        let stride = 1 + self.below(2);
        let [groups, depth, outputs] = match algorithm {
            ConvAlgorithm::Auto => any,
            ConvAlgorithm::FastMath => {
                if self.flag() {
                    square(problem, 3, 1);
                }
                any
            }
            ConvAlgorithm::SlidingWindow | ConvAlgorithm::SlidingWindowPacked => {
                square(problem, 3, stride);
                dense
            }
            ConvAlgorithm::DepthwiseC4 => {
                square(problem, 3, 1);
                depthwise
            }
            ConvAlgorithm::DepthwiseWindow => {
                (problem.kernel, problem.dilation) = ([3, 3], [1, 1]);
                depthwise
            }
            ConvAlgorithm::DepthwiseRows => {
                square(problem, 3, 1);
                problem.padding = [1; 4];
                depthwise
            }
            other => panic!("no problems for {other:?}"),
        };
        problem.groups = groups;
        (problem.input[1], problem.out_channels) = (groups * depth, groups * outputs);
        [problem.bias, problem.scale_shift, problem.residual] = [(); 3].map(|()| self.flag());
        problem.activation = self.activation();
        problem.prelu = self.below(8) == 7;
        if matches!(algorithm, ConvAlgorithm::Auto | ConvAlgorithm::FastMath) && self.below(3) == 2
        {
            problem.transposed = true;
            let most = [0, 1].map(|axis| problem.stride[axis].max(problem.dilation[axis]));
            problem.output_padding = most.map(|most| self.below(most));
        }
    }

    fn pool(&mut self, problem: &mut Problem, algorithm: PoolAlgorithm) {
        [problem.ceil_mode, problem.count_include_pad] = [self.flag(), self.flag()];
        match algorithm {
            PoolAlgorithm::Auto => {}
            PoolAlgorithm::Basic => problem.dilation = [1, 1],
            PoolAlgorithm::Rows => {
                let [size, stride, pad] = self.pick(&[[2, 2, 0], [3, 1, 1], [3, 2, 0], [3, 2, 1]]);
                square(problem, size, stride);
                problem.padding = [pad; 4];
            }
            PoolAlgorithm::Tiles => square(problem, 3, 1 + self.below(2)),
            other => panic!("no problems for {other:?}"),
        }
        for (side, cells) in problem.padding.iter_mut().enumerate() {
            *cells %= problem.kernel[side % 2];
        }
        let (sliding, adaptive) = (Windows::Sliding, Windows::Adaptive);
        problem.windows =
            self.pick(&[sliding, sliding, sliding, sliding, Windows::Global, adaptive]);
        if problem.windows != sliding {
            (problem.stride, problem.dilation, problem.padding) = ([1, 1], [1, 1], [0; 4]);
        }
    }

    /// Sets one number to a wild value, or several so that the output stays small.
    fn disturb(&mut self, problem: &mut Problem) {
        let (axis, wild, change) = (self.below(2), self.wild(), self.below(8));
        let Problem { input, kernel, stride, dilation, padding, out_channels, groups, .. } =
            problem;
        let (transposed, output_padding) = (problem.transposed, &mut problem.output_padding);
        let mut pad = |before: usize, after: usize| {
            padding[axis] = padding[axis].saturating_add(before);
            padding[axis + 2] = padding[axis + 2].saturating_add(after);
        };
        match change {
            // Taps far apart, with any one of them over the input.
            0 => {
                let gaps = kernel[axis].saturating_sub(1);
                let before = self.below(gaps + 1);
                dilation[axis] = wild;
                pad(before.saturating_mul(wild), (gaps - before).saturating_mul(wild));
            }
            // Inputs that land far apart, with all but one cropped.
            1 if transposed => {
                let gaps = input[2 + axis].saturating_sub(1);
                let before = self.below(gaps.min(255) + 1);
                stride[axis] = wild;
                pad(before.saturating_mul(wild), (gaps - before).saturating_mul(wild));
            }
            // Windows far apart, most of them in the padding.
            1 => {
                stride[axis] = wild;
                pad(self.below(3).saturating_mul(wild), self.below(3).saturating_mul(wild));
            }
            // A vast window that ends in the input, and perhaps others that cover it.
            2 => {
                kernel[axis] = wild;
                padding[axis] = wild.saturating_sub(self.size());
                if self.flag() {
                    padding[axis + 2] = wild.saturating_sub(self.size());
                    stride[axis] = wild / (1 + self.below(4));
                }
            }
            3 => stride[axis] = wild,
            // An empty batch needs no memory, whatever its planes.
            4 => (input[0], input[2 + axis]) = (0, wild),
            _ => {
                let lists = [&mut input[..], kernel, stride, dilation, padding, output_padding];
                let mut numbers: Vec<_> =
                    lists.into_iter().flatten().chain([out_channels, groups]).collect();
                let index = self.below(numbers.len());
                *numbers[index] = wild;
            }
        }
    }
}

fn square(problem: &mut Problem, size: usize, stride: usize) {
    (problem.kernel, problem.stride, problem.dilation) = ([size; 2], [stride; 2], [1; 2]);
}
