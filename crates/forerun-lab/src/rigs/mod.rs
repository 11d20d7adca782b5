//! Sends each entity's tracked points as one rig.

mod finder;

use std::collections::{BTreeMap, HashMap};

use forerun::{Config, EntityId, Joint, Kind, MAX_JOINTS, Rig, SendError, Sender, State, Time};
use forerun_trace::{Row, Trace, Track};
use glam::DVec3;

pub use self::finder::BoneFinder;
use crate::forecast::Frames;

/// An entity stands at a multiple of this many metres. If its points stray further than the other, they are not a
/// tracker's, and are left as entities of their own.
const ORIGIN_GRID: f64 = 100.0;
const FARTHEST_POINT: f64 = 800.0;

/// For each kind whose points can be sent as a rig, one of as many free joints as any of its entities needs.
pub fn rigs_of(traces: &[Trace]) -> BTreeMap<String, Rig> {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for trace in traces {
        for tracks in point_tracks(trace) {
            let (first, tracks) = (&trace.tracks[tracks[0]], tracks.iter().map(|&track| &trace.tracks[track]));
            let origin = origin(tracks.clone());
            let is_plain = |row: &Row| {
                row.state.extras().is_empty() && origin.distance(row.state.position.into()) <= FARTHEST_POINT
            };
            let can_join = tracks.clone().all(|track| track.channels.is_empty() && track.rows.iter().all(is_plain));
            let size = sizes.entry(&first.kind).or_default();
            *size = if can_join { tracks.len() } else { usize::MAX }.max(*size);
        }
    }
    let rig = |size: usize| Rig::new((0..size).map(|joint| Joint::free(&joint.to_string()))).ok();
    let sizes = sizes.into_iter().filter(|&(_, size)| size <= MAX_JOINTS);
    sizes.filter_map(|(kind, size)| Some((kind.to_owned(), rig(size)?))).collect()
}

/// The indices of the tracks of each entity's points, in order of first appearance.
fn point_tracks(trace: &Trace) -> Vec<Vec<usize>> {
    let (mut users, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, track) in trace.tracks.iter().enumerate().filter(|(_, track)| !track.point.is_empty()) {
        let place = *places.entry((&track.entity, &track.kind)).or_insert(users.len());
        users.resize(users.len().max(place + 1), Vec::new());
        users[place].push(index);
    }
    users
}

fn origin<'a>(tracks: impl Iterator<Item = &'a Track>) -> DVec3 {
    let first = tracks.filter_map(|track| track.rows.first()).min_by_key(|row| row.time);
    first.map_or(DVec3::ZERO, |row| (DVec3::from(row.state.position) / ORIGIN_GRID).round() * ORIGIN_GRID)
}

/// One entity whose points are a rig's joints.
pub(crate) struct User<'a> {
    /// Each joint with the index of its track. The first track's index is the entity's id.
    pub joints: Vec<(usize, usize)>,
    rows: Vec<&'a [Row]>,
    origin: DVec3,
    /// There is none if the rig names the points, and so says how they are connected.
    finder: Option<BoneFinder>,
    frame: Vec<(usize, State)>,
}

impl<'a> User<'a> {
    /// Those of a trace whose kinds have a rig with room for their points.
    pub fn all(trace: &'a Trace, config: &Config) -> Vec<Self> {
        let user = |indices: Vec<usize>| {
            let tracks = indices.iter().map(|&track| &trace.tracks[track]);
            let rig = config.rig(Kind::named(&trace.tracks[indices[0]].kind))?;
            let named: Option<Vec<usize>> = tracks.clone().map(|track| rig.index(&track.point)).collect();
            let named = named.filter(|_| rig.joints().iter().any(Joint::is_bone));
            let finder = named.is_none().then(|| BoneFinder::new(rig.joints().len()));
            let joints =
                named.unwrap_or_else(|| (0..indices.len()).collect()).into_iter().zip(indices.clone()).collect();
            let (rows, origin) = (tracks.clone().map(|track| track.rows.as_slice()).collect(), origin(tracks));
            (indices.len() <= rig.joints().len()).then_some(Self { joints, rows, origin, finder, frame: Vec::new() })
        };
        point_tracks(trace).into_iter().filter_map(user).collect()
    }

    pub fn id(&self) -> usize {
        self.joints[0].1
    }

    /// A row for each of its frames, with the entity's own state.
    pub fn own_rows(&self) -> Vec<Row> {
        let (mut frames, state) = (Frames::new(&self.rows), State::at(self.origin.into()));
        std::iter::from_fn(|| frames.advance().map(|(time, _)| Row { time, state })).collect()
    }

    /// Gives the sender the next frame, which is of this time.
    pub fn play(&mut self, time: Time, sender: &mut Sender, is_new: bool) -> Result<(), SendError> {
        self.frame.clear();
        for (rows, &(joint, _)) in self.rows.iter_mut().zip(&self.joints) {
            if rows.first().is_some_and(|row| row.time == time) {
                let mut state = rows.split_off_first().map_or_else(State::default, |row| row.state);
                state.position = (DVec3::from(state.position) - self.origin).into();
                self.frame.push((joint, state));
            }
        }
        let (entity, frame) = (EntityId(self.id() as u64), || self.frame.iter().map(|(joint, state)| (*joint, state)));
        if let Some(finder) = &mut self.finder
            && (finder.observe(time, frame()) || is_new)
        {
            sender.connect_joints(entity, &finder.rig())?;
        }
        sender.set_joints(time, entity, frame())
    }
}
