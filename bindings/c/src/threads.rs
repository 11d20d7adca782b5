//! A tick on the game's own threads.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use crate::arguments::{required, time};
use crate::handle::call;
use crate::sender::forerun_sender;
use crate::status::forerun_status;

/// One stage of a tick, which any number of threads can work on at once.
pub struct forerun_stage<'a> {
    work: &'a (dyn Fn() + Sync),
    /// A panic must not unwind into the game's thread, so it waits here for the tick's.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Calls `forerun_stage_run(stage)` once on each thread that it can spare, and returns when all those calls have.
pub type forerun_threads = Option<extern "C" fn(context: *mut c_void, stage: &forerun_stage<'_>)>;

/// As `forerun_sender_tick`, with the same bytes, on the game's own threads. It also makes every viewer's packets, so
/// that `forerun_sender_packet` only hands them out.
///
/// `threads` is called on this thread, with `context`, for each stage that is worth sharing. It must not use the
/// sender. Work that it leaves is done on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_tick_parallel(
    sender: Option<&mut forerun_sender>,
    now: f64,
    threads: forerun_threads,
    context: *mut c_void,
) -> forerun_status {
    call(sender, |end| {
        let threads = required(threads, "threads")?;
        end.sender.tick_parallel(time(now)?, |work| {
            let stage = forerun_stage { work, panic: Mutex::new(None) };
            threads(context, &stage);
            if let Ok(Some(panic)) = stage.panic.into_inner() {
                resume_unwind(panic);
            }
        });
        Ok(())
    })
}

/// Works on a stage until none of it is left. The stage lasts until the `forerun_threads` that was given it returns.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_stage_run(stage: Option<&forerun_stage<'_>>) {
    let Some(stage) = stage else { return };
    if let Err(panic) = catch_unwind(AssertUnwindSafe(stage.work)) {
        _ = stage.panic.lock().map(|mut kept| *kept = Some(panic));
    }
}
