//! Checks what C passes in, and fills the buffers that it lends.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::time::Duration;

use forerun::Time;

use crate::status::{Failure, Outcome};

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::null(name))
}

/// Writes the result of `get` to the out-pointer. The pointer is checked first, so that a refused call changes nothing.
pub(crate) fn write_out<T>(out: Option<&mut MaybeUninit<T>>, name: &str, get: impl FnOnce() -> Outcome<T>) -> Outcome {
    required(out, name)?.write(get()?);
    Ok(())
}

pub(crate) fn time(seconds: f64) -> Outcome<Time> {
    if seconds.abs() <= Time::MAX.as_secs() {
        Ok(Time::from_secs(seconds))
    } else {
        Err(Failure::argument(format_args!("the time of {seconds} seconds is out of range")))
    }
}

/// To the nearest microsecond, so that 0.1 is 100 ms.
pub(crate) fn duration(seconds: f64, name: &str) -> Outcome<Duration> {
    if (0.0..=Time::MAX.as_secs()).contains(&seconds) {
        Ok(Duration::from_micros((seconds * 1e6).round() as u64))
    } else {
        Err(Failure::argument(format_args!("the {name} of {seconds} seconds is out of range")))
    }
}

/// # Safety
/// Unless it is null, `pointer` leads to bytes that end in a zero, and that last for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err(Failure::null(name));
    }
    // SAFETY: it is not null, and the caller promises the rest.
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| Failure::argument(format_args!("`{name}` is not UTF-8")))
}

/// The names in a list such as "steer, throttle".
pub(crate) fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split_terminator(',').map(str::trim)
}

/// # Safety
/// Unless it is null, `pointer` leads to `count` values that last for `'a`.
pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(pointer, count, name)?;
    // SAFETY: it is aligned and not null, and the caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

fn check_array<T>(pointer: *const T, count: usize, name: &str) -> Outcome {
    if pointer.is_null() {
        Err(Failure::null(name))
    } else if !pointer.is_aligned() {
        Err(Failure::argument(format_args!("`{name}` is not aligned to {} bytes", align_of::<T>())))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(Failure::argument(format_args!("`{name}` cannot have a length of {count}")))
    } else {
        Ok(())
    }
}

/// The caller's array, and where to say how much of it was filled or is needed.
pub(crate) struct Buffer<'a, T> {
    slots: &'a mut [MaybeUninit<T>],
    count: &'a mut usize,
}

impl<'a, T> Buffer<'a, T> {
    /// # Safety
    /// Unless it is null, `pointer` leads to room for `capacity` values, which nothing else uses for `'a`.
    pub unsafe fn new(pointer: *mut T, capacity: usize, count: Option<&'a mut MaybeUninit<usize>>) -> Outcome<Self> {
        let count = count.ok_or_else(|| Failure::null("count or size"))?.write(0);
        if capacity == 0 {
            return Ok(Self { slots: &mut [], count });
        }
        check_array(pointer, capacity, "buffer")?;
        // SAFETY: it is aligned and not null, and the caller promises the rest.
        Ok(Self { slots: unsafe { std::slice::from_raw_parts_mut(pointer.cast(), capacity) }, count })
    }

    /// Writes as many as fit, and counts them all.
    pub fn fill(self, values: impl Iterator<Item = T>) -> Outcome {
        *self.count = values.fold(0, |index, value| {
            if let Some(place) = self.slots.get_mut(index) {
                place.write(value);
            }
            index + 1
        });
        if *self.count > self.slots.len() { Err(Failure::short(*self.count, self.slots.len())) } else { Ok(()) }
    }
}

impl Buffer<'_, u8> {
    /// Writes all of the bytes or none.
    pub fn copy(self, bytes: &[u8]) -> Outcome {
        *self.count = bytes.len();
        let capacity = self.slots.len();
        self.slots.get_mut(..bytes.len()).ok_or(Failure::short(bytes.len(), capacity))?.write_copy_of_slice(bytes);
        Ok(())
    }

    /// Moves the bytes out of `waiting`, where they stay if they do not fit.
    pub fn take(self, waiting: &mut Vec<u8>) -> Outcome {
        if waiting.is_empty() {
            return Err(Failure::none());
        }
        self.copy(waiting)?;
        waiting.clear();
        Ok(())
    }
}

/// Runs `step` on every item, and gives the first failure.
pub(crate) fn try_each<T>(items: &[T], mut step: impl FnMut(&T) -> Outcome) -> Outcome {
    let mut outcome = Ok(());
    for item in items {
        if let Err(failure) = step(item) {
            outcome = outcome.and(Err(failure));
        }
    }
    outcome
}
