//! Calls code with known values in the callee-saved registers, and sees whether they survive.

#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
mod arm {
    use std::arch::asm;

    const CANARY: u64 = 0x5a5a_1234_a5a5_4321;

    extern "C" fn enter(work: &mut &mut dyn FnMut()) {
        work();
    }

    /// Whether `work` kept d8 to d15 and the callee-saved general registers that asm may name.
    pub fn survive(mut work: &mut dyn FnMut()) -> bool {
        let floats: [u64; 8] = std::array::from_fn(|index| CANARY + index as u64);
        let integers: [usize; 8] = floats.map(|canary| !canary as usize);
        let (mut d, mut r) = (floats, integers);
        // SAFETY: the block makes one C call, and declares all that it and the callee change.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            asm!(
                "blr x1",
                in("x0") &mut work,
                in("x1") enter,
                inout("d8") d[0], inout("d9") d[1], inout("d10") d[2], inout("d11") d[3],
                inout("d12") d[4], inout("d13") d[5], inout("d14") d[6], inout("d15") d[7],
                inout("x20") r[0], inout("x21") r[1], inout("x22") r[2], inout("x23") r[3],
                inout("x24") r[4], inout("x25") r[5], inout("x26") r[6], inout("x27") r[7],
                clobber_abi("C"),
            );
        }
        // SAFETY: as above. The pushes keep the stack aligned, and `d` holds eight registers.
        #[cfg(target_arch = "arm")]
        unsafe {
            asm!(
                "vpush {{d8-d15}}",
                "push {{r2, r3}}",
                "vldm r2, {{d8-d15}}",
                "blx r1",
                "pop {{r2, r3}}",
                "vstm r2, {{d8-d15}}",
                "vpop {{d8-d15}}",
                in("r0") &mut work,
                in("r1") enter,
                in("r2") d.as_mut_ptr(),
                inout("r4") r[0], inout("r5") r[1], inout("r8") r[2], inout("r10") r[3],
                clobber_abi("C"),
            );
        }
        (d, r) == (floats, integers)
    }
}

#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
pub use arm::survive;

/// Other targets have no asm, so the compiler keeps their registers.
#[cfg(not(any(target_arch = "aarch64", target_arch = "arm")))]
pub fn survive(work: &mut dyn FnMut()) -> bool {
    work();
    true
}
