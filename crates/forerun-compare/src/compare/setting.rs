//! One point of a sweep: a method with all its settings.

use std::time::Duration;

use forerun::predict::Predictor;
use forerun::{Config, ConfigError, Delay, Profile, Replication};
use forerun_lab::values::Declarations;
use forerun_trace::Trace;
use serde::Serialize;

use super::code::{Code, load_profile};
use super::units::{Unit, two_digits};
use crate::peers::{DeltaSnapshots, Dis, Model};

/// A method with all its settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Setting {
    /// forerun's real sender and receiver.
    Forerun(ForerunSetting),
    /// A model of a peer.
    Peer(Model),
}

/// The settings of forerun's sender and receiver.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ForerunSetting {
    /// Whether the profile is loaded.
    pub profile: bool,
    /// `None` is the default.
    pub predictor: Option<&'static str>,
    /// `None` is the default.
    pub blender: Option<&'static str>,
    /// When sending at an interval, this sets only the precision.
    pub tolerance_m: f64,
    /// When sending at an interval, this sets only the precision of angles.
    pub angle_tolerance_deg: f64,
    /// Sends at this fixed interval. `None` sends whenever a tolerance is passed.
    pub interval_ms: Option<u64>,
    /// How far behind the sender's present it draws.
    pub delay_ms: u64,
    /// How often the game calls the sender's `tick`.
    pub tick_hz: f64,
}

impl ForerunSetting {
    pub(super) fn new(profile: bool, predictor: Option<&'static str>) -> Self {
        Self {
            profile,
            predictor,
            blender: None,
            tolerance_m: 0.1,
            angle_tolerance_deg: 10.0,
            interval_ms: None,
            delay_ms: 0,
            tick_hz: 30.0,
        }
    }

    pub(super) fn delayed(self, delay: Duration) -> Self {
        Self { delay_ms: delay.as_millis() as u64, ..self }
    }

    /// The config that these settings stand for, with poses alone.
    ///
    /// # Errors
    /// If the predictor needs a model that is not there.
    pub fn config(&self, profile: Option<&Profile>) -> Result<Config, ConfigError> {
        self.config_with(profile, &Declarations::default())
    }

    pub(super) fn config_with(
        &self,
        profile: Option<&Profile>,
        declared: &Declarations,
    ) -> Result<Config, ConfigError> {
        let mut replication = Replication::default()
            .tolerance(self.tolerance_m as f32)
            .angle_tolerance((self.angle_tolerance_deg as f32).to_radians())
            .delay(Delay::Fixed(Duration::from_millis(self.delay_ms)));
        replication = self.predictor.into_iter().fold(replication, Replication::predictor_named);
        replication = self.blender.into_iter().fold(replication, Replication::blender_named);
        replication = self.interval_ms.map(Duration::from_millis).into_iter().fold(replication, Replication::interval);
        let declared = if self.sends_rigs() { declared } else { &declared.without_rigs() };
        let builder = declared.configure(Config::builder(), replication).max_entities(65_536);
        profile.filter(|_| self.profile).into_iter().fold(builder, |builder, profile| builder.profile(profile)).build()
    }

    /// A predictor, a blender or an interval would do nothing to a rig's joints, so each point is then an entity.
    pub(super) fn sends_rigs(&self) -> bool {
        self.predictor.is_none() && self.blender.is_none() && self.interval_ms.is_none()
    }

    /// Rust that builds the same config, with these extra numbers, channels and rigs.
    pub fn code(&self, declared: &Declarations) -> String {
        Code::new(self, declared).rust()
    }
}

/// Rust that builds `ours`'s config, and a forecaster too if an entity has tracked points.
pub(super) fn code(
    ours: &ForerunSetting,
    traces: &[Trace],
    profile: Option<&Profile>,
    declared: &Declarations,
) -> String {
    let users = traces.iter().filter(|trace| trace.has_points()).flat_map(forerun_lab::forecast::users);
    let Some(points) = users.map(|points| points.len()).max() else { return ours.code(declared) };
    let is_fitted = profile.is_some_and(|profile| profile.forecast_model().is_some());
    format!(
        "{}{}\n// On a server that simulates with a player's points:\n\
         let forecaster = forerun::forecast::Forecaster::builder({points}){}.build()?;",
        if is_fitted && !ours.profile { load_profile() } else { String::new() },
        ours.code(declared),
        if is_fitted { ".profile(&profile)" } else { "" },
    )
}

