//! The orders of `SlidingwindowConv3x3s1` and `SlidingwindowConv3x3s2`. Sums start as the bias.

use super::taps::Taps;
use crate::layer::{ConvLayer, Geometry, Padding};
use crate::numeric::arith::{self, ARMV7, add};
use crate::reference::conv::epilogue;
use crate::reference::fill;

pub(crate) fn plane(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let stride = layer.window.stride[0];
    let group = if stride == 1 { 2 } else { 8 };
    let leftover = channel >= layer.out_channels / group * group;
    fill(geometry, plane, |y, x| {
        let from_asm = in_body(layer, geometry, leftover, [y, x]);
        let step = |sum: f32, taps: Taps<'_>| {
            let products = |order| {
                taps.in_order(order).fold(-0.0, |sum, (x, weight)| arith::mla(sum, x, weight))
            };
            let column = |order| {
                taps.in_order(order).fold(-0.0, |sum, (x, weight)| add(sum, arith::mul(x, weight)))
            };
            match stride {
                // The window's sum is vector code, and the last addition scalar.
                _ if !from_asm => sum + add(add(column("036"), column("258")), column("147")),
                1 => taps.mla(sum, ["012345867", "867012534"][y % 2]),
                _ if !leftover => taps.mla(sum, "012345678"),
                _ if ARMV7 => add(
                    add(taps.mla(sum, "04"), products("158")),
                    add(products("26"), products("37")),
                ),
                _ => add(taps.mla(sum, "02468"), products("1357")),
            }
        };
        let sum = Taps::of(layer, geometry, image, channel, [y, x]).fold(layer.bias[channel], step);
        epilogue(layer, channel, sum)
    });
}

/// Whether the original computes an output in asm.
fn in_body(layer: &ConvLayer, geometry: &Geometry, leftover: bool, [y, x]: [usize; 2]) -> bool {
    let [top, left, bottom, right] = geometry.padding().sides();
    let (height, width) = (geometry.y.output, geometry.x.output);
    let unpadded = geometry.padding() == Padding::all(0);
    // Whether the tile of `x` fits between column `first` and the last `spare` columns.
    let tiled = |first: usize, spare: usize| x >= first && x - (x - first) % 4 + 4 + spare <= width;
    match layer.window.stride[0] {
        1 if y % 2 == 0 && y + 1 == height => unpadded && !leftover && tiled(0, 0),
        1 => y / 2 * 2 >= top && y / 2 * 2 + 2 + bottom <= height && tiled(left, right),
        _ if unpadded => tiled(0, 0),
        _ => {
            y > top / 2
                && y + bottom / 2 + 2 + usize::from(leftover) <= height
                && tiled(left / 2 + 1, right / 2 + 2)
        }
    }
}
