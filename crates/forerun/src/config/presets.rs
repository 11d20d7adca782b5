//! Settings that look right for the usual kinds of entity.

use std::time::Duration;

use super::{ConfigError, Replication, table};
use crate::values::Delay;

#[derive(Clone, Copy)]
struct Preset {
    metres: f32,
    degrees: f32,
    delay: Delay,
    slides: bool,
}

/// What changes course without warning is drawn just late enough to interpolate. A vehicle has inertia, and must be
/// close to the present to be raced against.
const PRESETS: &[(&str, Preset)] = &[
    ("character", Preset { metres: 0.06, degrees: 5.0, delay: Delay::Automatic, slides: true }),
    ("vehicle", Preset { metres: 0.08, degrees: 4.0, delay: Delay::Fixed(Duration::from_millis(60)), slides: true }),
    ("projectile", Preset { metres: 0.05, degrees: 10.0, delay: Delay::Automatic, slides: false }),
    ("prop", Preset { metres: 0.02, degrees: 3.0, delay: Delay::Automatic, slides: true }),
    ("hand", Preset { metres: 0.005, degrees: 3.0, delay: Delay::Automatic, slides: true }),
];

impl Replication {
    /// The delay and the tolerances that look right for one of [`Replication::preset_names`]: `character`, `vehicle`,
    /// `projectile`, `prop` (a physics prop) or `hand` (a tracked one).
    pub fn preset(name: &str) -> Result<Self, ConfigError> {
        let Preset { metres, degrees, delay, slides } = table::find("preset", PRESETS, name)?;
        Ok(Self { slides, ..Self::default() }.tolerance(metres).angle_tolerance(degrees.to_radians()).delay(delay))
    }

    /// The presets.
    pub fn preset_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|row| row.0)
    }
}
