//! What the real sender's predictor says at each row of a trace.

use std::time::Duration;

use forerun::fitting::Preview;
use forerun::{Config, EntityId, SendError, Sender, State};
use forerun_trace::{OrientationColumns, Row, Trace};

use crate::feed::{Feed, empty_like};

/// For each horizon, a trace with a row for each of `trace`'s, holding the pose expected that much later.
///
/// Each is on the curve that a receiver would get from an update made at that row, before quantising.
pub fn predict(trace: &Trace, config: &Config, horizons: &[Duration]) -> Result<Vec<Trace>, SendError> {
    let (mut feed, mut sender) = (Feed::new(trace, config), Sender::new(config));
    let mut preview = Preview::default();
    let mut predicted = vec![empty_like(trace); horizons.len()];
    let mut played = Vec::new();
    while let Some(now) = feed.next_time() {
        feed.play(now, &mut sender, |track| played.push(track))?;
        preview.tick(&mut sender, now);
        for track in played.drain(..) {
            let curve = preview.curve(&sender, EntityId(track as u64))?;
            for (out, &horizon) in predicted.iter_mut().zip(horizons) {
                let placement = curve.at(now + horizon);
                let mut state = State::at(placement.position());
                state.orientation =
                    (trace.columns.orientation != OrientationColumns::None).then(|| placement.orientation());
                out.tracks[track].rows.push(Row { time: now, state });
            }
        }
    }
    Ok(predicted)
}
