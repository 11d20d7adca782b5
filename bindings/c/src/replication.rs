//! One kind's settings.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::obstacles::Shape;
use forerun::{Delay, Extra, Replication};

use crate::arguments::{duration, text};
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::{FORERUN_OK, Outcome, forerun_status};

/// cbindgen:ignore
pub type forerun_replication = Handle<KindSettings>;

pub struct KindSettings {
    replication: Replication,
    /// In the game's units, which only the config knows.
    tolerance: Option<f64>,
    /// Likewise, with its radians.
    rewind_bound: Option<[f64; 2]>,
    /// Likewise, with its centre.
    shape: Option<([f64; 3], Solid)>,
}

#[derive(Clone, Copy)]
enum Solid {
    Capsule { radius: f64, height: f64 },
    Box([f64; 3]),
}

/// In place of a delay: just enough to interpolate, following the measured latency, jitter and loss.
pub const FORERUN_DELAY_AUTOMATIC: f64 = -1.0;

pub(crate) fn delay(seconds: f64) -> Outcome<Delay> {
    if seconds == FORERUN_DELAY_AUTOMATIC { Ok(Delay::Automatic) } else { duration(seconds, "delay").map(Delay::Fixed) }
}

impl KindSettings {
    fn new(replication: Replication) -> Self {
        Self { replication, tolerance: None, rewind_bound: None, shape: None }
    }

    pub(crate) fn in_metres(&self, space: &Space) -> Replication {
        let (mut replication, metres) = (self.replication.clone(), |units| space.to_forerun.length(units) as f32);
        if let Some(units) = self.tolerance {
            replication = replication.tolerance(metres(units));
        }
        if let Some([units, radians]) = self.rewind_bound {
            replication = replication.rewind_bound(metres(units), radians as f32);
        }
        if let Some((centre, solid)) = self.shape {
            let centre = space.to_forerun.position(&centre).map(|part| part as f32);
            replication = replication.shape(match solid {
                Solid::Capsule { radius, height } => Shape::capsule(centre, metres(radius), metres(height)),
                Solid::Box(half_size) => {
                    Shape::cuboid(centre, space.to_forerun.sizes(half_size).map(|half| half as f32))
                }
            });
        }
        replication
    }

    pub(crate) fn change(&mut self, change: impl FnOnce(Replication) -> Replication) -> Outcome {
        self.replication = change(std::mem::take(&mut self.replication));
        Ok(())
    }
}

fn start(handle: Option<&mut MaybeUninit<*mut forerun_replication>>, replication: Replication) -> forerun_status {
    create(handle, "replication", || Ok(KindSettings::new(replication)))
        .map_or_else(|failure| failure.status, |()| FORERUN_OK)
}

/// Starts from the defaults: tolerances of 10 cm and 10 degrees, no delay, and the profile's choice of predictor.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_new(
    replication: Option<&mut MaybeUninit<*mut forerun_replication>>,
) -> forerun_status {
    start(replication, Replication::default())
}

/// Starts from snapshot interpolation: poses 20 times a second, drawn 100 ms behind.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_new_snapshot_interpolation(
    replication: Option<&mut MaybeUninit<*mut forerun_replication>>,
) -> forerun_status {
    start(replication, Replication::snapshot_interpolation())
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_free(replication: Option<Box<forerun_replication>>) {
    free(replication);
}

/// Starts again from the delay and the tolerances that look right for a "character", a "vehicle", a "projectile", a
/// physics "prop" or a tracked "hand". It replaces every setting, so call it first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replication_set_preset(
    replication: Option<&mut forerun_replication>,
    name: *const c_char,
) -> forerun_status {
    call(replication, |kind| {
        // SAFETY: the caller's string ends in a zero.
        *kind = KindSettings::new(Replication::preset(unsafe { text(name, "name") }?)?);
        Ok(())
    })
}

/// The shape that receivers keep out of their level: an upright capsule, or a ball if it is twice its radius high.
///
/// Its centre (x, y, z) is in the entity's own axes. The default is a ball 5 cm across that stands on the origin.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_capsule(
    replication: Option<&mut forerun_replication>,
    x: f64,
    y: f64,
    z: f64,
    radius: f64,
    height: f64,
) -> forerun_status {
    call(replication, |kind| {
        kind.shape = Some(([x, y, z], Solid::Capsule { radius, height }));
        Ok(())
    })
}

