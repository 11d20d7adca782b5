//! Replays and kill-cams: recording what one end saw, and playing it into the world.

mod playback;
mod recording;

use bevy::prelude::*;

pub use self::playback::{Playback, Replayed};
pub use self::recording::{KillCam, ReplayRecording};
use crate::{ForerunSystems, scale};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, playback::advance.in_set(ForerunSystems::Receive))
        .add_systems(PreUpdate, playback::draw.after(scale::draw).in_set(ForerunSystems::Draw))
        .add_systems(PostUpdate, recording::record.after(ForerunSystems::Send));
}
