//! The walk through the file's graph and its branches, which turns names into values.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::attributes::Attributes;
use super::builder::{Builder, Built, Site};
use super::{Draft, Imported, order, proto, table, tensor};
use crate::element::ElementType::{Bool, F16, F32};
use crate::error::{ErrorKind, Result};
use crate::ir::{Guard, MAX_SHAPE_VALUES, Operator, Rank, ValueId};
use crate::ops::logic::Select;
use crate::ops::shape::Cast;
use crate::value_info::{Dim, ValueInfo};

/// The most inputs or outputs of a node, or of the graph.
const MAX_ARITY: usize = 4096;

pub struct Importer<'a> {
    builder: Builder,
    opset: i64,
    model_path: Option<&'a Path>,
    /// The names of each enclosing graph, with the innermost last.
    scopes: Vec<HashMap<&'a str, ValueId>>,
    /// What the model lacks, with the first value that needs it.
    refusals: BTreeMap<String, Option<&'a str>>,
    operators: BTreeMap<String, usize>,
}

impl<'a> Importer<'a> {
    pub fn new(opset: i64, model_path: Option<&'a Path>) -> Self {
        let (builder, scopes, refusals, operators) = Default::default();
        Self { builder, opset, model_path, scopes, refusals, operators }
    }

    pub fn refuse(&mut self, what: String, name: Option<&'a str>) {
        self.refusals.entry(what).or_insert(name);
    }

