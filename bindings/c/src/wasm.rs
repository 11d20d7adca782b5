//! Lets a WebAssembly host put arguments in the module's memory. C has `malloc`, so the header leaves these out.

use std::alloc::{Layout, alloc_zeroed, dealloc};

/// Aligned for every struct in the header.
fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 8).ok()
}

/// `size` bytes of zeros, or null if there is no memory.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub extern "C" fn forerun_alloc(size: usize) -> *mut u8 {
    // SAFETY: the layout's size is not zero.
    layout(size).map_or(std::ptr::null_mut(), |layout| unsafe { alloc_zeroed(layout) })
}

/// Frees what `forerun_alloc` gave for this `size`.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_free(pointer: *mut u8, size: usize) {
    if let Some(layout) = layout(size).filter(|_| !pointer.is_null()) {
        // SAFETY: the caller had this pointer from `forerun_alloc`, with this layout.
        unsafe { dealloc(pointer, layout) }
    }
}
