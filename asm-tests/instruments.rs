//! The harness catches what it is there to catch.

use harness::allocator::{Side, guarded};

#[test]
fn a_guard_page_lies_against_the_chosen_side() {
    // The kernel refuses to copy from a page that cannot be read, so no signal is needed.
    let readable = |address: *const f32| {
        let (_reader, writer) = std::io::pipe().unwrap();
        // SAFETY: `write` checks the address itself.
        unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&writer), address.cast(), 4) == 4 }
    };
    for (side, outside, inside) in [(Side::Start, -1, 0), (Side::End, 5, 4)] {
        let floats = guarded(side, || vec![1f32; 5]);
        assert!(readable(floats.as_ptr().wrapping_offset(inside)));
        assert!(!readable(floats.as_ptr().wrapping_offset(outside)));
    }
}

#[test]
fn a_panic_between_guard_pages_has_memory_to_report_itself() {
    struct Report<'a>(&'a mut bool);
    impl Drop for Report<'_> {
        fn drop(&mut self) {
            let mut blocks = vec![Vec::<u8>::new(); 10_000];
            *self.0 = blocks.iter_mut().all(|block| block.try_reserve(1).is_ok());
        }
    }
    let mut allocated = false;
    let fail = std::panic::AssertUnwindSafe(|| {
        let _report = Report(&mut allocated);
        std::panic::resume_unwind(Box::new(()));
    });
    assert!(guarded(Side::End, || std::panic::catch_unwind(fail)).is_err());
    assert!(allocated);
}

#[cfg(feature = "threads")]
#[test]
fn one_thread_does_not_pass_for_two() {
    assert_eq!(
        harness::meeting::meet(&[f32::NAN; 5000], 1, |output| output.fill(1.0)),
        (vec![1.0; 5000], 1)
    );
}

#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
#[test]
fn an_undeclared_clobber_of_registers_is_caught() {
    use std::arch::asm;

    use harness::registers::survive;

    assert!(survive(&mut || {}));
    // SAFETY: this breaks asm's rules on purpose, under the one caller that expects it.
    assert!(!survive(&mut || unsafe {
        #[cfg(target_arch = "aarch64")]
        asm!("fmov d9, xzr");
        #[cfg(target_arch = "arm")]
        asm!("vmov d9, {0}, {0}", in(reg) 0);
    }));
}
