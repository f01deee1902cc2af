//! The order of the sum in a matrix product, which is that of a 1x1 convolution without a bias.

use crate::layer::Product;
use crate::numeric::Real;

pub(crate) fn product<T: Real>(product: &Product, operands: [&[T]; 2], output: &mut [T]) {
    let Product { rows, depth, columns, transposed, .. } = *product;
    for (index, output) in output.iter_mut().enumerate() {
        let [left, right] = product.operands(operands, index / columns / rows);
        let (row, column) = (index / columns % rows, index % columns);
        let add = |sum: T, tap: usize| {
            let a = left[if transposed[0] { tap * rows + row } else { row * depth + tap }];
            let b =
                right[if transposed[1] { column * depth + tap } else { tap * columns + column }];
            sum.mla(a, b)
        };
        let run = |first: usize| (first..depth).take(T::RUN).fold(T::default(), add).widen();
        let total = (0..depth).step_by(T::RUN).map(run).reduce(|total, run| total + run);
        *output = T::narrow(total.unwrap_or(0.0));
    }
}
