//! Records states for `forerun fit`.

use std::ffi::c_char;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use forerun_trace::{Recorder, RecorderBuilder};

use crate::arguments::{Buffer, array, text, time, try_each};
use crate::config::forerun_config;
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::{Failure, Outcome, forerun_status};
use crate::values::forerun_state;

/// cbindgen:ignore
pub type forerun_recorder = Handle<RecorderState>;

pub struct RecorderState {
    recorder: Recorder,
    space: Space,
    /// `None` for a file.
    memory: Option<SharedBuffer>,
}

/// The text that the caller has yet to take.
#[derive(Clone, Default)]
struct SharedBuffer(Arc<Mutex<Vec<u8>>>);

impl SharedBuffer {
    fn text(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.text().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A recorder's flag: it has a column for the names of tracked points.
pub const FORERUN_RECORD_POINTS: u32 = 1;

fn builder(inputs: &str, flags: u32) -> Outcome<RecorderBuilder> {
    let builder = Recorder::builder().inputs(inputs.split_terminator(',').map(str::trim));
    match flags {
        0 => Ok(builder),
        FORERUN_RECORD_POINTS => Ok(builder.points()),
        _ => Err(Failure::argument(format_args!("there is an unknown flag in {flags:#x}"))),
    }
}

/// Records to a new file, compressed if `path` ends in ".gz". It refuses to replace a file.
///
/// `inputs` names the states' inputs, as in "steer,throttle", or is "". Rows are written out now and then, and the call
/// that does so waits for the disk.
#[cfg(not(target_os = "unknown"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_new(
    config: Option<&mut forerun_config>,
    path: *const c_char,
    inputs: *const c_char,
    flags: u32,
    recorder: Option<&mut MaybeUninit<*mut forerun_recorder>>,
) -> forerun_status {
    call(config, |config| {
        create(recorder, "recorder", || {
            // SAFETY: the caller's strings end in a zero.
            let (path, inputs) = unsafe { (text(path, "path")?, text(inputs, "inputs")?) };
            Ok(RecorderState { recorder: builder(inputs, flags)?.create(path)?, space: config.space, memory: None })
        })
    })
}

/// Records to memory, where the text grows until forerun_recorder_take removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_new_in_memory(
    config: Option<&mut forerun_config>,
    inputs: *const c_char,
    flags: u32,
    recorder: Option<&mut MaybeUninit<*mut forerun_recorder>>,
) -> forerun_status {
    call(config, |config| {
        create(recorder, "recorder", || {
            // SAFETY: the caller's string ends in a zero.
            let (inputs, memory) = (unsafe { text(inputs, "inputs") }?, SharedBuffer::default());
            let writer: Box<dyn Write + Send + Sync> = Box::new(memory.clone());
            Ok(RecorderState {
                recorder: builder(inputs, flags)?.start(writer)?,
                space: config.space,
                memory: Some(memory),
            })
        })
    })
}

/// Writes what waits and closes the file. To hear of a full disk, call forerun_recorder_flush first.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_recorder_free(recorder: Option<Box<forerun_recorder>>) {
    free(recorder);
}

/// Records states of the kind of this name. Extra numbers are left out, since a profile learns nothing of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_record(
    recorder: Option<&mut forerun_recorder>,
    now: f64,
    kind: *const c_char,
    states: *const forerun_state,
    count: usize,
) -> forerun_status {
    // SAFETY: the arguments are the caller's, and a string that ends in a zero.
    unsafe { forerun_recorder_record_point(recorder, now, kind, c"".as_ptr(), states, count) }
}

/// Records the tracked point of this name, such as "head", for the entity `id` of each state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_record_point(
    recorder: Option<&mut forerun_recorder>,
    now: f64,
    kind: *const c_char,
    point: *const c_char,
    states: *const forerun_state,
    count: usize,
) -> forerun_status {
    call(recorder, |RecorderState { recorder, space, .. }| {
        // SAFETY: the caller's strings end in a zero, and its array has this length.
        let (kind, point, states) =
            unsafe { (text(kind, "kind")?, text(point, "point")?, array(states, count, "states")?) };
        let now = time(now)?;
        try_each(states, |state| Ok(recorder.record_point(now, state.id, kind, point, &state.read(space)?)?))
    })
}

/// Writes out every row so far.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_recorder_flush(recorder: Option<&mut forerun_recorder>) -> forerun_status {
    call(recorder, |end| Ok(end.recorder.flush()?))
}

/// Removes the text recorded in memory since the last call, or gives FORERUN_NONE. Joined, the pieces are a trace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_take(
    recorder: Option<&mut forerun_recorder>,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(recorder, |RecorderState { recorder, memory, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, size) }?;
        let memory = memory.as_ref().ok_or_else(|| Failure::argument("this recorder writes to a file"))?;
        recorder.flush()?;
        buffer.take(&mut memory.text())
    })
}
