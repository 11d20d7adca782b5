//! Records states for `forerun fit`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::ChannelId;
use forerun_trace::{Recorder, RecorderBuilder};

use crate::arguments::{Buffer, array, names, required, text, time, try_each};
use crate::channels::forerun_channel_value;
use crate::config::{Settings, forerun_config};
use crate::handle::{Handle, call, create, free};
use crate::memory::SharedBuffer;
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
    /// Room for those of one row.
    channels: Vec<(ChannelId, f64)>,
}

/// A recorder's flag: it has a column for the names of tracked points.
pub const FORERUN_RECORD_POINTS: u32 = 1;

fn builder(config: &Settings, inputs: &str, flags: u32) -> Outcome<RecorderBuilder> {
    let builder = Recorder::builder().inputs(names(inputs)).channels(config.channels());
    match flags {
        0 => Ok(builder),
        FORERUN_RECORD_POINTS => Ok(builder.points()),
        _ => Err(Failure::argument(format_args!("there is an unknown flag in {flags:#x}"))),
    }
}

/// Records to a new file, compressed if `path` ends in ".gz". It refuses to replace a file.
///
/// `inputs` names the states' inputs, as in "steer,throttle", or is "". It has a column for each channel of the
/// config's kinds. Rows are written out now and then, and the call that does so waits for the disk.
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
            Ok(RecorderState {
                recorder: builder(config, inputs, flags)?.create(path)?,
                space: config.space,
                memory: None,
                channels: Vec::new(),
            })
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
            Ok(RecorderState {
                recorder: builder(config, inputs, flags)?.start(memory.writer())?,
                space: config.space,
                memory: Some(memory),
                channels: Vec::new(),
            })
        })
    })
}

/// Writes what waits and closes the file. To hear of a full disk, call forerun_recorder_flush first.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_recorder_free(recorder: Option<Box<forerun_recorder>>) {
    free(recorder);
}

/// Records states of the kind of this name. Their channels keep their last values.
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

/// Records one state with some of its channels. The value of a pulse is how many fired since the entity's last row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_recorder_record_with_channels(
    recorder: Option<&mut forerun_recorder>,
    now: f64,
    kind: *const c_char,
    state: Option<&forerun_state>,
    values: *const forerun_channel_value,
    count: usize,
) -> forerun_status {
    call(recorder, |RecorderState { recorder, space, channels, .. }| {
        // SAFETY: the caller's string ends in a zero, and its array has this length.
        let (kind, values) = unsafe { (text(kind, "kind")?, array(values, count, "values")?) };
        let (now, state) = (time(now)?, required(state, "state")?);
        channels.clear();
        channels.extend(values.iter().map(|given| (ChannelId::from_bits(given.channel), given.value)));
        Ok(recorder.record_with_channels(now, state.id, kind, &state.read(space)?, channels)?)
    })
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
        buffer.take(&mut memory.bytes())
    })
}
