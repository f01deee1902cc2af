//! What a file declares, for a model that cannot be loaded.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::import::{self, Imported};
use crate::value_info::ValueInfo;

/// The inputs, outputs and operators of a file, as a [`Model`](crate::Model) lists them. A model that is not
/// supported has them too, less any input or output whose type is not supported.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outline {
    /// The inputs, in the graph's order.
    pub inputs: Vec<ValueInfo>,
    /// The outputs, in the graph's order.
    pub outputs: Vec<ValueInfo>,
    /// How many nodes of each operator the outputs need.
    pub operators: BTreeMap<String, usize>,
}

impl Outline {
    /// Reads a file, and packs no weights.
    ///
    /// # Errors
    ///
    /// As [`Model::load`](crate::Model::load), but never for a lack of support.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let draft = import::from_file(path)
            .map_err(|error| error.within(format_args!("cannot load {path:?}")))?;
        let Imported { inputs, outputs, operators, .. } = draft.imported;
        Ok(Self { inputs, outputs, operators })
    }
}
