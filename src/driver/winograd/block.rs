//! A block of tiles, and the three steps that an element type takes on it.

use core::ops::Range;
use core::panic::RefUnwindSafe;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::base::Result;
use crate::cpu::Core;
use crate::cpu::blocking::gemm::TileShape;
use crate::driver::{Driver, Part};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::{Item, Plain};

pub(super) const KERNEL: &str = "winograd_4x4";

/// Some tiles of one image.
pub(super) struct Block<'a, T: Item> {
    pub core: Core,
    pub layer: &'a ConvLayer<T>,
    pub geometry: &'a Geometry,
    pub layout: &'a Layout,
    /// The outputs, which start on a tile.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<T: Item> Block<'_, T> {
    /// The tiles in a row.
    pub fn across(&self) -> usize {
        self.columns.len().div_ceil(4)
    }

    pub fn tiles(&self) -> usize {
        self.rows.len().div_ceil(4) * self.across()
    }
}

/// The sizes of a block and of its buffers.
pub(super) struct Layout {
    /// A block's tiles in a row, its rows of tiles, and its output channels.
    pub across: usize,
    pub rows: usize,
    pub channels: usize,
    /// The rows of tiles that have one last block: `rows`, or two if that block is narrow.
    pub group: usize,
    /// The rows and the columns of the tiles whose inputs are transformed together: a band. It is one block,
    /// unless threads share blocks of one vector.
    pub band: [usize; 2],
    /// The items of one channel at one point: a block's tiles, and room for a last whole vector.
    pub pitch: usize,
    /// Those of the inputs: one for each point, or for each row of six points side by side.
    pub matrices: usize,
    /// The bytes of one matrix of the inputs and of the products, which are whole cache lines.
    pub input_bytes: usize,
    pub product_bytes: usize,
    /// Where a thread's own inputs start. The products start at zero, and where one block has all output
    /// channels, those of each point overwrite the inputs of the point before.
    pub inputs: usize,
    /// Whether the inputs lie in the scratch that threads share.
    pub shared: bool,
    /// The items of one padded input row, and the input channels that go through a pass together.
    pub line: usize,
    pub lines: usize,
    /// The rows of tiles of each of those channels that go through it together.
    pub stack: usize,
    /// The output channels that go through a pass together.
    pub batch: usize,
}

/// The arithmetic of one element type on one ISA, with its weights. Each step finds anything in its
/// scratch, which starts on a cache line.
pub(super) trait Steps<T: Item>: Send + Sync + RefUnwindSafe {
    /// A transformed input or weight, and a sum of their products.
    type Point: Plain;
    type Product: Plain;

    /// The ISA.
    const NAME: &'static str;
    /// The GEMM's tile, whose items are points.
    const SHAPE: TileShape;
    /// Whether a block is just one vector of tiles. Each row of six points of its inputs then lies
    /// side by side, for a kernel to read as one stream, and its products never overwrite them.
    const ONE_VECTOR: bool = false;
    /// As in [`WinogradKernels`](crate::kernel::api::winograd::WinogradKernels).
    const MIN_BLOCK_TILES: usize;
    const STACKS_ROWS: bool;
    fn padded_tiles(across: usize) -> usize;

    /// The most tiles that a block aims for, and its most output channels, if the steps have limits of their
    /// own. Its products then never overwrite its inputs.
    fn max_block(_geometry: &Geometry) -> Option<[usize; 2]> {
        None
    }

    /// Whether threads share the inputs even of a large plane.
    fn shares(_geometry: &Geometry) -> bool {
        false
    }

    /// The bytes of scratch that suffice for each step. It saturates where it would overflow.
    fn scratch(layout: &Layout, geometry: &Geometry) -> usize;

    /// As [`Driver::name`].
    fn name(&self, _layer: &ConvLayer<T>, _geometry: &Geometry) -> [&'static str; 2] {
        [Self::NAME, KERNEL]
    }

    /// As [`Driver::for_call`].
    fn for_call(
        &self,
        _layer: &ConvLayer<T>,
        _geometry: &Geometry,
        _threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<T>, T>>> {
        Ok(None)
    }

    /// Transforms some `channels` of an image, for a block or a whole band. `points` has a row for each matrix
    /// of each block, and starts with the first of those channels.
    fn transform_inputs(
        &self,
        block: &Block<'_, T>,
        image: &[T],
        channels: Range<usize>,
        points: MatrixMut<'_, Self::Point>,
        scratch: &mut [u8],
    );

    /// Multiplies the inputs at every point by the weights of some output `channels`.
    fn multiply(
        &self,
        block: &Block<'_, T>,
        channels: &Range<usize>,
        points: &mut Points<'_>,
        scratch: &mut [u8],
    );

    /// Transforms the products of those channels, with a row for each point, into the output.
    fn transform_outputs(
        &self,
        block: &Block<'_, T>,
        products: Matrix<'_, Self::Product>,
        part: &mut Part<'_, T>,
        channels: Range<usize>,
        scratch: &mut [u8],
    );
}

/// The transformed inputs of a block, and their products.
pub(super) struct Points<'a> {
    layout: &'a Layout,
    /// The products, and the inputs unless they are shared.
    own: &'a mut [u8],
    shared: Option<&'a [u8]>,
}

impl<'a> Points<'a> {
    pub fn new(layout: &'a Layout, own: &'a mut [u8], shared: Option<&'a [u8]>) -> Self {
        Self { layout, own, shared }
    }

    /// Where the inputs go, unless other threads have helped to transform them already.
    pub fn own_inputs<I: Pod>(&mut self) -> Option<MatrixMut<'_, I>> {
        let pitch = self.layout.input_bytes / size_of::<I>();
        let inputs = self.shared.is_none().then(|| &mut self.own[self.layout.inputs..])?;
        Some(MatrixMut::new(cast_slice_mut(inputs), self.layout.matrices, pitch, pitch))
    }

    /// The inputs from one point on, with the spare taps, and the room for its products. These may
    /// overwrite the inputs of the points before it.
    #[inline]
    pub fn at<I: Pod, P: Pod>(&mut self, point: usize) -> (&[I], &mut [P]) {
        let &Layout { inputs, input_bytes, product_bytes, .. } = self.layout;
        let (products, inputs): (_, &[u8]) = match self.shared {
            Some(shared) => (&mut *self.own, &shared[point * input_bytes..]),
            None => {
                let (products, inputs) = self.own.split_at_mut(inputs + point * input_bytes);
                (products, inputs)
            }
        };
        (cast_slice(inputs), cast_slice_mut(&mut products[point * product_bytes..]))
    }

    /// The inputs and the products at all points. Panics if they overlap.
    pub fn apart<I: Pod, P: Pod>(&mut self) -> (Matrix<'_, I>, MatrixMut<'_, P>) {
        let &Layout { inputs, input_bytes, product_bytes, .. } = self.layout;
        let (products, own) = self.own.split_at_mut(inputs);
        let [from, to] = [input_bytes / size_of::<I>(), product_bytes / size_of::<P>()];
        let inputs =
            Matrix::new(cast_slice(self.shared.unwrap_or(own)), self.layout.matrices, from, from);
        (inputs, MatrixMut::new(cast_slice_mut(products), 36, to, to))
    }

    pub fn products<P: Pod>(&self) -> Matrix<'_, P> {
        let pitch = self.layout.product_bytes / size_of::<P>();
        Matrix::new(cast_slice(self.own), 36, pitch, pitch)
    }
}
