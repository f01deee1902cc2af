//! Records which asm blocks ran, so that the tests can insist on the intended ones.

use std::cell::RefCell;

thread_local! {
    /// The names so far. It is an array, so that tracing does not allocate.
    static RAN: RefCell<[&'static str; 64]> = const { RefCell::new([""; 64]) };
}

/// Records the function that holds an asm block. `_marker` is an empty function that is declared
/// inside it, so the name of its type has the path.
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
pub fn take() -> Vec<String> {
    let ran = RAN.replace([""; 64]);
    let paths = ran.iter().filter_map(|name| name.strip_suffix("::marker"));
    // A closure goes by its function, and a method by the module of its impl.
    let plain = |path: &str| match (path.split_once("<impl "), path.rsplit_once(">::")) {
        (Some((module, _)), Some((_, method))) => format!("{module}{method}"),
        _ => path.into(),
    };
    paths.map(|path| plain(path.trim_end_matches("::{{closure}}"))).collect()
}
