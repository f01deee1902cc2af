//! Which nodes of a graph its outputs need, in an order that they can run in.

use std::collections::{HashMap, HashSet};

use super::proto::{Graph, Node};
use crate::error::Result;

/// The names that `node` reads, with those that its subgraphs take from outside.
fn reads(node: &Node) -> Vec<&str> {
    let mut names = Vec::from_iter(node.inputs.iter().map(String::as_str));
    for graph in node.attributes.iter().filter_map(|attribute| attribute.graph.as_deref()) {
        let made = graph.nodes.iter().flat_map(|node| &node.outputs);
        let given = graph.initializers.iter().map(|tensor| &tensor.name);
        let own: HashSet<&str> = made.chain(given).map(String::as_str).collect();
        let outputs = graph.outputs.iter().map(|output| output.name.as_str());
        names.extend(
            graph.nodes.iter().flat_map(reads).chain(outputs).filter(|name| !own.contains(name)),
        );
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The needed nodes, and the needed names. The file's order is kept where it is valid. It is not always:
/// converters to f16 put their casts last.
pub fn needed(graph: &Graph) -> Result<(Vec<&Node>, HashSet<&str>)> {
    let mut producers = HashMap::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        for name in node.outputs.iter().filter(|name| !name.is_empty()) {
            let is_new = producers.insert(name.as_str(), index).is_none();
            ensure!(is_new, InvalidModel, "two nodes make {name:?}");
        }
    }
    let (mut names, mut sources) = (HashSet::new(), vec![None; graph.nodes.len()]);
    let mut pending = Vec::from_iter(graph.outputs.iter().map(|output| output.name.as_str()));
    while let Some(name) = pending.pop() {
        names.insert(name);
        if let Some(&index) = producers.get(name).filter(|&&index| sources[index].is_none()) {
            let reads = reads(&graph.nodes[index]);
            sources[index] =
                Some(Vec::from_iter(reads.iter().filter_map(|name| producers.get(name).copied())));
            pending.extend(reads);
        }
    }

    // Depth first, on a stack of its own, since a chain can be long.
    let (mut order, mut on_path) = (Vec::new(), vec![false; graph.nodes.len()]);
    for root in 0..graph.nodes.len() {
        let mut path = Vec::from_iter(sources[root].take().map(|sources| (root, sources)));
        while let Some((index, rest)) = path.last_mut() {
            on_path[*index] = true;
            if let Some(source) = rest.pop() {
                let names = &graph.nodes[source].outputs;
                ensure!(
                    !on_path[source],
                    InvalidModel,
                    "the values {names:?} depend on themselves"
                );
                path.extend(sources[source].take().map(|sources| (source, sources)));
            } else {
                on_path[*index] = false;
                order.push(&graph.nodes[*index]);
                path.pop();
            }
        }
    }
    Ok((order, names))
}
