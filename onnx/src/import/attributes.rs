//! A node's attributes. Reading one never fails: what is wrong is noted, so that a refusal can list it all.

use super::proto::{self, Attribute, kind};

pub struct Attributes<'a> {
    unread: Vec<&'a Attribute>,
    problems: Vec<String>,
}

impl<'a> Attributes<'a> {
    pub fn new(all: &'a [Attribute]) -> Self {
        Self { unread: all.iter().collect(), problems: Vec::new() }
    }

    /// What was wrong. If `all_were_tried`, an attribute that nothing read is unknown.
    pub fn finish(self, all_were_tried: bool) -> impl Iterator<Item = String> {
        let unread = self.unread.into_iter().filter(move |_| all_were_tried);
        let unread = unread.map(|one| format!("the attribute {:?}", one.name));
        self.problems.into_iter().chain(unread)
    }

    pub fn refuse(&mut self, what: impl Into<String>) {
        self.problems.push(what.into());
    }

    /// For attributes that change nothing here.
    pub fn ignore(&mut self, names: &[&str]) {
        self.unread.retain(|attribute| !names.contains(&&*attribute.name));
    }

    fn take(&mut self, name: &str, kind: i32) -> Option<&'a Attribute> {
        let found = self.unread.remove(self.unread.iter().position(|one| one.name == name)?);
        if found.kind != kind {
            self.refuse(format!("{name} of another type than ONNX gives it"));
        }
        (found.kind == kind).then_some(found)
    }

    pub fn require<T: Default>(&mut self, name: &str, read: fn(&mut Self, &str) -> Option<T>) -> T {
        read(self, name).unwrap_or_else(|| {
            self.refuse(format!("no {name}"));
            T::default()
        })
    }

    pub fn float(&mut self, name: &str) -> Option<f32> {
        Some(self.take(name, kind::FLOAT)?.float)
    }

    /// A float that must be finite.
    pub fn number(&mut self, name: &str, default: f32) -> f32 {
        let value = self.float(name).unwrap_or(default);
        if !value.is_finite() {
            self.refuse(format!("{name} of {value}"));
        }
        value
    }

    pub fn int(&mut self, name: &str) -> Option<i64> {
        Some(self.take(name, kind::INT)?.int)
    }

    pub fn axis(&mut self, default: i64) -> i64 {
        self.int("axis").unwrap_or(default)
    }

    /// An integer of at least `least` that is a size on every target.
    pub fn checked(&mut self, name: &str, value: i64, least: i64) -> usize {
        if !(least..=1 << 27).contains(&value) {
            self.refuse(format!("{name} of {value}"));
            return least as usize;
        }
        value as usize
    }

    /// A size of at least 1.
    pub fn count(&mut self, name: &str) -> Option<usize> {
        let value = self.int(name)?;
        Some(self.checked(name, value, 1))
    }

    pub fn flag(&mut self, name: &str, default: bool) -> bool {
        self.int(name).map_or(default, |value| value != 0)
    }

    /// For an integer of which only 0 is supported.
    pub fn forbid(&mut self, name: &str) {
        if self.flag(name, false) {
            self.refuse(name);
        }
    }

    pub fn floats(&mut self, name: &str) -> Option<&'a [f32]> {
        Some(&self.take(name, kind::FLOATS)?.floats)
    }

    pub fn ints(&mut self, name: &str) -> Option<&'a [i64]> {
        Some(&self.take(name, kind::INTS)?.ints)
    }

    pub fn strings(&mut self, name: &str) -> Option<&'a [Vec<u8>]> {
        Some(&self.take(name, kind::STRINGS)?.strings)
    }

    pub fn tensor(&mut self, name: &str) -> Option<&'a proto::Tensor> {
        self.take(name, kind::TENSOR)?.tensor.as_deref()
    }

    pub fn graph(&mut self, name: &str) -> Option<&'a proto::Graph> {
        self.take(name, kind::GRAPH)?.graph.as_deref()
    }

    /// The value that goes with a string. The first choice is the default.
    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        let given =
            self.take(name, kind::STRING).map_or(choices[0].0.as_bytes(), |one| &one.string);
        let found = choices.iter().find(|choice| choice.0.as_bytes() == given);
        if found.is_none() {
            self.refuse(format!("{name} {:?}", String::from_utf8_lossy(given)));
        }
        found.unwrap_or(&choices[0]).1
    }
}
