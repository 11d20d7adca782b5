//! The replicated component, the forms that it takes on the wire, and its interpolation.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use bevy::prelude::*;
use forerun_trace::OrientationColumns;
use lightyear::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const POSITION_STEP: f32 = 0.01;
const VELOCITY_STEP: f32 = 0.5;
/// Metres from the origin, on each axis, that a packed position can hold.
pub const PACKED_REACH: f64 = i16::MAX as f64 * POSITION_STEP as f64;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    pub position: Vec3,
    pub rotation: Quat,
    pub velocity: Option<Vec3>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Encoding {
    /// Bevy's Transform: 40 bytes
    #[default]
    Transform,
    /// Position and rotation as floats: 28 bytes
    Floats,
    /// Centimetres, and about a degree: 9 bytes, or 8 for yaw and pitch
    Packed,
    /// Packed, with 3 bytes or so of velocity for a cubic between snapshots
    Hermite,
}

/// What a body is once it has crossed the wire.
pub type RoundTrip = fn(Body) -> Body;

/// Has Lightyear replicate and interpolate [`Body`].
pub fn register(app: &mut App, encoding: Encoding, columns: OrientationColumns) -> RoundTrip {
    fn with<W: From<Body> + Serialize + DeserializeOwned>(app: &mut App) -> RoundTrip
    where
        Body: From<W>,
    {
        app.component::<Body>().replicate_as::<W>().add_interpolation_with_context(interpolate);
        |body| W::from(body).into()
    }
    fn packed<V: Part<Option<Vec3>>>(app: &mut App, columns: OrientationColumns) -> RoundTrip {
        match columns {
            OrientationColumns::None => with::<Packed<(), V>>(app),
            OrientationColumns::Yaw | OrientationColumns::YawPitch => with::<Packed<YawPitch, V>>(app),
            _ => with::<Packed<SmallestThree, V>>(app),
        }
    }
    match encoding {
        Encoding::Transform => with::<Transform>(app),
        Encoding::Floats => with::<Isometry3d>(app),
        Encoding::Packed => packed::<()>(app, columns),
        Encoding::Hermite => packed::<Velocity>(app, columns),
    }
}

fn interpolate(start: Body, end: Body, context: InterpolationSampleContext) -> Body {
    let (t, seconds) = (context.t, context.sample_delta_secs.unwrap_or(0.0));
    // The scorer's rule for a teleport. Without it, Lightyear would slide a respawned player across the map.
    if start.position.distance(end.position) > 1.0 + 100.0 * seconds {
        return if t < 1.0 { start } else { end };
    }
    let chord = end.position - start.position;
    let bend = start.velocity.zip(end.velocity).map_or(Vec3::ZERO, |(leaving, arriving)| {
        t * (1.0 - t) * ((1.0 - t) * (leaving * seconds - chord) - t * (arriving * seconds - chord))
    });
    Body { position: start.position + t * chord + bend, rotation: start.rotation.slerp(end.rotation, t), ..start }
}

impl From<Body> for Transform {
    fn from(body: Body) -> Self {
        Self::from_translation(body.position).with_rotation(body.rotation)
    }
}

impl From<Transform> for Body {
    fn from(transform: Transform) -> Self {
        Self { position: transform.translation, rotation: transform.rotation, velocity: None }
    }
}

impl From<Body> for Isometry3d {
    fn from(body: Body) -> Self {
        Self::new(body.position, body.rotation)
    }
}

impl From<Isometry3d> for Body {
    fn from(isometry: Isometry3d) -> Self {
        Self { position: isometry.translation.into(), rotation: isometry.rotation, velocity: None }
    }
}

/// Positions are byte pairs, because postcard would spend a third byte on an integer past 82 m.
#[derive(Serialize, Deserialize)]
struct Packed<R, V>([[u8; 2]; 3], R, V);

impl<R: Part<Quat>, V: Part<Option<Vec3>>> From<Body> for Packed<R, V> {
    fn from(body: Body) -> Self {
        let cells = body.position.to_array().map(|metres| ((metres / POSITION_STEP).round() as i16).to_le_bytes());
        Self(cells, R::pack(body.rotation), V::pack(body.velocity))
    }
}

impl<R: Part<Quat>, V: Part<Option<Vec3>>> From<Packed<R, V>> for Body {
    fn from(Packed(cells, rotation, velocity): Packed<R, V>) -> Self {
        let position = cells.map(|bytes| f32::from(i16::from_le_bytes(bytes)) * POSITION_STEP).into();
        Self { position, rotation: rotation.unpack(), velocity: velocity.unpack() }
    }
}

/// One way to put a `T` on the wire. `()` leaves it out.
trait Part<T>: Serialize + DeserializeOwned {
    fn pack(value: T) -> Self;
    fn unpack(self) -> T;
}

impl<T: Default> Part<T> for () {
    fn pack(_: T) {}

    fn unpack(self) -> T {
        T::default()
    }
}

/// Which component is largest, and 7 bits of each of the others.
#[derive(Serialize, Deserialize)]
struct SmallestThree([u8; 3]);

impl SmallestThree {
    const STEP: f32 = FRAC_1_SQRT_2 / 63.0;
}

impl Part<Quat> for SmallestThree {
    fn pack(rotation: Quat) -> Self {
        let parts = Vec4::from(rotation);
        let largest = parts.abs().max_position();
        Self(std::array::from_fn(|n| {
            let steps = (parts[(largest + 1 + n) % 4] * parts[largest].signum() / Self::STEP).round();
            (steps + 63.0) as u8 | (largest as u8 >> n & 1) << 7
        }))
    }

    fn unpack(self) -> Quat {
        let largest = usize::from(self.0[0] >> 7 | self.0[1] >> 7 << 1);
        let mut parts = Vec4::ZERO;
        for (n, byte) in self.0.into_iter().enumerate() {
            parts[(largest + 1 + n) % 4] = (f32::from(byte & 0x7f) - 63.0) * Self::STEP;
        }
        parts[largest] = (1.0 - parts.length_squared()).max(0.0).sqrt();
        Quat::from_vec4(parts).normalize()
    }
}

#[derive(Serialize, Deserialize)]
struct YawPitch([u8; 2]);

impl Part<Quat> for YawPitch {
    fn pack(rotation: Quat) -> Self {
        // Unlike `to_euler`, this keeps the yaw of a player who looks straight down.
        let (right, up, forward) = (rotation * Vec3::X, rotation * Vec3::Y, rotation * Vec3::NEG_Z);
        let angles = [(-right.z).atan2(right.x), forward.y.atan2(up.y)];
        Self(angles.map(|radians| (radians / TAU * 256.0).round() as i32 as u8))
    }

    fn unpack(self) -> Quat {
        let [yaw, pitch] = self.0.map(|byte| f32::from(byte) / 256.0 * TAU);
        Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch)
    }
}

/// One byte an axis up to 32 m/s, as postcard writes integers.
#[derive(Serialize, Deserialize)]
struct Velocity([i16; 3]);

impl Part<Option<Vec3>> for Velocity {
    fn pack(velocity: Option<Vec3>) -> Self {
        Self(velocity.unwrap_or_default().to_array().map(|speed| (speed / VELOCITY_STEP).round() as i16))
    }

    fn unpack(self) -> Option<Vec3> {
        Some(self.0.map(|steps| f32::from(steps) * VELOCITY_STEP).into())
    }
}
