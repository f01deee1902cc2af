//! From a graph and its inputs' shapes to a [`Plan`].

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::arena::{Arena, BlockId, FOREVER};
use super::evaluate::{Budget, evaluate};
use super::plan::{Place, Plan, Step, Writes};
use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Arg, Args, Constant, Dims, Graph, Node, Prepared, ValueId, Work};

/// Where a value is, before the arena is laid out.
#[derive(Clone)]
enum Source {
    Outside(Place),
    Block(BlockId),
}

impl Source {
    fn block(&self) -> Option<BlockId> {
        if let Self::Block(block) = *self { Some(block) } else { None }
    }
}

/// A node that has work to do at each run, or a view of what such a node makes.
struct Task<'a> {
    node: Option<&'a Node>,
    prepared: Prepared,
    /// Each with its bytes.
    inputs: Vec<(Source, usize)>,
    outputs: Vec<BlockId>,
    element: ElementType,
    scratch: BlockId,
}

struct Planner<'a> {
    graph: &'a Graph,
    /// `None` until a value is made, and for good in a branch that is not taken.
    values: Vec<Option<(Arg, Source)>>,
    tasks: Vec<Task<'a>>,
    arena: Arena,
    budget: Budget,
}

pub fn plan(graph: &Graph, inputs: Vec<Arg>) -> Result<Plan> {
    let values = graph.values.iter().map(|value| value.constant.clone().map(known)).collect();
    let (arena, budget) = (Arena::default(), Budget::for_weights(0));
    let mut planner = Planner { graph, values, tasks: Vec::new(), arena, budget };
    for (index, (arg, &value)) in inputs.iter().zip(&graph.inputs).enumerate() {
        let source = Source::Outside(Place::Input(index, 0..bytes(arg)));
        planner.values[value] = Some(arg.value.clone().map_or((arg.clone(), source), known));
    }
    for node in &graph.nodes {
        planner.visit(node).map_err(|error| error.within(node))?;
    }
    let outputs = Vec::from_iter(graph.outputs.iter().map(|&output| planner.keep(output)));

    let Planner { mut tasks, mut arena, .. } = planner;
    drop_unread(&mut tasks, outputs.iter().filter_map(|output| output.1.block()).collect());
    tasks.iter().for_each(|task| task.share(&mut arena));
    let (ranges, arena_bytes) = arena.lay_out()?;
    let mut steps: Vec<Step> = Vec::new();
    for step in tasks.into_iter().filter_map(|task| task.into_step(&ranges)) {
        let apart = if let Some(last) = steps.last_mut() { last.join(step) } else { Some(step) };
        steps.extend(apart);
    }
    let outputs = outputs.into_iter().map(|(arg, source)| (arg, place(&source, &ranges))).collect();
    Ok(Plan { inputs, steps, outputs, arena_bytes })
}

/// Drops the tasks that lead to none of the `needed` blocks. Only their shapes were asked for, or only a
/// branch that is not taken reads them.
fn drop_unread(tasks: &mut Vec<Task<'_>>, mut needed: HashSet<BlockId>) {
    tasks.reverse();
    tasks.retain(|task| {
        let keep = task.outputs.iter().any(|output| needed.contains(output));
        needed.extend(task.inputs.iter().filter_map(|input| input.0.block()).filter(|_| keep));
        keep
    });
    tasks.reverse();
}

fn known(constant: Constant) -> (Arg, Source) {
    let source = Source::Outside(Place::Constant(constant.bytes.clone()));
    (constant.into(), source)
}

fn bytes(arg: &Arg) -> usize {
    arg.dims.count() * arg.element.size()
}

fn place(source: &Source, ranges: &[Range<usize>]) -> Place {
    match source {
        Source::Outside(place) => place.clone(),
        Source::Block(block) => Place::Arena(ranges[*block].clone()),
    }
}

impl<'a> Planner<'a> {
    fn value(&self, value: ValueId) -> &(Arg, Source) {
        self.values[value].as_ref().expect("only an If reads from a branch")
    }

    fn visit(&mut self, node: &'a Node) -> Result<()> {
        for guard in &node.guards {
            if (self.value(guard.condition).0.single()?.int(0) != 0) != guard.branch {
                return Ok(());
            }
        }
        let inputs = node.inputs.iter().map(|&input| self.values[input?].clone());
        let (args, sources): (Vec<_>, Vec<_>) = inputs.map(Option::unzip).unzip();
        let types = Vec::from_iter(node.outputs.iter().map(|&id| self.graph.values[id].element));
        let prepared = node.op.prepare(Args(&args))?;

        let is_known = |arg: &Arg| arg.value.is_some();
        let is_empty = prepared.outputs.iter().all(|dims| dims.count() == 0);
        let in_advance = match prepared.work {
            Work::Known(_) => true,
            Work::View { input, .. } => is_known(&Args(&args)[input]),
            _ => args.iter().flatten().all(is_known) && self.budget.spend(&prepared, &types),
        };
        if in_advance || is_empty {
            // An empty view of an unknown value has nothing to share.
            let prepared =
                if is_empty { Prepared { work: Work::Join, ..prepared } } else { prepared };
            for (&output, value) in
                node.outputs.iter().zip(evaluate(prepared, Args(&args), &types)?)
            {
                self.values[output] = Some(known(value));
            }
            return Ok(());
        }

        let arg = |(dims, &element): (&Dims, _)| Arg { element, dims: dims.clone(), value: None };
        let outputs = Vec::from_iter(prepared.outputs.iter().zip(&types).map(arg));
        let made = if let Work::View { input, offset } = prepared.work
            && let Some(Source::Outside(Place::Input(index, range))) = &sources[input]
        {
            let start = range.start + offset * types[0].size();
            vec![Source::Outside(Place::Input(*index, start..start + bytes(&outputs[0])))]
        } else {
            let sized = |(source, arg): (Option<Source>, &Option<Arg>)| {
                (source.unwrap_or(Source::Outside(Place::NONE)), arg.as_ref().map_or(0, bytes))
            };
            self.add_task(
                Some(node),
                prepared,
                sources.into_iter().zip(&args).map(sized).collect(),
                &outputs,
            )
        };
        for (&output, value) in node.outputs.iter().zip(outputs.into_iter().zip(made)) {
            self.values[output] = Some(value);
        }
        Ok(())
    }

