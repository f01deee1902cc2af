//! A place in one buffer for each value. Values share a place when they can: a reshape and its
//! input, arithmetic in place, and the parts of a concatenation, which are then made where they
//! belong. A place is used again once its last reader has run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use super::graph::{Graph, Id, Kind};

/// The bytes in a cache line, on which each place starts.
pub const LINE: usize = 64;

/// Where a node's value lies within that of another, which may be itself.
#[derive(Clone, Copy)]
struct Home {
    owner: Id,
    offset: usize,
}

/// The offset of each node's value, and the bytes in the buffer.
pub fn plan(graph: &Graph) -> Result<(Vec<usize>, usize)> {
    let nodes = &graph.nodes;
    // The first step that needs each place, and the last. The input and the constants always stay.
    let mut lives: Vec<_> = (0..nodes.len()).map(|id| (id, id)).collect();
    for (id, node) in nodes.iter().enumerate() {
        node.inputs.iter().for_each(|&input| lives[input].1 = lives[input].1.max(id));
        if matches!(node.kind, Kind::Input | Kind::Constant(_)) {
            lives[id] = (0, usize::MAX);
        }
    }
    lives[graph.output].1 = usize::MAX;

    let homes = (0..nodes.len()).map(|owner| Home { owner, offset: 0 }).collect();
    let mut places = Places { homes, lives };
    (0..nodes.len()).for_each(|id| places.share_with_inputs(graph, id));

    let is_place =
        |&id: &Id| places.homes[id].owner == id && !matches!(nodes[id].kind, Kind::Removed);
    let mut owners: Vec<_> = (0..nodes.len()).filter(is_place).collect();
    owners.sort_by_key(|&owner| places.lives[owner].0);
    let (mut starts, mut len) = (vec![0; nodes.len()], 0);
    // The places in use: the end of each by its start, and their starts by their last step.
    let (mut taken, mut leaving) = (BTreeMap::new(), BTreeSet::new());
    for owner in owners {
        let ((first, last), size) =
            (places.lives[owner], nodes[owner].bytes().next_multiple_of(LINE));
        while let Some(&(_, start)) = leaving.first().filter(|&&(last, _)| last < first) {
            leaving.pop_first();
            taken.remove(&start);
        }
        let mut start: usize = 0;
        for (&next, &end) in &taken {
            if next - start >= size {
                break;
            }
            start = end;
        }
        let end = start.checked_add(size).context("the values do not fit in memory")?;
        taken.insert(start, end);
        leaving.insert((last, start));
        (starts[owner], len) = (start, len.max(end));
    }
    let homes = (0..nodes.len()).map(|id| places.home(id));
    Ok((homes.map(|home| starts[home.owner] + home.offset).collect(), len))
}

struct Places {
    homes: Vec<Home>,
    /// An owner's life spans those of all the values that have moved in so far.
    lives: Vec<(usize, usize)>,
}

impl Places {
    /// The place that holds a value in the end.
    fn home(&self, id: Id) -> Home {
        let mut home = Home { owner: id, offset: 0 };
        while self.homes[home.owner].owner != home.owner {
            let outer = self.homes[home.owner];
            home = Home { owner: outer.owner, offset: outer.offset + home.offset };
        }
        home
    }

    fn move_in(&mut self, guest: Id, home: Home) {
        let (guests, hosts) = (self.lives[guest], self.lives[home.owner]);
        self.lives[home.owner] = (hosts.0.min(guests.0), hosts.1.max(guests.1));
        self.homes[guest] = home;
    }

    fn share_with_inputs(&mut self, graph: &Graph, id: Id) {
        let node = &graph.nodes[id];
        match node.kind {
            Kind::Reshape => self.move_in(id, self.home(node.inputs[0])),
            _ if node.kind.is_in_place() => {
                let home = self.home(node.inputs[0]);
                let apart =
                    node.inputs[1..].iter().all(|&other| self.home(other).owner != home.owner);
                if apart && self.lives[home.owner].1 <= id {
                    self.move_in(id, home);
                }
            }
            // Each part is one run of the whole.
            Kind::Concat { axis } if node.dims[..axis].iter().all(|&dim| dim == 1) => {
                let mut offset = 0;
                for &part in &node.inputs {
                    let (owner, len) = (self.home(part).owner, graph.nodes[part].bytes());
                    let stays = self.lives[owner].1 == usize::MAX;
                    if owner != id && graph.nodes[owner].bytes() == len && !stays {
                        self.move_in(owner, Home { owner: id, offset });
                    }
                    offset += len;
                }
            }
            _ => {}
        }
    }
}
