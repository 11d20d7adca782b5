//! Forecasts of tracked points.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::State;
use forerun::forecast::{Forecast, Forecaster, ForecasterBuilder};

use crate::arguments::{Buffer, array, duration, text, time};
use crate::config::forerun_config;
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::{Failure, Outcome, forerun_status};
use crate::values::{FORERUN_HAS_ORIENTATION, FORERUN_STALE, flag, forerun_state, orientation_out};

/// cbindgen:ignore
pub type forerun_forecaster = Handle<ForecasterState>;

pub struct ForecasterState {
    pub(crate) forecaster: Forecaster,
    pub(crate) space: Space,
    pub(crate) builder: ForecasterBuilder,
}

/// Where a tracked point is expected to be.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_forecast {
    /// The point's index.
    pub point: u64,
    pub position: [f64; 3],
    pub orientation: [f32; 4],
    pub velocity: [f32; 3],
    pub angular_velocity: [f32; 3],
    /// Nine times in ten, the tracker will report the point within this distance of `position`.
    pub radius: f32,
    /// FORERUN_HAS_ORIENTATION and FORERUN_STALE.
    pub flags: u32,
    pub reserved: [u32; 4],
}

/// Two tracked points that stay the same distance apart.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_bone {
    pub from: u32,
    pub to: u32,
}

const _: () = assert!(size_of::<forerun_forecast>() == 96);

pub(crate) fn forecasts_out(forecasts: &[Option<Forecast>], space: &Space) -> impl Iterator<Item = forerun_forecast> {
    (0..).zip(forecasts).filter_map(|(point, forecast)| {
        forecast.map(|forecast| forerun_forecast {
            point,
            position: space.to_game.position(&forecast.position),
            orientation: orientation_out(forecast.orientation.as_ref(), space),
            velocity: space.to_game.velocity(&forecast.velocity),
            angular_velocity: space.to_game.spin(&forecast.angular_velocity),
            radius: space.to_game.length(forecast.radius.into()) as f32,
            flags: flag(FORERUN_HAS_ORIENTATION, forecast.orientation.is_some()) | flag(FORERUN_STALE, forecast.lost),
            reserved: [0; 4],
        })
    })
}

/// Gives `observe` the samples that can be read, and reports one that cannot.
pub(crate) fn observe_points<E>(
    points: &[forerun_state],
    space: &Space,
    observe: impl FnOnce(&mut dyn Iterator<Item = (usize, State)>) -> Result<(), E>,
) -> Outcome
where
    Failure: From<E>,
{
    let mut unread = None;
    let observed = observe(&mut points.iter().filter_map(|point| {
        let state = point.read(space).map_err(|failure| _ = unread.get_or_insert(failure)).ok()?;
        Some((usize::try_from(point.id).unwrap_or(usize::MAX), state))
    }));
    unread.map_or_else(|| Ok(observed?), Err)
}

/// Makes a forecaster of 1 to 256 points, with the config's profile if it has one.
///
/// `method` is "" for the best that the profile allows, or a name that `forerun predict --help` lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_forecaster_new(
    config: Option<&mut forerun_config>,
    points: u32,
    method: *const c_char,
    forecaster: Option<&mut MaybeUninit<*mut forerun_forecaster>>,
) -> forerun_status {
    call(config, |config| {
        create(forecaster, "forecaster", || {
            let mut builder = Forecaster::builder(points as usize);
            if let Some(profile) = &config.profile {
                builder = builder.profile(profile);
            }
            // SAFETY: the caller's string ends in a zero.
            let method = unsafe { text(method, "method") }?;
            if !method.is_empty() {
                builder = builder.method(method.parse()?);
            }
            Ok(ForecasterState { forecaster: builder.clone().build()?, space: config.space, builder })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_forecaster_free(forecaster: Option<Box<forerun_forecaster>>) {
    free(forecaster);
}

/// Names the bones, which the default methods otherwise find for themselves, and forgets every sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_forecaster_set_bones(
    forecaster: Option<&mut forerun_forecaster>,
    bones: *const forerun_bone,
    count: usize,
) -> forerun_status {
    call(forecaster, |end| {
        // SAFETY: the caller's array has this length.
        let bones = unsafe { array(bones, count, "bones") }?;
        let pairs: Vec<_> = bones.iter().map(|bone| [bone.from as usize, bone.to as usize]).collect();
        let builder = end.builder.clone().bones(&pairs);
        (end.forecaster, end.builder) = (builder.clone().build()?, builder);
        Ok(())
    })
}

/// Gives the points that the tracker saw at `now`. Only `id`, `position` and `orientation` are used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_forecaster_observe(
    forecaster: Option<&mut forerun_forecaster>,
    now: f64,
    points: *const forerun_state,
    count: usize,
) -> forerun_status {
    call(forecaster, |ForecasterState { forecaster, space, .. }| {
        // SAFETY: the caller's array has this length.
        let (now, points) = (time(now)?, unsafe { array(points, count, "points") }?);
        observe_points(points, space, |points| forecaster.observe(now, points))
    })
}

/// Where each point that has ever been seen will be `horizon` after `now`, up to 0.25 s, in order of index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_forecaster_forecast(
    forecaster: Option<&mut forerun_forecaster>,
    now: f64,
    horizon: f64,
    buffer: *mut forerun_forecast,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(forecaster, |ForecasterState { forecaster, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(forecasts_out(forecaster.forecast(time(now)?, duration(horizon, "horizon")?)?, space))
    })
}

/// Likewise, with a horizon that follows a changing round trip smoothly, and stops at 0.25 s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_forecaster_forecast_round_trip(
    forecaster: Option<&mut forerun_forecaster>,
    now: f64,
    round_trip: f64,
    buffer: *mut forerun_forecast,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(forecaster, |ForecasterState { forecaster, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        let forecasts = forecaster.forecast_round_trip(time(now)?, duration(round_trip, "round trip")?);
        buffer.fill(forecasts_out(forecasts, space))
    })
}

/// Forgets every sample. Call it when the player is moved or turned in one step.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_forecaster_reset(forecaster: Option<&mut forerun_forecaster>) -> forerun_status {
    call(forecaster, |end| {
        end.forecaster.reset();
        Ok(())
    })
}
