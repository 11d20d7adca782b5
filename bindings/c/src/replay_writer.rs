//! Writes replays and kill-cams.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun_replay::{RecentPlay, ReplayBuilder, ReplayWriter};

use crate::arguments::{Buffer, duration, names, required, text, time};
use crate::config::forerun_config;
use crate::handle::{Handle, call, create, free};
use crate::memory::SharedBuffer;
use crate::receiver::forerun_receiver;
use crate::sender::forerun_sender;
use crate::status::{Failure, Outcome, forerun_status};

/// cbindgen:ignore
pub type forerun_replay_writer = Handle<WriterState>;

pub struct WriterState {
    stage: Stage,
    /// Of a whole replay that is not going to a file.
    memory: Option<SharedBuffer>,
}

enum Stage {
    Whole(ReplayWriter),
    Recent(RecentPlay),
    Finished,
}

fn finished() -> Failure {
    Failure::argument("the replay has been finished")
}

/// # Safety
/// Unless it is null, `inputs` leads to bytes that end in a zero.
unsafe fn builder(inputs: *const c_char) -> Outcome<ReplayBuilder> {
    // SAFETY: the caller promises it.
    Ok(ReplayWriter::builder().inputs(names(unsafe { text(inputs, "inputs") }?)))
}

/// Writes a replay to a new file, which still opens after a crash. It refuses to replace a file.
///
/// `inputs` names the states' inputs for `forerun convert`, as in "steer,throttle", or is "". It writes every two
/// seconds, and the call that does so waits for the disk.
#[cfg(not(target_os = "unknown"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replay_writer_new(
    config: Option<&mut forerun_config>,
    path: *const c_char,
    inputs: *const c_char,
    writer: Option<&mut MaybeUninit<*mut forerun_replay_writer>>,
) -> forerun_status {
    call(config, |_| {
        create(writer, "writer", || {
            // SAFETY: the caller's strings end in a zero.
            let (path, builder) = unsafe { (text(path, "path")?, builder(inputs)?) };
            Ok(WriterState { stage: Stage::Whole(builder.create(path)?), memory: None })
        })
    })
}

/// Writes a replay to memory, where it grows until forerun_replay_writer_take removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replay_writer_new_in_memory(
    config: Option<&mut forerun_config>,
    inputs: *const c_char,
    writer: Option<&mut MaybeUninit<*mut forerun_replay_writer>>,
) -> forerun_status {
    call(config, |_| {
        create(writer, "writer", || {
            // SAFETY: the caller's string ends in a zero.
            let (builder, memory) = (unsafe { builder(inputs) }?, SharedBuffer::default());
            Ok(WriterState { stage: Stage::Whole(builder.start(memory.writer())?), memory: Some(memory) })
        })
    })
}

/// For a kill-cam: keeps only the last so many seconds, for forerun_replay_writer_recent.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replay_writer_new_recent(
    config: Option<&mut forerun_config>,
    seconds: f64,
    writer: Option<&mut MaybeUninit<*mut forerun_replay_writer>>,
) -> forerun_status {
    call(config, |_| {
        create(writer, "writer", || {
            Ok(WriterState { stage: Stage::Recent(RecentPlay::new(duration(seconds, "length")?)), memory: None })
        })
    })
}

/// Ends the replay and closes its file. To hear of a full disk, call forerun_replay_writer_finish first.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replay_writer_free(writer: Option<Box<forerun_replay_writer>>) {
    free(writer);
}

/// Records every living entity as it was last given. Call it after each forerun_sender_tick.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replay_writer_record_sender(
    writer: Option<&mut forerun_replay_writer>,
    now: f64,
    sender: Option<&forerun_sender>,
) -> forerun_status {
    call(writer, |writer| {
        let (now, sender) = (time(now)?, &required(sender, "sender")?.value()?.sender);
        match &mut writer.stage {
            Stage::Whole(writer) => Ok(writer.record_sender(now, sender)?),
            Stage::Recent(recent) => Ok(recent.record_sender(now, sender)?),
            Stage::Finished => Err(finished()),
        }
    })
}

/// Records every entity in view as it is drawn. Call it after each forerun_receiver_advance.
///
/// One that the viewer controls is recorded as the sender confirmed it, and one that it owns is left out.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replay_writer_record_receiver(
    writer: Option<&mut forerun_replay_writer>,
    now: f64,
    receiver: Option<&forerun_receiver>,
) -> forerun_status {
    call(writer, |writer| {
        let (now, receiver) = (time(now)?, &required(receiver, "receiver")?.value()?.receiver);
        match &mut writer.stage {
            Stage::Whole(writer) => Ok(writer.record_receiver(now, receiver)?),
            Stage::Recent(recent) => Ok(recent.record_receiver(now, receiver)?),
            Stage::Finished => Err(finished()),
        }
    })
}

/// Writes the last frames and the replay's end. Nothing more can be recorded. A kill-cam needs no finishing.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replay_writer_finish(writer: Option<&mut forerun_replay_writer>) -> forerun_status {
    call(writer, |WriterState { stage, .. }| match std::mem::replace(stage, Stage::Finished) {
        Stage::Whole(writer) => Ok(writer.finish().map(drop)?),
        Stage::Recent(recent) => {
            *stage = Stage::Recent(recent);
            Err(Failure::argument("a kill-cam needs no finishing"))
        }
        Stage::Finished => Err(finished()),
    })
}

/// Removes the bytes written to memory since the last call, or gives FORERUN_NONE. Joined, the pieces are a replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replay_writer_take(
    writer: Option<&mut forerun_replay_writer>,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(writer, |WriterState { memory, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, size) }?;
        let memory = memory.as_ref().ok_or_else(|| Failure::argument("this replay is not being written to memory"))?;
        buffer.take(&mut memory.bytes())
    })
}

/// A kill-cam's seconds as a whole replay, to play, send or save. Recording can go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replay_writer_recent(
    writer: Option<&mut forerun_replay_writer>,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(writer, |writer| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, size) }?;
        let Stage::Recent(recent) = &writer.stage else { return Err(Failure::argument("this is not a kill-cam")) };
        buffer.copy(&recent.to_bytes())
    })
}
