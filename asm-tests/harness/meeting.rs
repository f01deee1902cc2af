//! Proof that two threads write one output, however the system schedules them.
//!
//! The output starts on pages that cannot be touched. The first thread to write faults, and waits in
//! the signal handler until a second one does. Then the pages open, and both go on.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::allocator::{Side, guarded};

static START: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
static BYTES: AtomicUsize = AtomicUsize::new(0);
static ARRIVED: AtomicUsize = AtomicUsize::new(0);
static PATIENCE: AtomicUsize = AtomicUsize::new(0);

/// The values that `run` writes over `start`. Panics unless at least two threads write them.
#[track_caller]
pub fn written_by_two<T: Copy>(
    start: &[T],
    what: impl std::fmt::Display,
    run: impl FnOnce(&mut [T]),
) -> Vec<T> {
    let (output, writers) = meet(start, 30_000, run);
    assert!(writers >= 2, "no second thread wrote: {what}");
    output
}

/// The values, and how many threads came while the first waited `patience` milliseconds or more.
pub fn meet<T: Copy>(start: &[T], patience: usize, run: impl FnOnce(&mut [T])) -> (Vec<T>, usize) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let mut output = guarded(Side::Start, || start.to_vec());
    START.store(output.as_mut_ptr().cast(), SeqCst);
    BYTES.store(size_of_val(&output[..]), SeqCst);
    ARRIVED.store(0, SeqCst);
    PATIENCE.store(patience, SeqCst);

    // Apple's systems report a protected page as SIGBUS.
    let _handlers = [libc::SIGSEGV, libc::SIGBUS].map(Handler::install);
    protect(libc::PROT_NONE);
    run(&mut output);
    (output, ARRIVED.load(SeqCst))
}

fn protect(access: c_int) {
    // SAFETY: a guarded allocation starts on a page, and shares its pages with nothing.
    assert_eq!(unsafe { libc::mprotect(START.load(SeqCst), BYTES.load(SeqCst), access) }, 0);
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes a valid `info`, which has an address for these signals.
    let address = unsafe { (*info).si_addr() }.addr();
    if address.wrapping_sub(START.load(SeqCst).addr()) >= BYTES.load(SeqCst) {
        // SAFETY: any signal may get its default action. The fault repeats, and ends the process.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    }
    ARRIVED.fetch_add(1, SeqCst);
    for _ in (0..PATIENCE.load(SeqCst)).take_while(|_| ARRIVED.load(SeqCst) < 2) {
        std::thread::sleep(Duration::from_millis(1));
    }
    protect(libc::PROT_READ | libc::PROT_WRITE);
}

/// A signal that [`on_fault`] handles, and the action to put back.
struct Handler(c_int, libc::sigaction);

impl Handler {
    fn install(signal: c_int) -> Self {
        // SAFETY: zeros are a valid `sigaction`, and `on_fault` has the signature of `SA_SIGINFO`.
        unsafe {
            let [mut action, mut before]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            assert_eq!(libc::sigaction(signal, &action, &mut before), 0);
            Self(signal, before)
        }
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        // SAFETY: the system gave this action for this signal.
        unsafe { libc::sigaction(self.0, &self.1, null_mut()) };
    }
}
