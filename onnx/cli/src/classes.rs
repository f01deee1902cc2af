//! The best classes of a classifier.

use std::io::{self, Write};

/// ImageNet's, one a line from class 0 on.
const LABELS: &str = include_str!("labels.txt");

/// Lists the best classes of each image, if the output is a score for each class. 1000 classes are
/// taken for ImageNet's.
pub fn top_five(out: &mut impl Write, dims: &[usize], output: &[f32]) -> io::Result<()> {
    let (&[_, classes @ (2..)] | &[_, classes @ (2..), 1, 1]) = dims else { return Ok(()) };
    let labels: Vec<_> = LABELS.lines().filter(|_| classes == 1000).collect();
    for scores in output.chunks(classes) {
        let mut ranked: Vec<_> = scores.iter().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        writeln!(out, "\nClass      Score")?;
        for (class, score) in ranked.into_iter().take(5) {
            let line = format!("{class:>5}  {score:>9.4}  {}", labels.get(class).unwrap_or(&""));
            writeln!(out, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_five_come_best_first() {
        let mut out = Vec::new();
        top_five(&mut out, &[1, 6], &[0.5, -1.0, 3.0, 0.0, 2.0, 1.0]).unwrap();
        let text = String::from_utf8(out).unwrap();
        let classes = text.lines().skip(2).flat_map(|line| line.split_whitespace().next());
        assert_eq!(Vec::from_iter(classes), ["2", "4", "5", "0", "3"]);
    }
}