/// Likewise, a box that turns with the entity.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_box(
    replication: Option<&mut forerun_replication>,
    x: f64,
    y: f64,
    z: f64,
    half_x: f64,
    half_y: f64,
    half_z: f64,
) -> forerun_status {
    call(replication, |kind| {
        kind.shape = Some(([x, y, z], Solid::Box([half_x, half_y, half_z])));
        Ok(())
    })
}

/// How far the predicted position may be off before an update is sent, from 0.1 mm to 1 km.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_tolerance(
    replication: Option<&mut forerun_replication>,
    distance: f64,
) -> forerun_status {
    call(replication, |kind| {
        kind.tolerance = Some(distance);
        Ok(())
    })
}

/// How far the predicted orientation may be off, from 0.0001 to pi.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_angle_tolerance(
    replication: Option<&mut forerun_replication>,
    radians: f64,
) -> forerun_status {
    call(replication, |kind| kind.change(|kind| kind.angle_tolerance(radians as f32)))
}

/// How far from its true path `forerun_sender_rewind` accepts a pose: from 1 mm to 10 km, and from 0.001 to pi.
///
/// The default is 25 cm and 30 degrees if the delay is automatic or at least 0.1 s, and otherwise 1 m and 90 degrees.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_rewind_bound(
    replication: Option<&mut forerun_replication>,
    distance: f64,
    radians: f64,
) -> forerun_status {
    call(replication, |kind| {
        kind.rewind_bound = Some([distance, radians]);
        Ok(())
    })
}

/// How far behind the sender's present receivers start by drawing: up to 1 s, or FORERUN_DELAY_AUTOMATIC.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_delay(
    replication: Option<&mut forerun_replication>,
    seconds: f64,
) -> forerun_status {
    call(replication, |kind| {
        let delay = delay(seconds)?;
        kind.change(|kind| kind.delay(delay))
    })
}

/// Sends at this interval, in place of on the tolerance.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_interval(
    replication: Option<&mut forerun_replication>,
    seconds: f64,
) -> forerun_status {
    call(replication, |kind| {
        let interval = duration(seconds, "interval")?;
        kind.change(|kind| kind.interval(interval))
    })
}

/// How much this kind matters when a budget is short, from 0.01 to 100. The default is 1.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_priority(
    replication: Option<&mut forerun_replication>,
    weight: f64,
) -> forerun_status {
    call(replication, |kind| kind.change(|kind| kind.priority(weight as f32)))
}

/// Sends no orientation, whatever the states hold.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_position_only(
    replication: Option<&mut forerun_replication>,
) -> forerun_status {
    call(replication, |kind| kind.change(Replication::position_only))
}

/// Sends this kind to every viewer, whatever its interest.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_always_visible(
    replication: Option<&mut forerun_replication>,
) -> forerun_status {
    call(replication, |kind| kind.change(Replication::always_visible))
}

/// Adds an extra number that changes gradually, and is sent when it is off by `tolerance`. Both ends must add it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_add_smooth_extra(
    replication: Option<&mut forerun_replication>,
    tolerance: f64,
) -> forerun_status {
    call(replication, |kind| kind.change(|kind| kind.extra(Extra::Smooth(tolerance as f32))))
}

/// Adds an extra number that is whole, such as a weapon slot. Both ends must add the same.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_add_stepped_extra(
    replication: Option<&mut forerun_replication>,
) -> forerun_status {
    call(replication, |kind| kind.change(|kind| kind.extra(Extra::Stepped)))
}

/// Chooses a predictor by a name that `forerun replay --help` lists. Both ends must choose the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replication_set_predictor(
    replication: Option<&mut forerun_replication>,
    name: *const c_char,
) -> forerun_status {
    call(replication, |kind| {
        // SAFETY: the caller's string ends in a zero.
        let name = unsafe { text(name, "name") }?;
        kind.change(|kind| kind.predictor_named(name))
    })
}

/// Chooses a blender by a name that `forerun replay --help` lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replication_set_blender(
    replication: Option<&mut forerun_replication>,
    name: *const c_char,
) -> forerun_status {
    call(replication, |kind| {
        // SAFETY: the caller's string ends in a zero.
        let name = unsafe { text(name, "name") }?;
        kind.change(|kind| kind.blender_named(name))
    })
}
