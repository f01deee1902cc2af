//! Finds a CPU's `midr_el1` in the text of Linux's `/proc/cpuinfo`, without allocating.
//!
//! The text lists the online CPUs, each in a `processor` line. Newer kernels follow each such line
//! with that CPU's implementer and part. Older ones end with a single such block, which describes
//! the CPU that reads the file. So for the reader's own CPU, the first block after its `processor`
//! line is right in both formats.

/// The implementer and the part of CPU number `cpu`, in their places in `midr_el1`.
pub(super) fn midr(text: impl Iterator<Item = u8>, cpu: u32) -> Option<u32> {
    // The lines that matter are short, so a longer one is skipped.
    let (mut line, mut len) = ([0; 48], 0);
    // An old kernel that is built for one CPU has no `processor` line.
    let (mut any_listed, mut listed, mut implementer) = (false, false, None);
    for byte in text {
        if byte != b'\n' {
            if let Some(slot) = line.get_mut(len) {
                *slot = byte;
            }
            len += 1;
            continue;
        }
        match line.get(..core::mem::take(&mut len)).and_then(field) {
            Some(("processor", number)) => {
                (any_listed, listed, implementer) = (true, listed || number == cpu, None);
            }
            Some(("CPU implementer", number @ ..=0xff)) => implementer = Some(number),
            Some(("CPU part", part @ ..=0xfff)) if listed || !any_listed => {
                return Some(implementer? << 24 | part << 4);
            }
            _ => {}
        }
    }
    None
}

/// The key and the value of a line of the form `key : number`.
fn field(line: &[u8]) -> Option<(&str, u32)> {
    let colon = line.iter().position(|&byte| byte == b':')?;
    let (key, value) = (line[..colon].trim_ascii(), line[colon + 1..].trim_ascii());
    let (digits, radix) = value.strip_prefix(b"0x").map_or((value, 10), |digits| (digits, 16));
    let number = u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?;
    Some((str::from_utf8(key).ok()?, number))
}

#[cfg(test)]
pub(super) mod tests {
    const A53: u32 = 0x4100_d030;
    const A72: u32 = 0x4100_d080;

    fn identity(midr: u32) -> String {
        let (implementer, part) = (midr >> 24, midr >> 4 & 0xfff);
        format!(
            "Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 and more than fits a line\n\
             CPU implementer\t: {implementer:#04x}\nCPU architecture: 8\nCPU variant\t: 0x0\n\
             CPU part\t: {part:#05x}\nCPU revision\t: 4\n\n"
        )
    }

    /// The text for these pairs of a CPU's number and its `midr_el1`.
    pub fn sample(cpus: &[(u32, u32)]) -> String {
        let block = |&(cpu, midr): &(u32, u32)| {
            format!("processor\t: {cpu}\nBogoMIPS\t: 38.40\n{}", identity(midr))
        };
        cpus.iter().map(block).collect::<String>() + "Hardware\t: Some board\n"
    }

    /// The results for CPUs 0 to 3, with 0 for none.
    fn found(text: impl AsRef<[u8]>) -> [u32; 4] {
        [0, 1, 2, 3].map(|cpu| super::midr(text.as_ref().iter().copied(), cpu).unwrap_or(0))
    }

    #[test]
    fn each_cpu_has_its_own_block() {
        let (kryo_silver, kryo_gold) = (0x5100_8010, 0x5100_8000);
        for midrs in
            [[A53; 4], [A53, A53, A72, A72], [kryo_gold, kryo_gold, kryo_silver, kryo_silver]]
        {
            let text = sample(&(0..).zip(midrs).collect::<Vec<_>>());
            assert_eq!(found(&text), midrs);
            // Android's kernels put this line first.
            assert_eq!(found(format!("Processor\t: AArch64 Processor rev 4\n{text}")), midrs);
        }
    }

    #[test]
    fn an_offline_cpu_is_not_taken_for_another() {
        assert_eq!(found(sample(&[(0, A53), (3, A72), (10, A53)])), [A53, 0, 0, A72]);
    }

    #[test]
    fn the_old_format_has_one_block_for_all() {
        let listed = "processor\t: 0\nprocessor\t: 1\nBogoMIPS\t: 38.40\n\nprocessor\t: 3\n";
        let text = |listed| format!("Processor\t: AArch64 Processor\n{listed}{}", identity(A53));
        assert_eq!(found(text(listed)), [A53, A53, 0, A53]);
        assert_eq!(found(text("")), [A53; 4]);
    }

    #[test]
    fn garbage_names_no_core() {
        for text in [
            &b""[..],
            b"\n\n:\n: 1\n\xff\xfe: \xff\n",
            &[b':'; 5000],
            b"processor : 0\nvendor_id : GenuineIntel\n",
            b"CPU part : 0xd03\n",
            b"CPU implementer : 0x41\nCPU part : 0xd0",
            b"CPU implementer : 0x41\nCPU part : 0x1d03\n",
            b"CPU implementer : 0x141\nCPU part : 0xd03\n",
            b"CPU implementer : 0x41\nCPU part : 0xfffffffffd03\n",
            b"CPU implementer : 0x41\nprocessor : 0\nCPU part : 0xd03\n",
        ] {
            assert_eq!(found(text), [0; 4], "{}", text.escape_ascii());
        }
    }
}
