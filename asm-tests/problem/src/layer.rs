//! A named problem, as a line of `benches/layers.txt`.

use std::str::FromStr;

use crate::problem::Problem;

/// `GROUP/NAME TIMES PROBLEM [| ORIGINAL]...`
#[derive(Clone, Debug)]
pub struct Layer {
    /// `GROUP/NAME`.
    pub name: String,
    /// How often its network runs it.
    pub times: u64,
    pub problem: Problem,
    /// The kernels of the ported C++ that it is compared with, each with its switches.
    pub originals: Vec<String>,
}

impl Layer {
    /// The layers of a list, in which `#` starts a comment line.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| line.parse().map_err(|error| format!("{error} in `{line}`"))).collect()
    }

    /// The part of the name before the slash.
    pub fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }
}

impl FromStr for Layer {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let mut parts = line.split('|');
        let words: Vec<_> = parts.next().unwrap_or_default().split_whitespace().collect();
        let [name, times, ref problem @ ..] = words[..] else {
            return Err("too few words".into());
        };
        Ok(Self {
            name: name.into(),
            times: times.parse().map_err(|_| format!("`{times}` is no count"))?,
            problem: problem.join(" ").parse()?,
            originals: parts.map(|original| original.trim().into()).collect(),
        })
    }
}
