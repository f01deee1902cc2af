//! The problems on which the originals give wrong values (V) or leave their buffers (M). Each gets
//! the right value between guard pages.

use harness::check_line;

use crate::originals::assert_gives;

#[test]
fn v5_every_image_of_a_batch_is_computed() {
    assert_gives("conv:DepthwiseWindow 2,1,3,3 stride=2,2 pad=1,1,1,1", 4, 0.759169);
    check_line("conv:DepthwiseWindow 3,2,5,6 groups=2 pad=1,1,1,1 bias");
}

#[test]
fn v6_taps_keep_their_places_on_planes_of_one_or_two() {
    assert_gives("conv:DepthwiseWindow 1,1,1,1 pad=1,1,1,1", 0, 0.741187);
    for size in ["1,5", "5,1", "2,5", "5,2", "2,2"] {
        check_line(&format!("conv:DepthwiseWindow 1,1,{size} pad=1,1,1,1"));
        check_line(&format!("conv:DepthwiseWindow 1,1,{size} stride=2,2 pad=2,2,2,2"));
    }
}

#[test]
fn v7_whole_windows_keep_the_bias() {
    assert_gives("conv:DepthwiseWindow 1,1,3,3 bias", 0, 1.45222);
}

#[test]
fn v8_planes_need_not_be_square() {
    assert_gives("conv:DepthwiseRows 1,1,2,3 pad=1,1,1,1", 0, 1.04699);
    for steps in ["", "bias scale act=relu"] {
        check_line(&format!("conv:DepthwiseRows 1,2,9,4 groups=2 pad=1,1,1,1 {steps}"));
        check_line(&format!("conv:DepthwiseRows 1,2,4,9 groups=2 pad=1,1,1,1 {steps}"));
    }
}

#[test]
fn v9_a_plane_of_one_pixel_has_one_tap() {
    assert_gives("conv:DepthwiseRows 1,1,1,1 pad=1,1,1,1 bias", 0, 1.64994);
    check_line("conv:DepthwiseRows 1,1,1,1 pad=1,1,1,1 bias scale act=relu");
}

#[test]
fn v10_the_side_columns_get_the_bias_once() {
    // ReLU selects the function with the batch norm, and leaves this positive value alone.
    assert_gives("conv:DepthwiseRows 1,1,3,3 pad=1,1,1,1 bias act=relu", 3, 0.418576);
    assert_gives("conv:DepthwiseRows 1,1,3,3 pad=1,1,1,1 bias", 3, 0.418576);
}

#[test]
fn v11_the_side_columns_get_scale_and_shift_once() {
    assert_gives("conv:DepthwiseRows 1,1,3,3 pad=1,1,1,1 scale", 3, 0.529225);
}

#[test]
fn m8_leftover_channels_read_only_their_own_bias() {
    for channels in [1, 2, 3, 5] {
        check_line(&format!(
            "conv:DepthwiseC4 1,{channels},1,1 groups={channels} pad=1,1,1,1 bias"
        ));
    }
}

#[test]
fn m9_the_last_tile_lies_in_the_scratch() {
    for size in ["1,1", "1,4", "2,1", "2,2", "3,5", "17,6"] {
        check_line(&format!("conv:DepthwiseC4 1,1,{size} pad=1,1,1,1"));
    }
}

#[test]
fn m10_the_last_window_reads_nothing_past_input_or_weights() {
    check_line("conv:DepthwiseWindow 1,1,3,3");
    check_line("conv:DepthwiseWindow 1,2,5,7 groups=2 stride=2,2");
}

#[test]
fn m11_the_last_row_reads_nothing_past_the_input() {
    for size in [2, 3, 6, 7] {
        for steps in ["", "scale act=relu"] {
            check_line(&format!("conv:DepthwiseRows 1,1,{size},{size} pad=1,1,1,1 {steps}"));
        }
    }
}
