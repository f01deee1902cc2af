//! What the direct kernels of f32 and f16 share: a tile's operands, and how it finds its input rows.

/// Runs a `Direct` problem in tiles of so many `rows`. The lines are the asm of one tile, which may use
/// the `scratch` registers. The block is compiled with and without `{MASKED}`.
macro_rules! dw_direct {
    (
        $T:ident, $problem:ident, size: $size:tt, stride: [$y:tt, $x:tt], rows: $rows:tt,
        scratch: [$($scratch:ident),+], $($line:expr,)+
    ) => {{
        use $crate::cpu::blocking::CACHE_LINE;
        use $crate::kernel::api::depthwise::TILE_COLUMNS;
        use $crate::kernel::tiling::depthwise::direct::{Border, PADDING_ROW, Tile, for_each_tile};

        /// # Safety
        ///
        /// The tile comes from `for_each_tile` with these sizes, and the CPU can compute in its type.
        #[inline(always)]
        unsafe fn tile<const MASKED: bool>(tile: Tile<'_, $T>) {
            const OUTPUT_BYTES: usize = $rows * TILE_COLUMNS * size_of::<$T>();
            // SAFETY: the block touches only what the `Tile` promises. A prefetch cannot fault.
            unsafe {
                epilogue_asm!(
                    arch_extension!($T),
                    "/* Some tiles leave out {STRIDE_Y} {SECOND_MASK} {FOURTH_MASK} {LAST_MASK}",
                    $(concat!("{", stringify!($scratch), "}"),)+
                    "*/",
                    $($line,)+
                    input = inout(reg) tile.input => _,
                    pitch = in(reg) tile.pitch,
                    filter = in(reg) tile.filter,
                    bias = in(reg) &tile.channel.bias,
                    scale_shift = in(reg) tile.channel.scale_shift,
                    constants = in(reg) tile.border,
                    zeros = in(reg) tile.border.zeros.as_ptr(),
                    flags = in(reg) tile.flags,
                    output = inout(reg) tile.output => _,
                    residual = inout(reg) tile.residual() => _,
                    out_pitch = in(reg) tile.out_pitch,
                    input_prefetch = in(reg) tile.prefetch[0],
                    output_prefetch = in(reg) tile.prefetch[1],
                    at = out(reg) _,
                    $($scratch = out(reg) _,)+
                    SIZE = const $size,
                    STRIDE_Y = const $y,
                    INPUT_ROWS = const ($rows - 1) * $y + $size,
                    PADDING_ROW = const PADDING_ROW,
                    MASKED = const MASKED as u32,
                    FIRST_MASK = const Border::<$T>::mask_offset($size, 0),
                    SECOND_MASK = const Border::<$T>::mask_offset($size, 1),
                    FOURTH_MASK = const Border::<$T>::mask_offset($size, $size - 2),
                    LAST_MASK = const Border::<$T>::mask_offset($size, $size - 1),
                    INPUT_LINES = const (OUTPUT_BYTES * $y * $x).div_ceil(CACHE_LINE),
                    OUTPUT_LINES = const OUTPUT_BYTES.div_ceil(CACHE_LINE),
                )
            }
        }
        // SAFETY: the sizes are the same, and each kernel of f16 takes the token.
        for_each_tile::<$T, $size, $y, $x, $rows>($problem, #[inline(always)] |next| unsafe {
            if next.masked { tile::<true>(next) } else { tile::<false>(next) }
        })
    }};
}

/// The lines, in a tile that may have padding at its sides.
macro_rules! dw_masked {
    ($($line:expr),+ $(,)?) => { dw_if!("{MASKED}", $($line),+) };
}

/// Advances `at` to input row `$row`. The first and the last rows of a tile may be padding, so there
/// `input` keeps the row's address while `at` may point to zeros.
#[rustfmt::skip]
macro_rules! dw_seek {
    ($row:literal) => { concat!(
        ".if (", $row, ") < {SIZE} / 2 || (", $row, ") >= {INPUT_ROWS} - {SIZE} / 2
         .if (", $row, ") == {INPUT_ROWS} - {SIZE} / 2
         add {input}, {at}, {pitch}
         .elseif ", $row, "
         add {input}, {input}, {pitch}
         .endif
         tst {flags:w}, #{PADDING_ROW} << (", $row, ")
         csel {at}, {input}, {zeros}, eq
         .elseif (", $row, ") == {SIZE} / 2
         add {at}, {input}, {pitch}
         .else
         add {at}, {at}, {pitch}
         .endif\n"
    ) };
}

/// Each input row prefetches one line of the `input` and one of the `output`, until the tile has done
/// its share.
#[rustfmt::skip]
macro_rules! dw_prefetch {
    (input $row:literal) => {
        concat!(".if ", $row, " < {INPUT_LINES}\nprfm pldl1keep, [{input_prefetch}, #64 * ", $row, "]\n.endif\n")
    };
    (output $row:literal) => {
        concat!(".if ", $row, " < {OUTPUT_LINES}\nprfm pstl1keep, [{output_prefetch}, #64 * ", $row, "]\n.endif\n")
    };
}
