//! The connection's figures, as Bevy's diagnostics.

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;
use forerun::ConnectionStats;

use crate::{ForerunClient, ForerunServer, ServerConnection, Viewer};

/// Bytes are counted over this many seconds, since most frames have none.
const WINDOW_S: f64 = 0.5;

/// Measures the traffic from server to client. On a server, each figure is the mean over its viewers.
///
/// For one connection or one entity, see [`ForerunServer::stats`] and [`ForerunClient::stats`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ForerunDiagnosticsPlugin;

impl ForerunDiagnosticsPlugin {
    /// Bytes a second, without the transport's headers.
    pub const BYTES_PER_SECOND: DiagnosticPath = DiagnosticPath::const_new("forerun/bytes_per_second");
    /// Milliseconds.
    pub const ROUND_TRIP: DiagnosticPath = DiagnosticPath::const_new("forerun/round_trip");
    /// The percentage of packets lost.
    pub const LOSS: DiagnosticPath = DiagnosticPath::const_new("forerun/loss");
}

impl Plugin for ForerunDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        app.register_diagnostic(Diagnostic::new(Self::BYTES_PER_SECOND).with_suffix(" B/s"))
            .register_diagnostic(Diagnostic::new(Self::ROUND_TRIP).with_suffix(" ms"))
            .register_diagnostic(Diagnostic::new(Self::LOSS).with_suffix("%"))
            .add_systems(Last, measure);
    }
}

/// A connection's bytes when they were last counted.
#[derive(Component)]
struct Counted(u64);

fn measure(
    mut diagnostics: Diagnostics,
    (server, client): (Res<ForerunServer>, Res<ForerunClient>),
    connections: Query<(Entity, Option<&Counted>), Or<(With<Viewer>, With<ServerConnection>)>>,
    time: Res<Time<Real>>,
    mut elapsed_s: Local<f64>,
    mut commands: Commands,
) {
    *elapsed_s += time.delta_secs_f64();
    if *elapsed_s < WINDOW_S {
        return;
    }
    let seconds = std::mem::take(&mut *elapsed_s);
    let (mut count, mut bytes, mut round_trip_s, mut lost) = (0.0, 0.0, 0.0, 0.0);
    for (entity, counted) in &connections {
        let stats: ConnectionStats = server.stats(entity).unwrap_or_else(|| client.stats());
        commands.entity(entity).try_insert(Counted(stats.bytes));
        count += 1.0;
        bytes += stats.bytes.saturating_sub(counted.map_or(0, |counted| counted.0)) as f64;
        round_trip_s += stats.round_trip.as_secs_f64();
        lost += f64::from(stats.loss);
    }
    if count > 0.0 {
        diagnostics.add_measurement(&ForerunDiagnosticsPlugin::BYTES_PER_SECOND, || bytes / seconds / count);
        diagnostics.add_measurement(&ForerunDiagnosticsPlugin::ROUND_TRIP, || 1e3 * round_trip_s / count);
        diagnostics.add_measurement(&ForerunDiagnosticsPlugin::LOSS, || 100.0 * lost / count);
    }
}
