//! NEON kernels for aarch64.

/// `asm!` that declares every vector register clobbered, so that no block can forget one.
/// The operands end with a comma.
macro_rules! neon_asm {
    ($($block:tt)*) => {{
        #[cfg(feature = "__trace")]
        {
            // `ci/asm` finds the names of the operands here.
            let _ = stringify!(operands $($block)*);
            fn marker() {}
            $crate::kernel::trace::record(marker);
        }
        core::arch::asm!(
            $($block)*
            out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v4") _, out("v5") _,
            out("v6") _, out("v7") _, out("v8") _, out("v9") _, out("v10") _, out("v11") _,
            out("v12") _, out("v13") _, out("v14") _, out("v15") _, out("v16") _, out("v17") _,
            out("v18") _, out("v19") _, out("v20") _, out("v21") _, out("v22") _, out("v23") _,
            out("v24") _, out("v25") _, out("v26") _, out("v27") _, out("v28") _, out("v29") _,
            out("v30") _, out("v31") _,
            options(nostack),
        )
    }};
}

#[cfg(feature = "f16")]
#[macro_use]
mod activation;
#[macro_use]
mod arrangement;
#[macro_use]
mod epilogue;
#[macro_use]
mod deconv;
#[macro_use]
mod elementwise;
#[macro_use]
mod resize;
#[macro_use]
mod unroll;

#[cfg(feature = "f16")]
mod convert;
mod depthwise;
mod gather;
mod pool;
mod transpose;

// Winograd's strips are made of the GEMM's macros.
#[macro_use]
mod gemm;
#[macro_use]
mod winograd;