    fn add_task(
        &mut self,
        node: Option<&'a Node>,
        prepared: Prepared,
        inputs: Vec<(Source, usize)>,
        outputs: &[Arg],
    ) -> Vec<Source> {
        let (now, element) = (self.tasks.len(), outputs[0].element);
        inputs.iter().filter_map(|input| input.0.block()).for_each(|id| self.arena.read(id, now));
        let outputs = Vec::from_iter(outputs.iter().map(|arg| self.arena.add(bytes(arg), now)));
        let made = outputs.iter().copied().map(Source::Block).collect();
        let scratch = self.arena.add(prepared.scratch_bytes, now);
        self.tasks.push(Task { node, prepared, inputs, outputs, element, scratch });
        made
    }

    /// Keeps an output of the graph beyond the run. The caller's inputs do not last, so those are copied.
    fn keep(&mut self, output: ValueId) -> (Arg, Source) {
        let (arg, mut source) = self.value(output).clone();
        if let Source::Outside(Place::Input(..)) = source {
            let (copy, inputs) =
                (Prepared::new(arg.dims.clone(), Work::Join), vec![(source, bytes(&arg))]);
            source = self.add_task(None, copy, inputs, std::slice::from_ref(&arg)).remove(0);
        }
        source.block().into_iter().for_each(|block| self.arena.read(block, FOREVER));
        (arg, source)
    }
}

impl Task<'_> {
    /// The parts of a join, each with its range in the output.
    fn parts(&self) -> impl Iterator<Item = (&Source, Range<usize>)> {
        let parts = if let Work::Join = self.prepared.work { &self.inputs[..] } else { &[] };
        parts.iter().filter(|part| part.1 > 0).scan(0, |end, (source, bytes)| {
            *end += bytes;
            Some((source, *end - bytes..*end))
        })
    }

    /// Whether the output could take the place of this input.
    fn overwrite(&self, arena: &mut Arena, input: usize) -> bool {
        let block = |input: usize| self.inputs[input].0.block();
        let others = (0..self.inputs.len()).filter(|&other| other != input).filter_map(block);
        block(input).is_some_and(|input| arena.overwrite(self.outputs[0], input, others))
    }

    fn share(&self, arena: &mut Arena) {
        let (output, block) = (self.outputs[0], |input: usize| self.inputs[input].0.block());
        match self.prepared.work {
            Work::View { input, offset } => {
                let host = block(input).expect("no other view is a task");
                arena.view(output, host, offset * self.element.size());
            }
            Work::Loop(ref work) => {
                // The latest is the likeliest to be in the cache, and its loop may take in this one.
                let mut inputs = work.reusable.to_vec();
                inputs.sort_by_key(|&input| Reverse(block(input)));
                _ = inputs.into_iter().any(|input| self.overwrite(arena, input));
            }
            Work::Join => {
                let parts = self.parts().filter_map(|(part, at)| Some((part.block()?, at.start)));
                arena.embed(parts, output);
            }
            Work::Run(_) | Work::Known(_) => {}
        }
    }

    /// `None` if the values are where they belong without any work.
    fn into_step(self, ranges: &[Range<usize>]) -> Option<Step> {
        let start = ranges[self.outputs[0]].start;
        let placed =
            |(part, at): (_, Range<_>)| (place(part, ranges), start + at.start..start + at.end);
        let moves = |(from, to): &_| !matches!(from, Place::Arena(from) if from == to);
        let copies = Vec::from_iter(self.parts().map(placed).filter(moves));
        let Prepared { mut outputs, work, kernel_name, .. } = self.prepared;
        if copies.is_empty() && !matches!(work, Work::Run(_) | Work::Loop(_)) {
            return None;
        }
        let mut writes: Writes = Default::default();
        let [scratch, results @ ..] = &mut writes;
        *scratch = ranges[self.scratch].clone();
        results.iter_mut().zip(&self.outputs).for_each(|(to, &id)| *to = ranges[id].clone());
        let unless_replaced = |(source, _): &(Source, usize)| match place(source, ranges) {
            Place::Arena(range) if range == ranges[self.outputs[0]] => Place::NONE,
            place => place,
        };
        Some(Step {
            inputs: self.inputs.iter().map(unless_replaced).collect(),
            copies,
            work,
            writes,
            title: self.node.map_or("Copy", |node| &node.title).into(),
            name: self.node.map(|node| node.name.clone()).unwrap_or_default(),
            element: self.element,
            dims: outputs.swap_remove(0),
            kernel_name,
            time: None,
        })
    }
}
