//! Plays a trace's rows into a sender, as a game would: each only once its time has come.

use std::collections::HashMap;

use forerun::{ChannelId, Config, EntityId, Kind, SendError, Sender, Time};
use forerun_trace::{ChannelTrack, Row, Trace, Track};

use crate::rigs::User;

/// A track is despawned after this many seconds with no row, or several of its usual steps.
const GONE_AFTER_S: f64 = 1.0;
/// The same, before its usual step is known.
const FIRST_STEP_S: f64 = 3.0;
/// The same at most, since a track's first step may be a silence of hours.
const LONGEST_WAIT_S: f64 = 60.0;

/// Each track is the entity whose id is the track's index, except that a rig's points all belong to the first's.
pub(crate) struct Feed<'a> {
    trace: &'a Trace,
    /// Every row's time, track and index, in order of time.
    order: Vec<(Time, u32, u32)>,
    played: usize,
    /// For each track, a running mean of the seconds between its rows so far.
    steps: Vec<Option<f64>>,
    /// The living tracks, and for each track when it is given up.
    living: Vec<u32>,
    deadlines: Vec<Option<Time>>,
    /// For each track, the channels that its kind declares, each with how many of its changes have been played.
    channels: Vec<Vec<(&'a ChannelTrack, usize)>>,
    /// By id, each rig with its entity's own rows.
    users: HashMap<usize, (User<'a>, Vec<Row>)>,
}

impl<'a> Feed<'a> {
    pub fn new(trace: &'a Trace, config: &Config) -> Self {
        let mut rows: Vec<&[Row]> = trace.tracks.iter().map(|track| track.rows.as_slice()).collect();
        let with_rows = |user: User<'a>| {
            let rows = user.own_rows();
            (user.id(), (user, rows))
        };
        let users: HashMap<_, _> = User::all(trace, config).into_iter().map(with_rows).collect();
        for (&id, (user, own)) in &users {
            user.joints.iter().for_each(|&(_, track)| rows[track] = &[]);
            rows[id] = own;
        }
        let rows = (0..).zip(rows).flat_map(|(id, rows)| (0..).zip(rows).map(move |(n, row)| (row.time, id, n)));
        let mut order: Vec<_> = rows.collect();
        order.sort_unstable();
        let count = trace.tracks.len();
        let declared = |track: &'a Track| {
            let ids = || config.channels(Kind::named(&track.kind)).map(|(name, _)| ChannelId::named(name));
            track
                .channels
                .iter()
                .filter(|channel| ids().any(|id| id == channel.id))
                .map(|channel| (channel, 0))
                .collect()
        };
        let (steps, deadlines) = (vec![None; count], vec![None; count]);
        let channels = trace.tracks.iter().map(declared).collect();
        Self { trace, order, played: 0, steps, living: Vec::new(), deadlines, channels, users }
    }

    /// If the entity is a rig: each joint with the index of its track.
    pub fn joints(&self, entity: EntityId) -> Option<&[(usize, usize)]> {
        Some(&self.users.get(&(entity.0 as usize))?.0.joints)
    }

    pub fn next_time(&self) -> Option<Time> {
        self.order.get(self.played).map(|row| row.0)
    }

    /// Whether a row of exactly this time has been played.
    pub fn played_until(&self, now: Time) -> bool {
        self.played > 0 && self.order[self.played - 1].0 == now
    }

    /// The living tracks' indices and ids.
    pub fn living(&self) -> impl Iterator<Item = (usize, EntityId)> {
        self.living.iter().map(|&id| (id as usize, EntityId(id.into())))
    }

    /// Plays the rows up to `now`, calling `played` with each one's track.
    pub fn play(&mut self, now: Time, sender: &mut Sender, mut played: impl FnMut(usize)) -> Result<(), SendError> {
        while let Some(&(_, id, index)) = self.order.get(self.played).filter(|row| row.0 <= now) {
            self.played += 1;
            self.play_row(sender, id as usize, index as usize)?;
            played(id as usize);
        }
        let deadlines = &mut self.deadlines;
        for id in self.living.extract_if(.., |id| deadlines[*id as usize].take_if(|deadline| *deadline < now).is_some())
        {
            sender.despawn(now, EntityId(id.into()))?;
        }
        Ok(())
    }

    fn play_row(&mut self, sender: &mut Sender, id: usize, index: usize) -> Result<(), SendError> {
        let (track, entity) = (&self.trace.tracks[id], EntityId(id as u64));
        let (user, rows) = self.users.get_mut(&id).map_or((None, &track.rows), |(user, rows)| (Some(user), rows));
        let Row { time, state } = &rows[index];
        let before = index.checked_sub(1).map(|before| &rows[before]);
        let step = before.map(|before| time.secs_since(before.time));
        let is_gap = step.zip(self.steps[id]).is_some_and(|(step, usual)| step > (6.0 * usual).max(0.25));
        if self.deadlines[id].is_none() {
            sender.spawn(*time, entity, Kind::named(&track.kind), state)?;
            self.living.push(id as u32);
            for (channel, _) in &self.channels[id] {
                sender.set_channel(*time, entity, channel.id, channel.value_at(*time))?;
            }
        } else if is_gap || Row::is_teleport_in(&rows[..=index], index) {
            sender.teleport(*time, entity, state)?;
        } else {
            sender.update(*time, entity, state)?;
        }
        if let Some(user) = user {
            user.play(*time, sender, self.deadlines[id].is_none())?;
        }
        for (channel, played) in &mut self.channels[id] {
            while let Some(&(_, value)) = channel.changes.get(*played).filter(|change| change.0 <= *time) {
                sender.set_channel(*time, entity, channel.id, value)?;
                *played += 1;
            }
        }
        if let Some(step) = step {
            let usual = self.steps[id].get_or_insert(step);
            *usual += 0.1 * (step.min(4.0 * *usual + 0.25) - *usual);
        }
        let patience = self.steps[id].map_or(FIRST_STEP_S, |usual| (6.0 * usual).clamp(GONE_AFTER_S, LONGEST_WAIT_S));
        self.deadlines[id] = Some(Time::from_secs(time.as_secs() + patience));
        Ok(())
    }
}

/// A trace with `trace`'s tracks and pose columns, and no rows yet.
pub(crate) fn empty_like(trace: &Trace) -> Trace {
    let mut columns = forerun_trace::Columns::default();
    (columns.flat, columns.orientation) = (trace.columns.flat, trace.columns.orientation);
    let tracks = trace.tracks.iter().map(|track| Track::new(&track.entity, Vec::new()).with_point(&track.point));
    Trace::new(columns, tracks.collect())
}
