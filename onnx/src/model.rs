//! A model that is loaded, optimised and packed.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use neonconv::Context;

use crate::error::Result;
use crate::exec::Program;
use crate::import::{self, Imported};
use crate::options::Options;
use crate::passes;
use crate::session::Session;
use crate::value_info::ValueInfo;

/// An ONNX model with its weights packed. Clones and sessions share them.
#[derive(Clone)]
pub struct Model {
    program: Arc<Program>,
    metadata: Arc<BTreeMap<String, String>>,
}

impl Model {
    /// Loads a file of opset 11 or later. Its external weights must lie under its folder or, if it is a
    /// link, under that of its target.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or is damaged, or memory cannot be had. If the model is not supported, the
    /// message lists all that it lacks.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        import::from_file(path)
            .and_then(|draft| Self::new(draft.supported()?, options))
            .map_err(|error| error.within(format_args!("cannot load {path:?}")))
    }

    /// Loads a model from the bytes of its file.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load), and if the model has external weights.
    pub fn from_bytes(bytes: &[u8], options: &Options) -> Result<Self> {
        Self::new(import::from_bytes(bytes)?, options)
    }

    fn new(mut imported: Imported, options: &Options) -> Result<Self> {
        passes::optimise(&mut imported.graph, options)?;
        Ok(Self::as_written(imported))
    }

    pub(crate) fn as_written(imported: Imported) -> Self {
        let Imported { graph, inputs, outputs, metadata, .. } = imported;
        let program = Arc::new(Program::new(graph, inputs, outputs));
        Self { program, metadata: metadata.into() }
    }

    /// The inputs, in the graph's order. One that has an initialiser is a constant, and is not among them.
    pub fn inputs(&self) -> &[ValueInfo] {
        &self.program.inputs
    }

    /// The outputs, in the graph's order.
    pub fn outputs(&self) -> &[ValueInfo] {
        &self.program.outputs
    }

    /// The file's `metadata_props`, where exporters put such things as the names of classes.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// A session that runs this model with the threads of `context`.
    pub fn session(&self, context: Context) -> Session {
        Session::new(Arc::clone(&self.program), context)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        model.field("inputs", &self.inputs()).field("outputs", &self.outputs());
        model.finish_non_exhaustive()
    }
}