    /// Notes a lack of support as `None`, and passes on any other error.
    fn unless_refused<T>(
        &mut self,
        result: Result<T>,
        what: &str,
        name: &'a str,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.refuse(format!("{what} with {error}"), Some(name));
                Ok(None)
            }
            other => other.map(Some).map_err(|error| error.within(format_args!("{what} {name:?}"))),
        }
    }

    fn add(
        &mut self,
        op: impl Operator,
        inputs: &[ValueId],
        title: &str,
        name: &str,
    ) -> Result<ValueId> {
        let inputs = inputs.iter().copied().map(Some).collect();
        Ok(self.builder.add_node(Arc::new(op), inputs, (title, &name.into()))?[0])
    }

    pub fn finish(
        mut self,
        graph: &'a proto::Graph,
        metadata: BTreeMap<String, String>,
    ) -> Result<Draft> {
        let is_within = graph.outputs.len() <= MAX_ARITY;
        ensure!(is_within, Resources, "its outputs are over the limit of {MAX_ARITY}");
        ensure!(!graph.outputs.is_empty(), InvalidModel, "it has no outputs");
        let (mut inputs, mut outputs, mut names) = (Vec::new(), Vec::new(), HashMap::new());
        let constants: HashSet<_> = graph.initializers.iter().map(|tensor| &tensor.name).collect();
        for input in graph.inputs.iter().filter(|input| !constants.contains(&input.name)) {
            ensure!(
                names.len() < MAX_ARITY,
                Resources,
                "its inputs are over the limit of {MAX_ARITY}"
            );
            let value =
                match self.unless_refused(tensor::value_info(input), "an input", &input.name)? {
                    Some(info) => {
                        let (element, value) =
                            (info.element, self.builder.graph.add_value(info.element));
                        self.builder.graph.inputs.push(value);
                        self.builder.graph.values[value].rank =
                            info.dims().map_or(Rank::ANY, |dims| Rank::of(dims.len()));
                        inputs.push(info);
                        if element == F16 {
                            self.add(Cast(F32), &[value], "Cast", &input.name)?
                        } else {
                            value
                        }
                    }
                    None => self.builder.add_unknown(),
                };
            let is_new = names.insert(&*input.name, value).is_none();
            ensure!(is_new, InvalidModel, "two inputs are named {:?}", input.name);
        }
        for (output, mut value) in graph.outputs.iter().zip(self.graph(graph, names)?) {
            let (name, element) = (&output.name, self.builder.graph.values[value].element);
            let untyped = || Ok(ValueInfo { name: name.clone(), element, dims: None });
            let info = if output.kind.is_some() { tensor::value_info(output) } else { untyped() };
            let Some(info) = self.unless_refused(info, "an output", name)? else { continue };
            let agrees = tensor::widened(info.element) == element || self.builder.is_unknown(value);
            ensure!(agrees, InvalidModel, "output {info} is computed as {element}");
            if info.element == F16 {
                value = self.add(Cast(F16), &[value], "Cast", name)?;
            }
            self.builder.graph.outputs.push(value);
            outputs.push(info);
        }

        self.refuse_sizes_from_data(&inputs);
        let line = |(what, name): (&String, &Option<&str>)| match name {
            Some(name) => format!("\n  {what}, first at {name:?}"),
            None => format!("\n  {what}"),
        };
        let refusals = self.refusals.iter().map(line).collect();
        let (graph, operators) = (self.builder.graph, self.operators);
        Ok(Draft { imported: Imported { graph, inputs, outputs, metadata, operators }, refusals })
    }

    /// An input of a free size shows only in a run whether it is small enough to decide a shape.
    fn refuse_sizes_from_data(&mut self, inputs: &[ValueInfo]) {
        let (graph, deciders) = (&self.builder.graph, self.builder.graph.deciders());
        for (info, &input) in inputs.iter().zip(&graph.inputs) {
            let sizes = info.dims().unwrap_or_default().iter();
            let least = sizes.fold(1usize, |count, dim| match dim {
                Dim::Fixed(size) => count.saturating_mul(*size),
                Dim::Free(_) => count,
            });
            if let Some(node) = deciders[input].filter(|_| least > MAX_SHAPE_VALUES) {
                let what = format!("{node} with a size or a branch from the data of {info}");
                self.refusals.insert(what, None);
            }
        }
    }

    fn value(&self, name: &str) -> Result<ValueId> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        found.ok_or_else(|| error!(InvalidModel, "nothing makes {name:?}"))
    }

    /// Adds what the outputs of `graph` need, and gives their values. `names` has those of its inputs.
    fn graph(&mut self, graph: &'a proto::Graph, mut names: HashMap<&'a str, ValueId>) -> Built {
        let (nodes, needed) = order::needed(graph)?;
        for tensor in graph.initializers.iter().filter(|tensor| needed.contains(&*tensor.name)) {
            let constant = tensor::constant(tensor, self.model_path);
            let value = match self.unless_refused(constant, "a constant", &tensor.name)? {
                Some(constant) => self.builder.graph.add_constant(constant),
                None => self.builder.add_unknown(),
            };
            names.insert(&tensor.name, value);
        }
        let depth = self.scopes.len();
        self.scopes.push(names);
        for node in nodes {
            let (title, name) =
                (table::title(node), node.outputs.iter().find(|name| !name.is_empty()));
            let name = name.map_or("", String::as_str);
            let built = self.node(node, &title, name);
            let values = self.unless_refused(built, &title, name)?.unwrap_or_default();
            for (index, output) in
                node.outputs.iter().enumerate().filter(|one| needed.contains(&**one.1))
            {
                let value = values.get(index).copied().unwrap_or_else(|| {
                    if !values.is_empty() {
                        self.refuse(format!("{title} with output {index}"), Some(output));
                    }
                    self.builder.add_unknown()
                });
                let is_new = self.scopes[depth].insert(output, value).is_none();
                ensure!(
                    is_new,
                    InvalidModel,
                    "a node makes {output:?}, which is an input or a constant"
                );
            }
            *self.operators.entry(title).or_default() += 1;
        }
        let outputs = graph.outputs.iter().map(|output| self.value(&output.name)).collect();
        self.scopes.pop();
        outputs
    }

    /// Gives no values if the node is refused.
    fn node(&mut self, node: &'a proto::Node, title: &str, name: &'a str) -> Built {
        let is_within =
            node.inputs.len().max(node.outputs.len()).max(node.attributes.len()) <= MAX_ARITY;
        ensure!(
            is_within,
            Resources,
            "over the limit of {MAX_ARITY} inputs, outputs or attributes"
        );
        let input = |name: &String| (!name.is_empty()).then(|| self.value(name)).transpose();
        let inputs = node.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
        let mut attributes = Attributes::new(&node.attributes);
        if title == "If" {
            let branches = ["then_branch", "else_branch"].map(|name| attributes.graph(name));
            let (&[Some(condition)], [Some(yes), Some(no)]) = (&inputs[..], branches) else {
                bail!(InvalidModel, "it needs one input and two branches");
            };
            return self.branches(condition, [yes, no], &node.outputs);
        }
        let Some((arity, construct)) = table::find(title) else {
            self.refuse(title.into(), Some(name));
            return Ok(Vec::new());
        };
        let (least, most, count) = (*arity.start(), *arity.end(), inputs.len());
        let is_complete =
            count >= least && count <= most && inputs[..least].iter().all(Option::is_some);
        // An old opset has other inputs, and is refused already.
        if !is_complete && self.opset < 11 {
            return Ok(Vec::new());
        }
        ensure!(is_complete, InvalidModel, "an input is missing, or {count} are too many");
        let (opset, model_path, output_count) = (self.opset, self.model_path, node.outputs.len());
        let builder = &mut self.builder;
        let mut site = Site {
            builder,
            attributes,
            inputs,
            output_count,
            opset,
            model_path,
            title,
            name: name.into(),
        };
        let built = construct(&mut site);
        // A constructor that stopped early has not read all its attributes.
        let problems = Vec::from_iter(site.attributes.finish(built.is_ok()));
        let is_refused = !problems.is_empty();
        problems
            .into_iter()
            .for_each(|problem| self.refuse(format!("{title} with {problem}"), Some(name)));
        match built {
            Err(error) if !is_refused || error.kind() == ErrorKind::Unsupported => Err(error),
            Ok(values) if !is_refused => Ok(values),
            _ => Ok(Vec::new()),
        }
    }

    fn branches(
        &mut self,
        condition: ValueId,
        graphs: [&'a proto::Graph; 2],
        names: &[String],
    ) -> Built {
        let is_bool = self.builder.graph.values[condition].element == Bool;
        ensure!(
            is_bool || self.builder.is_unknown(condition),
            InvalidModel,
            "its condition is no bool"
        );
        let mut results = Vec::new();
        for (graph, branch) in graphs.into_iter().zip([true, false]) {
            ensure!(graph.outputs.len() == names.len(), InvalidModel, "a branch has other outputs");
            self.builder.guards.push(Guard { condition, branch });
            results.push(self.graph(graph, HashMap::new())?);
            self.builder.guards.pop();
        }
        let outputs = results[0].iter().zip(&results[1]).zip(names);
        outputs
            .map(|((&yes, &no), name)| self.add(Select, &[condition, yes, no], "If", name))
            .collect()
    }
}
