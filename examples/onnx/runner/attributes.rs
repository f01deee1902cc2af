//! The attributes of one node, and a list of what is wrong with them.

use std::fmt::Debug;

use rten_onnx::onnx::{AttributeProto, AttributeType, DataLocation, TensorProto};

use super::tensor::{self, Tensor};

/// Reading an attribute takes it, so those that are left are the ones that nothing understands. One
/// that is faulty reads as absent, so that all the others are still checked.
pub struct Attributes {
    unread: Vec<AttributeProto>,
    faults: Vec<String>,
}

impl Attributes {
    pub fn new(unread: Vec<AttributeProto>) -> Self {
        Self { unread, faults: Vec::new() }
    }

    /// Every fault, each as words that follow the operator's name.
    pub fn faults(self) -> impl Iterator<Item = String> {
        let unknown = self.unread.into_iter().map(|one| one.name.unwrap_or_default());
        self.faults.into_iter().chain(unknown.map(|name| format!("with the attribute {name}")))
    }

    pub fn refuse(&mut self, name: &str, value: impl Debug) {
        self.faults.push(format!("with {name} = {value:?}"));
    }

    pub fn require<T: Default>(&mut self, name: &str, value: Option<T>) -> T {
        if value.is_none() {
            self.faults.push(format!("without {name}"));
        }
        value.unwrap_or_default()
    }

    /// For attributes that change nothing here.
    pub fn ignore(&mut self, names: &[&str]) {
        self.unread.retain(|one| !names.contains(&one.name.as_deref().unwrap_or_default()));
    }

    fn take(&mut self, name: &str, kind: AttributeType) -> Option<AttributeProto> {
        let index = self.unread.iter().position(|one| one.name.as_deref() == Some(name))?;
        let found = self.unread.swap_remove(index);
        if found.r#type != Some(kind) {
            self.faults.push(format!("with {name} of the wrong type"));
            return None;
        }
        Some(found)
    }

    pub fn float(&mut self, name: &str) -> Option<f32> {
        Some(self.take(name, AttributeType::FLOAT)?.f.unwrap_or_default())
    }

    pub fn floats(&mut self, name: &str) -> Option<Vec<f32>> {
        Some(self.take(name, AttributeType::FLOATS)?.floats)
    }

    pub fn int(&mut self, name: &str) -> Option<i64> {
        Some(self.take(name, AttributeType::INT)?.i.unwrap_or_default())
    }

    pub fn ints(&mut self, name: &str) -> Option<Vec<i64>> {
        Some(self.take(name, AttributeType::INTS)?.ints)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.int(name).is_some_and(|flag| flag != 0)
    }

    /// A flag that has to be off.
    pub fn forbid(&mut self, name: &str) {
        if self.flag(name) {
            self.refuse(name, 1);
        }
    }

    /// At most `most` numbers, none of them negative.
    pub fn sizes(&mut self, name: &str, most: usize) -> Option<Vec<usize>> {
        let numbers = self.ints(name)?;
        let sizes = tensor::sizes(&numbers).ok().filter(|sizes| sizes.len() <= most);
        sizes.or_else(|| {
            self.refuse(name, numbers);
            Some(Vec::new())
        })
    }

    /// What a word stands for. The first of `choices` is the default.
    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        let word = self.take(name, AttributeType::STRING).map(|one| one.s.unwrap_or_default());
        let found = choices.iter().find(|choice| word.as_ref().is_none_or(|word| word == choice.0));
        if found.is_none() {
            self.refuse(name, word.unwrap_or_default());
        }
        found.unwrap_or(&choices[0]).1
    }

    pub fn tensor(&mut self, name: &str) -> Option<Tensor> {
        let proto = self.take(name, AttributeType::TENSOR)?.t?;
        let parsed = readable(proto).map_err(|fault| self.faults.push(fault));
        Some(parsed.unwrap_or_else(|()| Tensor::ints(&[0], Vec::new())))
    }
}

/// A constant, or its fault as words that follow its owner's name.
pub fn readable(proto: TensorProto) -> Result<Tensor, String> {
    match proto.data_type {
        _ if proto.data_location == Some(DataLocation::EXTERNAL) => Err("in another file".into()),
        Some(kind) if Tensor::TYPES.contains(&kind) => {
            let name = proto.name.clone().unwrap_or_default();
            Tensor::parse(proto).map_err(|error| format!("{name:?}, damaged: {error}"))
        }
        Some(kind) => Err(format!("of type {kind}")),
        None => Err("without a type".into()),
    }
}
