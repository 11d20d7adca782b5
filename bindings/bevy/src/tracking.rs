//! Tracked heads and hands: sent by a client, and forecast by the server one round trip ahead.

use std::time::Duration;

use bevy::prelude::*;
use forerun::PacketError;
use forerun::forecast::{Forecast, InputError};

use crate::clock::Clock;
use crate::connection::Purpose;
use crate::space::Units;
use crate::{Connection, ForerunClient, ForerunServer, ForerunSystems, ServerConnection};

/// On a client, sends this entity's own `Transform` in every frame as the tracked point of this index.
///
/// Parents are left out, so make it a child of the player's rig, and a snap turn will not look like motion. It needs
/// [`ForerunPlugin::with_forecaster`](crate::ForerunPlugin::with_forecaster).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[require(Transform)]
pub struct TrackedPoint(pub usize);

/// On the server, sets this entity's own `Transform` to where a client's [`TrackedPoint`] will be when the result of
/// this frame reaches that client.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform)]
pub struct ForecastPoint {
    #[entities]
    viewer: Entity,
    point: usize,
    delay: Option<Duration>,
    forecast: Option<Forecast>,
}

impl ForecastPoint {
    /// The point of this index, from this [`Viewer`](crate::Viewer).
    pub fn new(viewer: Entity, point: usize) -> Self {
        Self { viewer, point, delay: None, forecast: None }
    }

    /// Puts it where the point really was, this long before the newest packet could be sent, for a
    /// [`Skeleton`](crate::Skeleton) that other players see. Two of the client's frames and the jitter is enough.
    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// This frame's forecast, with its velocities, radius and `lost` flag. There is none for a point never seen.
    pub fn forecast(&self) -> Option<&Forecast> {
        self.forecast.as_ref()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, forecast.in_set(ForerunSystems::Draw))
        .add_systems(PostUpdate, (send_points, send_echoes).in_set(ForerunSystems::Send));
}

pub(crate) fn as_packet_error(error: InputError) -> PacketError {
    match error {
        InputError::PointCount { .. } => PacketError::ConfigMismatch,
        _ => PacketError::Damaged,
    }
}

fn send_points(
    mut client: ResMut<ForerunClient>,
    mut connection: Single<&mut Connection, With<ServerConnection>>,
    points: Populated<(&TrackedPoint, &Transform)>,
    (clock, units): (Res<Clock>, Res<Units>),
    (mut packet, mut was_failing): (Local<Vec<u8>>, Local<bool>),
) {
    let Some(sender) = &mut client.points else { return };
    let outcome = sender.observe(clock.now, points.iter().map(|(point, transform)| (point.0, units.state(transform))));
    if let (false, Err(error)) = (std::mem::replace(&mut *was_failing, outcome.is_err()), outcome) {
        log::warn!("a tracked point is not being sent: {error}");
    }
    sender.write_packet(clock.now, &mut packet);
    connection.send(Purpose::Tracking, &packet);
}

fn forecast(
    mut server: ResMut<ForerunServer>,
    mut points: Query<(&mut ForecastPoint, &mut Transform)>,
    (clock, units): (Res<Clock>, Res<Units>),
) {
    // A forecaster does all of its points at once, so they are taken viewer by viewer.
    let mut points: Vec<_> = points.iter_mut().collect();
    points.sort_unstable_by_key(|(point, _)| (point.viewer, point.delay));
    for group in points.chunk_by_mut(|a, b| (a.0.viewer, a.0.delay) == (b.0.viewer, b.0.delay)) {
        let receiver = server.peers.get_mut(&group[0].0.viewer).and_then(|peer| peer.points.as_mut());
        let forecasts = receiver.map_or(&[][..], |receiver| match group[0].0.delay {
            Some(delay) => receiver.delayed(clock.now, delay),
            None => receiver.forecast(clock.now),
        });
        for (point, transform) in group {
            point.forecast = forecasts.get(point.point).copied().flatten();
            if let Some(forecast) = point.forecast {
                transform.set_if_neq(units.spot(forecast.position, forecast.orientation).applied_to(**transform));
            }
        }
    }
}

fn send_echoes(server: Res<ForerunServer>, mut connections: Query<&mut Connection>, clock: Res<Clock>) {
    for (&viewer, peer) in server.peers.iter().filter(|_| clock.is_tick) {
        if let (Some(points), Ok(mut connection)) = (&peer.points, connections.get_mut(viewer)) {
            connection.send(Purpose::Tracking, &points.echo(clock.now));
        }
    }
}
