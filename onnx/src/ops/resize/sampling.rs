//! Where each output of a Resize lies in the input, and what it takes from there.

use neonconv::Resize2d;

use crate::element::Number;

/// `Resize2d` is tried for a nearest resize only up to this size, because each cell is compared.
const LONGEST_COMPARED: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Coordinates {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    /// `tf_half_pixel_for_nn`.
    HalfPixelForNearest,
    /// `tf_crop_and_resize`.
    Crop,
}

pub type Rounding = fn(f64) -> f64;

#[derive(Clone, Copy)]
pub enum Filter {
    Nearest(Rounding),
    Linear,
    /// With its coefficient.
    Cubic(f64),
}

#[derive(Clone, Copy)]
pub struct Sampling {
    pub filter: Filter,
    pub coordinates: Coordinates,
    pub antialias: bool,
    pub exclude_outside: bool,
    /// The value outside the input, under `Crop`.
    pub extrapolation: f64,
}

/// One axis of a resize.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: usize,
    pub to: usize,
    /// A fraction, so that a position takes one division and a tie is exact. It need not be `to / from`.
    pub scale: (f64, f64),
    /// The part of the input that `Crop` takes, from 0 to 1.
    pub region: (f64, f64),
}

impl Stretch {
    pub fn none(size: usize) -> Self {
        Self { from: size, to: size, scale: (1.0, 1.0), region: (0.0, 1.0) }
    }

    pub fn changes(&self) -> bool {
        self.from != self.to || self.scale.0 != self.scale.1 || self.region != (0.0, 1.0)
    }
}

impl Sampling {
    fn position(&self, stretch: Stretch, index: usize) -> f64 {
        let (at, from, to) = (index as f64, stretch.from as f64, stretch.to as f64);
        let ((up, down), (start, end)) = (stretch.scale, stretch.region);
        let centre = (at + 0.5) * down / up;
        match self.coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if stretch.to == 1 => 0.0,
            Coordinates::Crop if stretch.to == 1 => (start + end) * (from - 1.0) / 2.0,
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => centre - 0.5,
            Coordinates::HalfPixelSymmetric => (from - to * down / up) / 2.0 + centre - 0.5,
            Coordinates::AlignCorners => at * (from - 1.0) / (to - 1.0),
            Coordinates::Asymmetric => at * down / up,
            Coordinates::HalfPixelForNearest => centre,
            Coordinates::Crop => {
                start * (from - 1.0) + at * (end - start) * (from - 1.0) / (to - 1.0)
            }
        }
    }

    fn nearest(&self, stretch: Stretch, index: usize, round: Rounding) -> usize {
        (round(self.position(stretch, index)) as usize).min(stretch.from - 1)
    }

    /// The cells that an output at `position` is a blend of, each with its weight before normalising.
    fn taps(&self, stretch: Stretch, position: f64) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (filter, last) = (self.filter, stretch.from as i64 - 1);
        let width = if self.antialias { (stretch.scale.1 / stretch.scale.0).max(1.0) } else { 1.0 };
        let reach = width * if matches!(filter, Filter::Cubic(_)) { 2.0 } else { 1.0 };
        let cells = (position - reach).ceil() as i64..=(position + reach).floor() as i64;
        let keeps_outside = !self.exclude_outside;
        let cells = cells.filter(move |cell| keeps_outside || (0..=last).contains(cell));
        let taps = cells.map(move |cell| {
            let x = (cell as f64 - position).abs() / width;
            let weight = match filter {
                Filter::Cubic(a) if x <= 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
                Filter::Cubic(a) => ((x - 5.0) * x + 8.0) * x * a - 4.0 * a,
                _ => 1.0 - x,
            };
            (cell.clamp(0, last) as usize, weight)
        });
        taps.filter(|&(_, weight)| weight != 0.0)
    }

    /// Resizes the middle axis of `input`, between axes of `outer` and `inner`.
    pub fn resample<T: Number>(
        &self,
        stretch: Stretch,
        [outer, inner]: [usize; 2],
        input: &[T],
        output: &mut [T],
    ) {
        let rows = |size: usize, cell: usize| {
            (0..outer)
                .map(move |block| (block * size + cell) * inner..(block * size + cell + 1) * inner)
        };
        for index in 0..stretch.to {
            let (position, targets) = (self.position(stretch, index), || rows(stretch.to, index));
            let is_inside = (0.0..=(stretch.from - 1) as f64).contains(&position);
            if self.coordinates == Coordinates::Crop && !is_inside {
                targets().for_each(|to| output[to].fill(T::from_float(self.extrapolation)));
            } else if let Filter::Nearest(round) = self.filter {
                for (to, from) in
                    targets().zip(rows(stretch.from, self.nearest(stretch, index, round)))
                {
                    output[to].copy_from_slice(&input[from]);
                }
            } else {
                let taps = self.taps(stretch, position);
                let total: f64 = taps.clone().map(|tap| tap.1).sum();
                targets().for_each(|to| output[to].fill(T::zeroed()));
                for (cell, share) in taps.map(|(cell, weight)| (cell, weight / total)) {
                    for (to, from) in targets().zip(rows(stretch.from, cell)) {
                        for (sum, x) in output[to].iter_mut().zip(&input[from]) {
                            *sum = T::from_float(sum.float() + share * x.float());
                        }
                    }
                }
            }
        }
    }

    /// The `Resize2d` that samples at the same places, if there is one.
    pub fn as_planes(&self, stretches: &[Stretch]) -> Option<neonconv::Result<Resize2d>> {
        let size = match stretches {
            [n, c, ..] if n.changes() || c.changes() => return None,
            [_, _, width] => [1, width.to],
            [_, _, height, width] => [height.to, width.to],
            _ => return None,
        };
        let alike = |&stretch: &Stretch| {
            let Stretch { from, to, scale: (up, down), .. } = stretch;
            match (self.filter, self.coordinates) {
                (_, Coordinates::Crop) | (Filter::Cubic(_), _) => false,
                _ if !stretch.changes() => true,
                (Filter::Nearest(round), _) => {
                    let cell = |index: usize| (index as u64 * from as u64 / to as u64) as usize;
                    to <= LONGEST_COMPARED
                        && (0..to).all(|index| self.nearest(stretch, index, round) == cell(index))
                }
                _ if self.antialias && up < down => false,
                (_, Coordinates::AlignCorners) => true,
                (_, Coordinates::Asymmetric | Coordinates::HalfPixelForNearest) => false,
                (_, Coordinates::PytorchHalfPixel) if to == 1 => from == 1,
                _ => from as f64 * up == to as f64 * down,
            }
        };
        stretches[2..].iter().all(alike).then(|| match self.filter {
            Filter::Nearest(_) => Resize2d::nearest(size),
            _ => Resize2d::bilinear(size, self.coordinates == Coordinates::AlignCorners),
        })
    }
}
