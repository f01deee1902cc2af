//! The text of a problem, and the list of layers that is written in it.

use problem::network::Plan;
use problem::{Layer, Op, Problem};

#[test]
fn every_word_is_read_and_written() {
    let sizes = "2,4,9,8 out=6 groups=2 kernel=1,2 stride=3,4 dilation=5,6 pad=7,8,9,10";
    let switches = ["global", "adaptive", "bias scale residual ceil include_pad"];
    for op in Op::all() {
        let activations =
            ["act=relu", "act=silu", "act=-1.5,6", "act=leaky:0.1", "act=hardsigmoid:0.2,0.5"];
        for words in switches
            .into_iter()
            .chain(["left_by_columns shared_right", "right_by_columns shared_left"])
            .chain(activations)
            .chain(["operand=2,1,9,1 order=0,2,3,1 prelu", "act=hardswish"])
            .chain(["f16 bias", "u8 per_tensor full_range", "i8 rescale"])
        {
            let line = format!("{op} {sizes} {words} seed=7");
            assert_eq!(line.parse::<Problem>().unwrap().to_string(), line);
        }
    }
}

#[test]
fn operations_are_counted() {
    for (line, operations) in [
        ("conv:Auto 2,6,9,7 out=4 groups=2 stride=2,1", 2 * 4 * 4 * 5 * 27),
        ("max:Rows 1,3,5,5 kernel=2,2 stride=2,2 ceil", 3 * 3 * 3 * 4),
        ("avg:Auto 1,3,5,7 global", 3 * 35),
    ] {
        assert_eq!(line.parse::<Problem>().unwrap().operations().unwrap(), operations, "{line}");
    }
}

#[test]
fn whole_networks_have_the_work_of_their_listed_layers() {
    let layers = Layer::list(include_str!("../benches/layers.txt")).unwrap();
    for (name, plan) in Plan::ALL {
        let listed = layers.iter().filter(|layer| layer.group() == name);
        let listed = listed.map(|layer| layer.times * layer.problem.operations().unwrap());
        let planned = plan().steps.into_iter().map(|step| step.problem.operations().unwrap());
        assert_eq!(listed.sum::<u64>(), planned.sum::<u64>(), "{name}");
    }
}
