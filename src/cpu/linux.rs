//! What Linux and Android tell about an aarch64 CPU. It goes through `libc`, so it needs no `std`.

use core::ffi::CStr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::cpuinfo;

/// Stands for the `midr_el1` of a core that the system does not describe.
const UNKNOWN: u32 = u32::MAX;

/// One word of the features that the kernel reports: `AT_HWCAP` or `AT_HWCAP2`.
#[inline]
pub(super) fn hwcap(word: libc::c_ulong) -> u64 {
    // SAFETY: `getauxval` takes any key and only reads the process's auxiliary vector.
    unsafe { libc::getauxval(word) }
}

/// The `midr_el1` that every thread has found so far: zero before the first, and [`UNKNOWN`] once two differ.
static COMMON_MIDR: AtomicU32 = AtomicU32::new(0);

#[inline]
pub(super) fn cores_are_alike() -> bool {
    COMMON_MIDR.load(Relaxed) != UNKNOWN
}

/// The `midr_el1` of the core that this thread is on. It is never zero.
pub(super) fn midr() -> u32 {
    let midr = current_midr();
    note(&COMMON_MIDR, midr);
    midr
}

/// It writes only when something changes, so that the line stays in every core's cache.
fn note(common: &AtomicU32, midr: u32) {
    let changed = |seen| match seen {
        0 => Some(midr),
        _ => (seen != midr && seen != UNKNOWN).then_some(UNKNOWN),
    };
    _ = common.fetch_update(Relaxed, Relaxed, changed);
}

fn current_midr() -> u32 {
    const HWCAP_CPUID: u64 = 1 << 11;
    if hwcap(libc::AT_HWCAP) & HWCAP_CPUID == 0 {
        static KNOWN: [AtomicU32; 64] = [const { AtomicU32::new(0) }; 64];
        return midr_from_file(c"/proc/cpuinfo", &KNOWN, current_cpu);
    }
    let midr: u64;
    // SAFETY: with that capability, which came in Linux 4.11, the kernel emulates the instruction.
    unsafe { core::arch::asm!("mrs {}, midr_el1", out(reg) midr, options(nomem, nostack)) };
    midr as u32
}

/// The number of the CPU that this thread is on, or 0 if the system will not tell.
fn current_cpu() -> u32 {
    // SAFETY: the call has no arguments and no preconditions.
    unsafe { libc::sched_getcpu() }.max(0) as u32
}

/// Reads `path` the first time that any thread asks from each CPU, and keeps the answer in `known`.
///
/// One reading for all CPUs would miss those that a phone has switched off at the time, and in the
/// old format would describe only the reader's cluster.
#[cold]
fn midr_from_file(path: &CStr, known: &[AtomicU32], current_cpu: impl Fn() -> u32) -> u32 {
    let cpu = current_cpu();
    let Some(known) = known.get(cpu as usize) else { return UNKNOWN };
    if let midr @ 1.. = known.load(Relaxed) {
        return midr;
    }
    let midr = read_midr(path, cpu).filter(|&midr| midr != 0).unwrap_or(UNKNOWN);
    // If the thread has moved meanwhile, the text may be about another CPU.
    if current_cpu() == cpu {
        known.store(midr, Relaxed);
    }
    midr
}

fn read_midr(path: &CStr, cpu: u32) -> Option<u32> {
    // SAFETY: `path` ends in a NUL.
    let file = unsafe { libc::open(path.as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC) };
    if file < 0 {
        return None;
    }
    let (mut buffer, mut unread) = ([0u8; 512], 0..0);
    let bytes = core::iter::from_fn(|| {
        if unread.is_empty() {
            // SAFETY: the file is open, and the buffer has room for that many bytes.
            let count = unsafe { libc::read(file, buffer.as_mut_ptr().cast(), buffer.len()) };
            unread = 0..count.max(0) as usize;
        }
        unread.next().map(|at| buffer[at])
    });
    let midr = cpuinfo::midr(bytes, cpu);
    // SAFETY: the file was opened above, and is not used again.
    unsafe { libc::close(file) };
    midr
}

/// Android's name for the SoC, padded with NULs. It is empty on other systems.
#[cfg(not(feature = "std"))]
pub(super) fn soc_name() -> impl AsRef<[u8]> {
    cfg_select! {
        target_os = "android" => {
            let mut name = [0u8; libc::PROP_VALUE_MAX as usize];
            // SAFETY: the key ends in a NUL, and no value is longer than the buffer.
            unsafe { libc::__system_property_get(c"ro.arch".as_ptr(), name.as_mut_ptr().cast()) };
            name
        }
        _ => { [0u8; 0] }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::ffi::CString;

    use super::*;
    use crate::cpu::cores::Core;
    use crate::cpu::cpuinfo::tests::sample;

    #[test]
    fn a_second_model_of_core_is_never_forgotten() {
        let common = AtomicU32::new(0);
        let seen = [7, 7, 9, 7].map(|midr| {
            note(&common, midr);
            common.load(Relaxed)
        });
        assert_eq!(seen, [7, 7, UNKNOWN, UNKNOWN]);
    }

    #[test]
    fn without_cpuid_a_thread_gets_the_kind_of_its_own_cpu() {
        let file = std::env::temp_dir().join(format!("neonconv-cpuinfo-{}", std::process::id()));
        let path = CString::new(file.to_str().unwrap()).unwrap();
        let known = [const { AtomicU32::new(0) }; 8];
        let on = |cpu| Core::of(midr_from_file(&path, &known, || cpu)).suffix;

        let mut cpus = vec![(0, 0x4100_d030), (1, 0x5100_8010), (2, 0x4100_d050), (3, 0x5100_8030)];
        std::fs::write(&file, sample(&cpus)).unwrap();
        assert_eq!([0, 1, 2, 3, 8].map(on), ["@a53", "@a53", "@a55", "@a55", "@large"]);

        // Two more CPUs come online, and a thread leaves one of them while it reads.
        cpus.extend([(4, 0x4100_d080), (5, 0x4100_d080)]);
        std::fs::write(&file, sample(&cpus)).unwrap();
        assert_eq!(on(4), "@a72");
        let cpu = Cell::new(5);
        midr_from_file(&path, &known, || cpu.replace(0));

        // Only the answers that were kept outlast the file.
        std::fs::remove_file(&file).unwrap();
        assert_eq!([0, 2, 4, 5].map(on), ["@a53", "@a55", "@a72", "@large"]);
    }
}
