//! Reads checked f32 tensors from a safetensors file.

use safetensors::{Dtype, SafeTensors};

use crate::common::Result;

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes)
            .map_err(|error| format!("it is truncated, or no safetensors file ({error})"))?;
        Ok(Self(tensors))
    }

    /// The values of the tensor `name`, which must have this shape.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.0.tensor(name)?;
        let (dtype, found) = (tensor.dtype(), tensor.shape());
        if dtype != Dtype::F32 || found != shape {
            return Err(format!("{name} is {dtype:?} {found:?}, not F32 {shape:?}").into());
        }
        let (words, _) = tensor.data().as_chunks();
        let values: Vec<f32> = words.iter().copied().map(f32::from_le_bytes).collect();
        if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return Err(format!("{name} holds {value}").into());
        }
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(dtype: &str, values: [f32; 2]) -> Vec<u8> {
        let header = format!(r#"{{"w":{{"dtype":"{dtype}","shape":[2],"data_offsets":[0,8]}}}}"#);
        let length = (header.len() as u64).to_le_bytes();
        [&length, header.as_bytes(), values.map(f32::to_le_bytes).as_flattened()].concat()
    }

    fn get(bytes: &[u8], name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        Weights::parse(bytes)?.get(name, shape)
    }

    #[test]
    fn only_whole_finite_tensors_of_the_right_kind_load() {
        let good = file("F32", [1.5, -2.0]);
        assert_eq!(get(&good, "w", &[2]).unwrap(), [1.5, -2.0]);
        assert!(get(&good, "w", &[1, 2]).is_err());
        assert!(get(&good, "other", &[2]).is_err());
        assert!(get(&file("I32", [1.5, -2.0]), "w", &[2]).is_err());
        assert!(get(&file("F32", [1.5, f32::NAN]), "w", &[2]).is_err());
        for length in 0..good.len() {
            assert!(get(&good[..length], "w", &[2]).is_err());
        }
    }
}