impl Setting {
    /// How far behind the sender's present it draws.
    pub fn delay(&self) -> Duration {
        match self {
            Self::Forerun(ours) => Duration::from_millis(ours.delay_ms),
            Self::Peer(model) => model.delay(),
        }
    }

    /// The position and angle tolerances, or grid steps, if this setting can be tuned by them.
    fn tolerances(&mut self) -> Option<[&mut f64; 2]> {
        match self {
            Self::Forerun(ForerunSetting { tolerance_m, angle_tolerance_deg, interval_ms: None, .. })
            | Self::Peer(Model::Dis(Dis { tolerance_m, angle_tolerance_deg, .. })) => {
                Some([tolerance_m, angle_tolerance_deg])
            }
            Self::Peer(Model::DeltaSnapshots(DeltaSnapshots { cell_m, angle_step_deg, .. })) => {
                Some([cell_m, angle_step_deg])
            }
            _ => None,
        }
    }

    /// The setting whose tolerances are `share` of the way to `other`'s, if both have tolerances.
    pub(super) fn towards(mut self, mut other: Self, share: f64) -> Option<Self> {
        for (near, far) in self.tolerances()?.into_iter().zip(other.tolerances()?) {
            if near != far {
                *near = two_digits(*near + share * (*far - *near));
            }
        }
        Some(self)
    }

    /// The angle tolerance or step, if this setting can be tuned by one.
    pub(super) fn angle_deg(mut self) -> Option<f64> {
        self.tolerances().map(|[_, degrees]| *degrees)
    }

    pub(super) fn with_angle_deg(mut self, degrees: f64) -> Self {
        if let Some([_, own]) = self.tolerances() {
            *own = two_digits(degrees);
        }
        self
    }

    /// A short label of the values that a sweep varies. With `names_predictor`, the label also names the predictor.
    pub(super) fn describe(&self, names_predictor: bool, has_orientation: bool, unit: Unit) -> String {
        let tolerances = |metres: f64, degrees: f64| match has_orientation {
            true => format!("{}, {degrees}°", unit.length(metres)),
            false => unit.length(metres),
        };
        match self {
            Self::Forerun(ours) => {
                let predictor =
                    ours.predictor.filter(|_| names_predictor).map_or_else(String::new, |name| format!("{name}, "));
                let period = ours.interval_ms.map_or(format!("{} Hz, ", ours.tick_hz), |ms| format!("every {ms} ms, "));
                format!("{predictor}{period}{}", tolerances(ours.tolerance_m, ours.angle_tolerance_deg))
            }
            Self::Peer(Model::Dis(dis)) => {
                format!(
                    "{}, {}",
                    dis.reckoning.predictor().name(),
                    tolerances(dis.tolerance_m, dis.angle_tolerance_deg)
                )
            }
            Self::Peer(Model::Snapshots(snapshots)) if snapshots.scheme.rounds_position() => {
                let is_swept = has_orientation && snapshots.scheme.rotation_bits().len() > 1;
                let bits = snapshots.rotation_bits.filter(|_| is_swept);
                let bits = bits.map_or_else(String::new, |bits| format!(", {bits} bits"));
                format!("{} Hz, {} cells{bits}", snapshots.rate_hz, unit.length(snapshots.cell_m))
            }
            Self::Peer(Model::Snapshots(snapshots)) => format!("{} Hz", snapshots.rate_hz),
            Self::Peer(Model::DeltaSnapshots(DeltaSnapshots { rate_hz, cell_m, angle_step_deg, .. })) => {
                format!("{rate_hz} Hz, {}", tolerances(*cell_m, *angle_step_deg))
            }
        }
    }
}
