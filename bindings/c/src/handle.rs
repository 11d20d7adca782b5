//! What every handle shares: its last error, and the guard that stops a panic at the boundary.

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::io::Write;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::arguments::required;
use crate::status::*;

/// The error state is the first field, so that `forerun_message` finds it in a handle of any type.
///
/// cbindgen:ignore
#[repr(C)]
pub struct Handle<T> {
    error_state: ErrorState,
    value: T,
}

struct ErrorState {
    /// Ends in a zero byte.
    message: Vec<u8>,
    has_panicked: bool,
}

/// Why the last call that failed on this handle did so, in English, or "" if none has. The handle may be of any type.
///
/// The text is valid until the next call on the handle. It is for people, and its wording may change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_message(handle: *const c_void) -> *const c_char {
    // SAFETY: the caller gives null or a live handle, and every handle starts with its error state.
    match unsafe { handle.cast::<ErrorState>().as_ref() } {
        Some(error_state) => error_state.message.as_ptr().cast(),
        None => c"the handle is null".as_ptr(),
    }
}

/// Runs one call on a handle, and turns its failure or panic into a status and a message.
pub(crate) fn call<T>(handle: Option<&mut Handle<T>>, body: impl FnOnce(&mut T) -> Outcome) -> forerun_status {
    let Some(Handle { error_state, value }) = handle else { return FORERUN_ERROR_NULL };
    if error_state.has_panicked {
        return FORERUN_ERROR_INTERNAL;
    }
    // A panic may leave the value half changed, so it is never used again.
    match catch_unwind(AssertUnwindSafe(|| body(value))) {
        Ok(Ok(())) => FORERUN_OK,
        Ok(Err(failure)) => error_state.fail(failure),
        Err(panic) => error_state.panicked(panic.as_ref()),
    }
}

/// Makes a handle, leaving null in its place if that fails.
pub(crate) fn create<T>(
    handle: Option<&mut MaybeUninit<*mut Handle<T>>>,
    name: &str,
    make: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    let handle = required(handle, name)?.write(std::ptr::null_mut());
    let error_state = ErrorState { message: vec![0], has_panicked: false };
    *handle = Box::into_raw(Box::new(Handle { error_state, value: make()? }));
    Ok(())
}

pub(crate) fn free<T>(handle: Option<Box<Handle<T>>>) {
    _ = catch_unwind(AssertUnwindSafe(|| drop(handle)));
}

impl<T> Handle<T> {
    /// The value of a handle that is passed as an argument to a call on another handle.
    pub(crate) fn value(&self) -> Outcome<&T> {
        if self.error_state.has_panicked {
            return Err(Failure::new(FORERUN_ERROR_INTERNAL, "an argument has met a bug in forerun"));
        }
        Ok(&self.value)
    }
}

impl ErrorState {
    fn fail(&mut self, failure: Failure) -> forerun_status {
        match failure.cause {
            Cause::Absent => return failure.status,
            Cause::Short { needed, capacity } => {
                self.message.clear();
                _ = write!(self.message, "the buffer has room for {capacity}, and needs room for {needed}");
            }
            Cause::Text(text) => self.message = text.into_bytes(),
        }
        self.message.push(0);
        failure.status
    }

    #[cold]
    fn panicked(&mut self, panic: &(dyn Any + Send)) -> forerun_status {
        self.has_panicked = true;
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        self.fail(Failure::new(FORERUN_ERROR_INTERNAL, format_args!("a bug in forerun: {}", text.unwrap_or("a panic"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_retires_the_handle() {
        let mut handle = Handle { error_state: ErrorState { message: vec![0], has_panicked: false }, value: 0 };
        assert_eq!(call(Some(&mut handle), |value| panic!("at {value}")), FORERUN_ERROR_INTERNAL);
        assert_eq!(call(Some(&mut handle), |_| Ok(())), FORERUN_ERROR_INTERNAL);
        assert_eq!(handle.error_state.message, b"a bug in forerun: at 0\0");
    }
}
