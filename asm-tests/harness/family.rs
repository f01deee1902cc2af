//! The tests of a family of kernels.

use neonconv::{Context, ConvAlgorithm, ErrorKind};
use problem::{Call, Data, Element, Op, Problem};

use super::allocator::{Side, allocations};
use super::check::{assert_bits, assert_right, reference, run_guarded};
use super::draw::Draw;
use super::{cpu, registers, special};

/// Declares a module of tests for a [`Family`].
#[macro_export]
macro_rules! family {
    ($name:ident, $family:expr) => {
        mod $name {
            use super::*;
            const FAMILY: $crate::Family = $family;
            family!(@tests bits guard_pages special_values registers warm_run intended_kernels);
            #[cfg(feature = "threads")]
            family!(@tests threads);
        }
    };
    (@tests $($test:ident)*) => {
        $(
            #[test]
            fn $test() {
                FAMILY.$test();
            }
        )*
    };
}

pub struct Family {
    /// Draws a problem whose planes have the given `[height, width]`. Draws whose kernel is larger
    /// than the padded input are dropped; any other refusal fails the test.
    pub draw: fn(&mut Draw, [usize; 2]) -> Problem,
    /// What every problem's kernel name starts with, after its ISA.
    pub kernel: &'static str,
    /// Whether x86-64 has AVX2 kernels for it.
    pub avx2: bool,
    /// The asm functions that the problems must reach, as paths below `kernel::aarch64`. Those of
    /// the port start with `port::`, and those that both ISAs share with `neon::`. The kinds of
    /// core listed after a path run `PATH_CORE` in its place. With words such as `+dot` or `-i8mm`
    /// after it, a path counts only on a CPU with or without those [features](cpu::has).
    pub aarch64: &'static [&'static str],
    /// The same below `kernel::armv7`.
    pub armv7: &'static [&'static str],
}

impl Family {
    /// Problems on every `step`-th of these sizes: all up to 12x20, and some wider and taller.
    fn problems(&self, seed: u64, step: usize) -> Vec<(Problem, Data)> {
        let mut draw = Draw::new(seed);
        let mut sizes: Vec<_> = (1..=12).flat_map(|h| (1..=20).map(move |w| [h, w])).collect();
        sizes.extend((21..=72).map(|w| [draw.int(1..=9), w]));
        sizes.extend((13..=40).map(|h| [h, draw.int(1..=20)]));
        let mut attempt = |size| {
            let problem = (self.draw)(&mut draw, size);
            let valid = Data::seeded(&problem).and_then(|data| {
                problem.build(&data)?.output_shape(problem.shape()?)?;
                Ok(data)
            });
            match valid {
                Ok(data) => Some((problem, data)),
                Err(error) if error.kind() == ErrorKind::WrongShape => None,
                Err(error) => panic!("{error}: {problem}"),
            }
        };
        let wanted = sizes.len() / step;
        let problems: Vec<_> = sizes
            .into_iter()
            .step_by(step)
            .filter_map(|size| (0..8).find_map(|_| attempt(size)))
            .collect();
        assert!(problems.len() > wanted / 2, "most draws are invalid");
        problems
    }

    /// The reference's bits, with scratch that other problems have used, and the f64 result.
    pub fn bits(&self) {
        let mut context = Context::new();
        for (problem, data) in self.problems(1, 1) {
            let output = problem.run(&mut context, &data).unwrap();
            assert_bits(&output, &reference(&problem, &data), problem);
            assert_right(&problem, &data, &output);
        }
    }

    /// No access outside a slice, at either end and at any alignment, and no unwritten scratch.
    pub fn guard_pages(&self) {
        for (index, (problem, data)) in self.problems(2, 1).into_iter().enumerate() {
            let want = reference(&problem, &data);
            for (side, skew) in [(Side::End, 0), (Side::Start, [0, 1, 0, 2, 0, 3, 0][index % 7])] {
                assert_bits(&run_guarded(&problem, &data, side, skew), &want, problem);
            }
        }
    }

