//! A place in one buffer for each value.
//!
//! Values share a place when they can: a view and its input, work in place, and the parts of a concatenation,
//! which are then made where they belong. A place is used again once its last reader has run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::error::Result;
use crate::ir::LINE;

pub type BlockId = usize;

/// The time at which the outputs are read.
pub const FOREVER: usize = usize::MAX;

/// The bytes of one value. Time counts steps.
struct Block {
    bytes: usize,
    /// When it is written and last read. That of an outermost block spans all that lie within it.
    life: (usize, usize),
    /// The block that it lies within, and its offset there.
    host: Option<(BlockId, usize)>,
}

/// All reads come first. Then the blocks are asked to share, in the order of their steps.
#[derive(Default)]
pub struct Arena(Vec<Block>);

impl Arena {
    pub fn add(&mut self, bytes: usize, time: usize) -> BlockId {
        self.0.push(Block { bytes, life: (time, time), host: None });
        self.0.len() - 1
    }

    pub fn read(&mut self, block: BlockId, time: usize) {
        let (_, last) = &mut self.0[block].life;
        *last = time.max(*last);
    }

    /// The outermost block around `block`, and the offset in that.
    fn home(&self, mut block: BlockId) -> (BlockId, usize) {
        let mut offset = 0;
        while let Some((host, within)) = self.0[block].host {
            (block, offset) = (host, offset + within);
        }
        (block, offset)
    }

    /// Puts `guest`, which is outermost, at `offset` in `host`.
    pub fn view(&mut self, guest: BlockId, host: BlockId, offset: usize) {
        let ((owner, start), (first, last)) = (self.home(host), self.0[guest].life);
        let life = &mut self.0[owner].life;
        *life = (life.0.min(first), life.1.max(last));
        self.0[guest].host = Some((owner, start + offset));
    }

    /// Lets `output` replace `input`, unless a later step or one of the `others` needs that memory. Returns
    /// whether it does.
    pub fn overwrite(
        &mut self,
        output: BlockId,
        input: BlockId,
        mut others: impl Iterator<Item = BlockId>,
    ) -> bool {
        let (owner, now) = (self.home(input).0, self.0[output].life.0);
        let is_free =
            self.0[owner].life.1 <= now && others.all(|other| self.home(other).0 != owner);
        if is_free {
            self.view(output, input, 0);
        }
        is_free
    }

    /// Lets `parts` be made at their offsets in `whole`, unless that would keep it alive for good. A piece of
    /// something else stays where it is, unless the other pieces lie beside it in order, as after a Split.
    pub fn embed(&mut self, parts: impl Iterator<Item = (BlockId, usize)>, whole: BlockId) {
        // A block whose first bytes the latest parts are, with its start in the whole, and their end.
        let mut run = None;
        for (part, offset) in parts {
            let (owner, within) = self.home(part);
            let Some(start) = offset.checked_sub(within).filter(|_| owner != whole) else {
                continue;
            };
            if within == 0 || run == Some((owner, start, offset)) {
                let (end, Block { bytes, life, .. }) =
                    (offset + self.0[part].bytes, &self.0[owner]);
                run = Some((owner, start, end));
                if end - start == *bytes && life.1 != FOREVER {
                    self.view(owner, whole, start);
                }
            }
        }
    }

    /// The range of each block, by first fit, and the bytes in the buffer.
    pub fn lay_out(&self) -> Result<(Vec<Range<usize>>, usize)> {
        let blocks = &self.0;
        let needs_room = |&id: &BlockId| blocks[id].host.is_none() && blocks[id].bytes > 0;
        let mut owners = Vec::from_iter((0..blocks.len()).filter(needs_room));
        owners.sort_by_key(|&owner| blocks[owner].life.0);
        let (mut starts, mut len) = (vec![0; blocks.len()], 0);
        // The places in use: the end of each by its start, and their starts by their last step.
        let (mut taken, mut leaving) = (BTreeMap::new(), BTreeSet::new());
        for owner in owners {
            let Block { bytes, life: (first, last), .. } = blocks[owner];
            while let Some(&(_, start)) = leaving.first().filter(|&&(last, _)| last < first) {
                leaving.pop_first();
                taken.remove(&start);
            }
            let mut start: usize = 0;
            for (&next, &end) in &taken {
                if next - start >= bytes {
                    break;
                }
                start = end;
            }
            let end = start.checked_add(bytes).and_then(|end| end.checked_next_multiple_of(LINE));
            let end = end.ok_or_else(|| error!(Resources, "the values do not fit in memory"))?;
            taken.insert(start, end);
            leaving.insert((last, start));
            (starts[owner], len) = (start, len.max(end));
        }
        let range = |id| {
            let (owner, offset) = self.home(id);
            let start = starts[owner] + offset;
            start..start + blocks[id].bytes
        };
        Ok(((0..blocks.len()).map(range).collect(), len))
    }
}
