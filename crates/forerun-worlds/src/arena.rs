//! The example game, played by its bots with no network between them and the world.

use std::collections::BTreeMap;
use std::time::Duration;

use forerun_arena::game::{self, Bot, DOOR, PLAYER, STEPS_PER_SECOND, World};
use forerun_trace::{ChannelTrack, Columns, OrientationColumns, Row, Trace, Track};

use crate::range::{MAX_ROWS, RangeError, check_range};

/// Plays a match, and records every step: poses and channels. The same seed gives the same trace.
pub fn simulate(bots: u64, duration: Duration, seed: u64) -> Result<Trace, RangeError> {
    check_range("number of bots", bots as f64, 1.0, 128.0)?;
    // A bot has under one rocket in the air on average, and then there are the truck and the doors.
    let longest_s = (MAX_ROWS / ((2 * bots + 5) as f64 * f64::from(STEPS_PER_SECOND))).floor();
    check_range("duration in seconds, for that many bots,", duration.as_secs_f64(), 1.0, longest_s)?;

    let (mut world, mut tracks) = (World::new(seed), BTreeMap::new());
    let mut bots: Vec<_> = (0..bots).map(|bot| (world.join(), Bot::new(seed << 8 | bot))).collect();
    while world.time().as_secs() < duration.as_secs_f64() {
        world.step();
        let (time, scene) = (world.time(), world.scene.clone());
        for (id, bot) in &mut bots {
            world.act(*id, bot.play(*id, world.players[id].body, &scene), Some(&scene));
        }
        for thing in world.things() {
            let track = tracks.entry(thing.id).or_insert_with(|| new_track(thing.id.0, thing.kind));
            track.rows.push(Row { time, state: thing.state });
            track.channels.iter_mut().zip(thing.channels).for_each(|(channel, value)| channel.push(time, value));
        }
    }
    let (mut columns, channels) = (Columns::default(), [PLAYER, DOOR].into_iter().flat_map(game::channels));
    (columns.orientation, columns.velocity) = (OrientationColumns::Yaw, true);
    columns.channels = channels.map(|&(name, channel)| (name.to_owned(), channel)).collect();
    Ok(Trace::new(columns, tracks.into_values().collect()))
}

fn new_track(id: u64, kind: &str) -> Track {
    let mut track = Track::new(id.to_string(), Vec::new()).with_kind(kind);
    track.channels = game::channels(kind).iter().map(|&(name, channel)| ChannelTrack::new(name, channel)).collect();
    track
}
