//! Weights in files beside the model.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::proto::Entry;
use crate::error::Result;
use crate::ir::Buffer;

/// Reads the `len` bytes that `entries` name, for the model at `model`.
pub fn read(model: Option<&Path>, entries: &[Entry], len: usize) -> Result<Buffer> {
    let entry = |key: &str| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
    let number = |key: &str| {
        let parsed = entry(key).map_or(Ok(0), |text| text.parse::<u64>());
        parsed.map_err(|_| error!(InvalidModel, "the {key} of its external data is no number"))
    };
    let name = entry("location")
        .ok_or_else(|| error!(InvalidModel, "its external data has no location"))?;
    let (offset, stated) = (number("offset")?, number("length")?);
    ensure!(
        stated == 0 || stated == len as u64,
        InvalidModel,
        "it needs {len} bytes, not {stated}"
    );
    let Some(model) = model else {
        bail!(Io, "its values are in the file {name:?}, so load the model from its path");
    };

    let io = |error: io::Error| error!(Io, "cannot read {name:?}: {error}");
    // A model hub's cache links both the model and its weights into one other folder.
    let (named, target) =
        (std::path::absolute(model).map_err(io)?, fs::canonicalize(model).map_err(io)?);
    let folder = fs::canonicalize(named.parent().unwrap_or(&named)).map_err(io)?;
    let target_folder = target.parent().unwrap_or(&target);
    let path =
        fs::canonicalize(folder.join(name)).or_else(|_| fs::canonicalize(target_folder.join(name)));
    let path = path.map_err(io)?;
    let is_beside = path.starts_with(&folder) || path.starts_with(target_folder);
    ensure!(is_beside, InvalidModel, "its file {name:?} is outside the model's folder");
    // Opening a pipe could wait for good.
    let metadata = fs::metadata(&path).map_err(io)?;
    ensure!(metadata.is_file(), InvalidModel, "{name:?} is not a regular file");
    let (size, end) = (metadata.len(), offset.saturating_add(len as u64));
    ensure!(end <= size, InvalidModel, "{name:?} has {size} bytes, but the model needs {end}");

    let (mut file, mut bytes) = (File::open(&path).map_err(io)?, Buffer::zeroed(len)?);
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).map_err(io)?;
    Ok(bytes)
}
