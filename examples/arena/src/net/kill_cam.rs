//! Shows a dead player its last moments again. The client has seen them all, so this costs no bandwidth.

use std::time::Duration;

use forerun::{EntityId, Event, Receiver, Time};
use forerun_replay::{Player, RecentPlay, ReplayError};
use glam::DVec3;

use super::settings::{FIRED, HEALTH, KILLER};

/// It is over before the player respawns.
const LENGTH: Duration = Duration::from_millis(1500);

pub struct KillCam {
    recent: RecentPlay,
    was_alive: bool,
    playing: Option<(Player, Viewing)>,
}

/// What a kill-cam showed. A game with a screen would draw it instead.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewing {
    pub killer: EntityId,
    pub frames: u32,
    pub killers_shots: u32,
    /// Where the killer was first and last drawn.
    pub killers_path: Option<[DVec3; 2]>,
}

impl Default for KillCam {
    fn default() -> Self {
        Self { recent: RecentPlay::new(LENGTH), was_alive: false, playing: None }
    }
}

impl KillCam {
    /// Call it in each frame, after the receiver has advanced. It returns a viewing when that ends.
    pub fn frame(&mut self, now: Time, receiver: &Receiver, me: EntityId) -> Result<Option<Viewing>, ReplayError> {
        self.recent.record_receiver(now, receiver)?;
        let is_alive = receiver.channel(me, HEALTH).is_some_and(|health| health > 0.0);
        if std::mem::replace(&mut self.was_alive, is_alive) && !is_alive {
            let killer = EntityId(receiver.channel(me, KILLER).unwrap_or_default() as u64);
            self.playing =
                Some((Player::from_bytes(self.recent.to_bytes())?, Viewing { killer, ..Viewing::default() }));
        }

        // A replay gives events, poses and channels as a receiver does, so the same code can draw either.
        let Some((replay, viewing)) = &mut self.playing else { return Ok(None) };
        let shot = Event::Pulsed { entity: viewing.killer, channel: FIRED };
        viewing.killers_shots += replay.advance(now).iter().filter(|&&event| event == shot).count() as u32;
        viewing.frames += 1;
        if let Some(pose) = replay.pose(viewing.killer) {
            viewing.killers_path.get_or_insert([pose.position.into(); 2])[1] = pose.position.into();
        }
        Ok(self.playing.take_if(|(replay, _)| replay.time() >= replay.span().1).map(|(_, viewing)| viewing))
    }
}
