//! A matrix product as an operator. Each plane of its input is a left matrix of rows by depth, and the
//! data's weights are the right matrices.

use neonconv::{Context, Float, MatMul, Resize2d, Result, Shape};

use crate::problem::Problem;

#[derive(Clone, Debug)]
pub(crate) struct Product<T> {
    problem: Problem,
    right: Vec<T>,
}

impl Problem {
    /// Whether each operand is one matrix for the whole batch. An empty input has none to share.
    fn shares(&self) -> [bool; 2] {
        self.shared.map(|shared| shared && self.input[0] > 0)
    }

    /// The NCHW of the right operand.
    pub fn right_dims(&self) -> [usize; 4] {
        let [n, c, _, depth] = self.input;
        let [n, c] = if self.shares()[1] { [1, 1] } else { [n, c] };
        [n, c, depth, self.out_channels]
    }

    /// Where a shared left matrix lies: first or last, so that guard pages meet both of its ends.
    pub fn shared_plane(&self) -> Option<usize> {
        let last = || self.input[0] * self.input[1] - 1;
        self.shares()[0].then(|| if self.seed % 2 == 1 { last() } else { 0 })
    }
}

impl<T: Float> Product<T> {
    pub fn new(problem: Problem, right: Vec<T>) -> Self {
        Self { problem, right }
    }

    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        let [n, c, rows, _] = shape.dims();
        let [images, planes, depth, columns] = self.problem.right_dims();
        Shape::new(images, planes, depth, columns)?;
        Shape::new(n, c, rows, self.problem.out_channels)
    }

    /// A product chooses its instruction set as a resize does.
    pub fn kernel_name(&self, shape: Shape) -> String {
        match self.output_shape(shape).and_then(|_| Resize2d::nearest([1, 1])) {
            Ok(resize) => {
                let name = resize.kernel_name_for::<T>(shape);
                format!("{}/matmul", name.split('/').next().unwrap_or_default())
            }
            Err(error) => format!("none ({error})"),
        }
    }

    fn product<'a>(&self, shape: Shape, input: &'a [T]) -> (MatMul, &'a [T]) {
        let (problem, [n, c, rows, depth]) = (&self.problem, shape.dims());
        let product = MatMul::new(rows, depth, problem.out_channels)
            .batch(n * c)
            .transpose_left(problem.by_columns[0])
            .transpose_right(problem.by_columns[1])
            .share_left(problem.shares()[0])
            .share_right(problem.shares()[1]);
        let plane = problem.shared_plane().filter(|_| input.len() == shape.len());
        (product, plane.map_or(input, |plane| &input[plane * rows * depth..][..rows * depth]))
    }

    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let (product, left) = self.product(shape, input);
        product.run(context, left, &self.right, output)
    }

    pub fn run_reference(&self, shape: Shape, input: &[T], output: &mut [T]) -> Result<()> {
        let (product, left) = self.product(shape, input);
        product.run_reference(left, &self.right, output)
    }
}
