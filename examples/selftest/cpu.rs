//! Names the machine.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs::read_to_string;
use std::process::Command;

/// Linux on Arm gives only the numbers of a core's maker and part.
fn core_name(implementer: &str, part: &str) -> String {
    let cortex = match (implementer, part) {
        ("0x41", "0xc05") => "A5",
        ("0x41", "0xc07") => "A7",
        ("0x41", "0xc08") => "A8",
        ("0x41", "0xc09") => "A9",
        ("0x41", "0xc0e") => "A17",
        ("0x41", "0xc0f") => "A15",
        ("0x41", "0xd03") => "A53",
        ("0x41", "0xd04") => "A35",
        ("0x41", "0xd05") => "A55",
        ("0x41", "0xd07") => "A57",
        ("0x41", "0xd08") => "A72",
        ("0x41", "0xd09") => "A73",
        ("0x41", "0xd0a") => "A75",
        ("0x41", "0xd0b") => "A76",
        ("0x41", "0xd0d") => "A77",
        ("0x41", "0xd41") => "A78",
        _ => return format!("implementer {implementer} part {part}"),
    };
    format!("Cortex-{cortex}")
}

/// The values of `key` in the text of `/proc/cpuinfo`, one for each core.
fn values<'a>(cpuinfo: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = cpuinfo.lines().filter_map(|line| line.split_once(':'));
    pairs.filter(move |(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

/// Each kind of core, with its count.
fn cores(cpuinfo: &str) -> Option<String> {
    let ids = values(cpuinfo, "CPU implementer").zip(values(cpuinfo, "CPU part"));
    let mut names: Vec<_> = ids.map(|(implementer, part)| core_name(implementer, part)).collect();
    if names.is_empty() {
        names.extend(values(cpuinfo, "model name").map(String::from));
    }
    let mut counts = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_insert(0) += 1;
    }
    let kinds: Vec<_> = counts.iter().map(|(name, count)| format!("{count} x {name}")).collect();
    (!kinds.is_empty()).then(|| kinds.join(", "))
}

fn apple_chip() -> Option<String> {
    let output = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub fn print() {
    let cpuinfo = read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = if OS == "macos" { apple_chip() } else { cores(&cpuinfo) };
    println!("- CPU: {}", name.as_deref().unwrap_or("unknown"));
    if let Ok(board) = read_to_string("/proc/device-tree/model") {
        println!("- Board: {}", board.trim_end_matches('\0'));
    }
    println!("- Program: {ARCH} {OS}");
    #[cfg(target_arch = "aarch64")]
    {
        use std::arch::is_aarch64_feature_detected as has;
        let [dot, f16, i8mm] =
            [has!("dotprod"), has!("fp16"), has!("i8mm")].map(|has| if has { "yes" } else { "no" });
        println!("- Extensions: dot product {dot}, f16 {f16}, i8mm {i8mm}");
    }
    if matches!(ARCH, "aarch64" | "arm") && values(&cpuinfo, "vendor_id").next().is_some() {
        println!("- **Emulated: the times below mean nothing.**");
    }
    if cfg!(debug_assertions) {
        println!("- **Built without `--release`: the times below mean nothing.**");
    }
}

#[cfg(test)]
mod tests {
    use super::cores;

    #[test]
    fn cores_are_named_and_counted() {
        let core =
            |part| format!("model name\t: ARMv8\nCPU implementer\t: 0x41\nCPU part\t: {part}\n\n");
        let cpuinfo = ["0xd05", "0xd05", "0xd0b", "0xfff"].map(core).concat();
        let expected = "2 x Cortex-A55, 1 x Cortex-A76, 1 x implementer 0x41 part 0xfff";
        assert_eq!(cores(&cpuinfo).unwrap(), expected);
        assert_eq!(cores("model\t: 85\nmodel name\t: Xeon\n").unwrap(), "1 x Xeon");
        assert_eq!(cores(""), None);
    }
}
