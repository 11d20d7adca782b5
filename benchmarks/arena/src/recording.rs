//! Keeps the server's truth and the clients' screens in memory, and writes them as traces afterwards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use forerun::{EntityId, State, Time};
use forerun_arena::game::{PLAYER, World};
use forerun_arena::net::settings::DELAY;
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};

use crate::START;
use crate::netcode::{Client, Drawn};

#[derive(Default)]
pub struct Recording {
    tracks: BTreeMap<EntityId, Track>,
    /// For each frame, how many seconds before it the time was that it drew.
    delays: Vec<f64>,
}

pub fn truth_path(folder: &Path) -> PathBuf {
    folder.join("truth.csv")
}

pub fn screen_path(folder: &Path, client: u64) -> PathBuf {
    folder.join(format!("shown-{client}.csv"))
}

impl Recording {
    pub fn add_truth(&mut self, world: &World) {
        for thing in world.things().into_iter().filter(|_| world.time() >= START) {
            let State { position, orientation, .. } = thing.state;
            let aim = thing.channels.first().copied().filter(|_| thing.kind == PLAYER);
            self.add(world.time(), Drawn { id: thing.id, kind: thing.kind, position, orientation, aim });
        }
    }

    /// A frame is dated by the time that it drew, so a client's estimate of the clock counts for neither netcode.
    pub fn add_screen(&mut self, frame: Time, client: &dyn Client) {
        if let Some((time, screen)) = client.screen().filter(|screen| screen.0 >= START) {
            self.delays.push(frame.secs_since(time));
            screen.into_iter().for_each(|drawn| self.add(time + DELAY, drawn));
        }
    }

    fn add(&mut self, time: Time, Drawn { id, kind, position, orientation, aim }: Drawn) {
        let state = State::at(position).with_orientation(orientation.unwrap_or([0.0, 0.0, 0.0, 1.0]));
        let state = state.with_inputs(aim.map(|radians| radians as f32).as_slice());
        let track = self.tracks.entry(id).or_insert_with(|| Track::new(id.0.to_string(), Vec::new()).with_kind(kind));
        track.rows.push(Row { time, state });
    }

    pub fn mean_delay_s(&self) -> f64 {
        self.delays.iter().sum::<f64>() / self.delays.len() as f64
    }

    pub fn write(self, path: &Path) -> Result<()> {
        let mut columns = Columns::default();
        (columns.orientation, columns.inputs) = (OrientationColumns::Quaternion, vec!["aim".to_owned()]);
        Ok(forerun_trace::write(path, &Trace::new(columns, self.tracks.into_values().collect()))?)
    }
}