    /// The edges of the element type, among the inputs and the weights.
    pub fn special_values(&self) {
        let mut draw = Draw::new(3);
        for (index, (problem, mut data)) in self.problems(3, 3).into_iter().enumerate() {
            special::add(&problem, &mut data, index, &mut draw);
            let output = problem.run(&mut Context::new(), &data).unwrap();
            assert_bits(
                &output,
                &reference(&problem, &data),
                format_args!("{problem}, kind {}", index % 6),
            );
            // Winograd spreads what is not finite over its tile.
            if problem.op != Op::Conv(ConvAlgorithm::FastMath) {
                assert_right(&problem, &data, &output);
            }
        }
    }

    /// The callee-saved registers survive.
    pub fn registers(&self) {
        let mut context = Context::new();
        for (problem, data) in self.problems(4, 3) {
            let mut output = Vec::new();
            let kept =
                registers::survive(&mut || output = problem.run(&mut context, &data).unwrap());
            assert!(kept, "a callee-saved register changed: {problem}");
            assert_bits(&output, &reference(&problem, &data), problem);
        }
    }

    /// The bits of one thread on several, of which at least two write.
    #[cfg(feature = "threads")]
    pub fn threads(&self) {
        super::threads::check_some(self.problems(5, 3).into_iter().map(|drawn| drawn.0).collect());
    }

    /// A second run on one thread allocates nothing.
    pub fn warm_run(&self) {
        for (problem, data) in self.problems(6, 7) {
            let (mut context, mut call) = (Context::new(), Call::on(&problem, data).unwrap());
            let mut run = || call.run(&mut context).unwrap();
            run();
            assert_eq!(allocations(run), 0, "{problem}");
        }
    }

    /// The problems of [`guard_pages`](Self::guard_pages) run on this CPU's kernels and, as the
    /// `__trace` feature shows, reach each of the family's asm blocks.
    pub fn intended_kernels(&self) {
        let problems = self.problems(2, 1);
        let element = match problems[0].0 {
            Problem { op: Op::Step(step), .. } if step.transposes() => Element::F32,
            problem => problem.element,
        };
        let isa = cpu::expected_isa(element, self.avx2);
        let mut _core = String::new();
        for (problem, data) in problems {
            let name = problem.build(&data).unwrap().kernel_name(problem.shape().unwrap());
            if let Some((_, core)) = name.split_once('@') {
                assert!(
                    std::env::var("NEONCONV_TEST_CORE").ok().is_none_or(|want| want == core),
                    "{name}"
                );
                _core = core.into();
            }
            assert!(name.starts_with(&format!("{isa}/{}", self.kernel)), "{name} runs {problem}");
            problem.run(&mut Context::new(), &data).unwrap();
        }
        let _intended = match isa.as_str() {
            "aarch64" => self.aarch64,
            "armv7" => self.armv7,
            _ => &[],
        };
        #[cfg(feature = "__trace")]
        {
            let ran = neonconv::__take_trace();
            assert!(
                !_intended.is_empty() || isa != "portable" || ran.is_empty(),
                "asm ran: {ran:#?}"
            );
            for path in _intended {
                let (path, cores) = path.split_once(' ').unwrap_or((path, ""));
                let lacking = |word: &str| match word.split_at_checked(1) {
                    Some((sign @ ("+" | "-"), feature)) => cpu::has(feature) != (sign == "+"),
                    _ => false,
                };
                if cores.split(' ').any(lacking) {
                    continue;
                }
                let own = cores.split(' ').any(|core| !core.is_empty() && core == _core);
                let path = if own { format!("{path}_{_core}") } else { path.into() };
                let path = match path.strip_prefix("port::") {
                    Some(path) => format!("neonconv::port::kernel::{isa}::{path}"),
                    None if path.starts_with("neon::") => format!("neonconv::kernel::{path}"),
                    None => format!("neonconv::kernel::{isa}::{path}"),
                };
                assert!(ran.contains(&path), "{path} is not among {ran:#?}");
            }
        }
    }
}
