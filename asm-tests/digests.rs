//! Maintains the files in `digests`.

use harness::reference;
use problem::{Data, digest};

/// Not a check: replaces each `?` in this target's column of `digests/*.txt` with the reference's
/// digest. Run it with `--ignored` on the host and on armv7 after adding problems.
#[test]
#[ignore = "rewrites files"]
fn fill_in_new_lines() {
    for entry in std::fs::read_dir("digests").unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            continue;
        }
        let fill = |line: &str| {
            let mut fields: Vec<_> = line.splitn(3, ' ').map(String::from).collect();
            let column = usize::from(cfg!(target_arch = "arm"));
            if !line.starts_with('#') && fields.len() == 3 && fields[column] == "?" {
                let problem = fields[2].parse().unwrap();
                let output = reference(&problem, &Data::seeded(&problem).unwrap());
                fields[column] = format!("{:016x}", digest::digest(&output));
            }
            fields.join(" ") + "\n"
        };
        let text: String = std::fs::read_to_string(&path).unwrap().lines().map(fill).collect();
        std::fs::write(path, text).unwrap();
    }
}
