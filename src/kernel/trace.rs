//! Records which asm blocks ran, so that the tests can insist on the intended ones.

use std::cell::RefCell;

thread_local! {
    /// An array, so that a traced run allocates no more than a plain one.
    static RAN: RefCell<[&'static str; 64]> = const { RefCell::new([""; 64]) };
}

/// Notes the function around `marker`, an empty function declared beside an asm block.
#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
pub(crate) fn record<F: Fn()>(_marker: F) {
    let name = core::any::type_name::<F>();
    RAN.with_borrow_mut(|ran| {
        if let Some(slot) =
            ran.iter_mut().find(|slot| slot.is_empty() || core::ptr::eq(**slot, name))
        {
            *slot = name;
        }
    });
}

/// The paths of the functions whose asm ran on this thread since the last call.
pub fn take() -> Vec<&'static str> {
    let ran = RAN.replace([""; 64]);
    ran.iter().filter_map(|name| name.strip_suffix("::marker")).collect()
}
